"""What a copy off the machine costs: the store's write rate with one, beside its rate without."""

import tempfile
import time
from collections.abc import Iterator

from benchmarks.performance import report
from benchmarks.performance.rig import Rig, running, wait_until
from benchmarks.performance.workload import Workload
from resonance_worker.jobs import keys
from resonance_worker.rules.records import Extraction

AGENT = "copied"
TURNS = 4
TURN_EVENTS = 5000


def copy(workload: Workload) -> None:
    """The two services take turns at the same events, so that a change in the machine's speed meets both."""
    count = workload.sized(TURN_EVENTS)
    with tempfile.TemporaryDirectory() as place, running(copy_to=place) as copying, running() as plain:
        events = {rig: workload.varied(AGENT, lambda number: "default") for rig in (copying, plain)}
        seconds, cpu = dict.fromkeys(events, 0.0), dict.fromkeys(events, 0.0)
        for rig in events:
            rig.feed(events[rig], 10, flush=AGENT)
        for turn in range(TURNS):
            for rig in (plain, copying) if turn % 2 else (copying, plain):
                took, spent = _turn(rig, events[rig], count)
                seconds[rig] += took
                cpu[rig] += spent
    ours, baseline = (TURNS * count / seconds[rig] for rig in (copying, plain))
    report.gain("Store's write rate with a copy in a folder", ours, baseline, "/s", at_least=0.9)
    for label, rig in (("with", copying), ("without", plain)):
        report.note(f"The service's CPU per event, {label} it", 1000 * cpu[rig] / (TURNS * count), "ms")


def _turn(rig: Rig, events: Iterator[Extraction], count: int) -> tuple[float, float]:
    """Seconds until the indexes hold the events, and the service's CPU seconds until the copy does too."""
    before = rig.cpu_seconds() - time.process_time()
    seconds = rig.feed(events, count, flush=AGENT)
    wait_until(lambda: not rig.redis.exists(keys.KEPT))
    return seconds, rig.cpu_seconds() - time.process_time() - before

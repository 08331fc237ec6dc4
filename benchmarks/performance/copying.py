"""What a copy off the machine costs: the store's write rate with one, beside its rate without."""

import tempfile
import time

from benchmarks.performance import report
from benchmarks.performance.rig import Rig, running, wait_until
from benchmarks.performance.workload import Workload
from resonance_worker.jobs import keys

AGENT = "copied"
TURNS = 4
TURN_EVENTS = 5000


def copy(workload: Workload) -> None:
    """The two services take turns at the same events, so that a change in the machine's speed meets both."""
    count = workload.sized(TURN_EVENTS)
    with tempfile.TemporaryDirectory() as place, running(copy_to=place) as copying, running() as plain:
        events = {rig: workload.varied(AGENT, lambda number: "default") for rig in (copying, plain)}
        seconds, lags = dict.fromkeys(events, 0.0), []
        for rig in events:
            rig.feed(events[rig], 10, flush=AGENT)
        for turn in range(TURNS):
            for rig in (plain, copying) if turn % 2 else (copying, plain):
                seconds[rig] += rig.feed(events[rig], count, flush=AGENT)
                if rig is copying:
                    lags.append(_seconds_to_catch_up(rig))
    ours, baseline = (TURNS * count / seconds[rig] for rig in (copying, plain))
    report.gain("Store's write rate with a copy in a folder", ours, baseline, "/s", at_least=0.9)
    report.note("From then until the copy has every event, longest", max(lags), "s")


def _seconds_to_catch_up(rig: Rig) -> float:
    began = time.perf_counter()
    wait_until(lambda: not rig.redis.exists(keys.KEPT))
    return time.perf_counter() - began

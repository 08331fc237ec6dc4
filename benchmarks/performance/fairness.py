"""A live event's wait while another agent sends a load, beside its wait on an idle service."""

import random
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import count, cycle, islice

from benchmarks.performance import report
from benchmarks.performance.rig import Rig, running, wait_until
from benchmarks.performance.workload import Workload
from producer import Producer
from producer.contract.limits import MAX_MESSAGE_BYTES
from resonance_worker.jobs import status

LOAD_EVENTS = 5000
IDLE_SAMPLES = 60
PAUSE_SECONDS = 0.3


def fairness(workload: Workload) -> None:
    with running() as rig, rig.producer("live") as memory, ThreadPoolExecutor(1) as pool:
        waits = _waits(memory, workload)
        next(waits)  # The first makes the agent's folder.
        idle = list(islice(waits, IDLE_SAMPLES))
        load = pool.submit(_load, rig, workload)
        loaded = [next(waits)]
        while not load.done():
            loaded.append(next(waits))
        load.result()
    figure = "A live event's wait at p95, behind another agent's load"
    report.compare(figure, report.p95(loaded), report.p95(idle), "ms", at_most=10)
    report.note(f"The longest of those {len(loaded)} waits", max(loaded), "ms")


def _waits(memory: Producer, workload: Workload) -> Iterator[float]:
    """From `remember` to a recall that holds the event. The pauses vary, so as not to fall in with turns."""

    def round_trip(messages: list) -> None:
        if memory.recall("garden", after=memory.remember({"messages": messages}), timeout=600)["degraded"]:
            raise SystemExit("An event did not become recallable.")

    source = random.Random(0)
    for event in cycle(workload.events("chat")):
        yield report.milliseconds(round_trip, event["messages"])
        time.sleep(source.uniform(0, PAUSE_SECONDS))


def _load(rig: Rig, workload: Workload) -> None:
    """Returns when all of it has been stored and finished."""
    chat = islice(cycle(workload.events("chat")), workload.sized(LOAD_EVENTS))
    with rig.producer("load") as memory:
        memory.remember_interaction(_log(MAX_MESSAGE_BYTES), "The requests all succeeded.")
        memory.remember_many(({"messages": event["messages"]} for event in chat), timeout=60)
    total = workload.sized(LOAD_EVENTS) + 1
    while rig.call("stats", "load")["events"] < total:
        time.sleep(1)
    wait_until(lambda: not status.report(rig.redis, rig.settings)["unfinished"])


def _log(size: int) -> str:
    source = random.Random(0)
    lines = (
        f"2026-03-01 10:{number // 60 % 60:02}:{number % 60:02} INFO worker-{number % 7} request "
        f"{source.getrandbits(48):012x} for /api/items/{number} took {source.randrange(900)} ms\n"
        for number in count()
    )
    return "".join(islice(lines, size // 50))[:size]

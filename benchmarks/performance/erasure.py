"""Whether one user's erasure holds up the other users of a large agent."""

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from benchmarks.performance import report
from benchmarks.performance.rig import running
from benchmarks.performance.workload import Workload
from producer import Producer

AGENT = "shared"
USERS = 100
IDLE_EVENTS = 100


def erasure(workload: Workload) -> None:
    events = workload.sized(100_000)
    with running() as rig, rig.producer(AGENT) as memory, ThreadPoolExecutor(1) as pool:
        rig.feed(workload.varied(AGENT, lambda number: f"u{number % USERS}"), events, flush=AGENT)
        rounds = iter(range(IDLE_EVENTS))
        idle = _waits(memory, lambda: next(rounds, None) is None)
        began = time.perf_counter()
        purging = pool.submit(rig.call, "forget", AGENT, user="u0", purge=True)
        busy = _waits(memory, purging.done)
        erased = purging.result()["events"]
        report.note(f"Purging {erased:,} of {events:,} events", time.perf_counter() - began, "s")
    report.compare("Another user's longest wait for recall meanwhile", max(busy), 2000, "ms", at_most=1)
    report.note("The same, idle", max(idle), "ms")
    report.note("Its p95 during the purge", report.p95(busy), "ms")


def _waits(memory: Producer, done: Callable[[], bool]) -> list[float]:
    """From `remember` to a recall that holds the event."""

    def remember_and_recall() -> None:
        receipt = memory.remember_interaction("I repotted the fern.", "It will like that.", user="u1")
        memory.recall("fern", user="u1", after=receipt, timeout=600, strict=True)

    times = [report.milliseconds(remember_and_recall)]
    while not done():
        time.sleep(0.05)
        times.append(report.milliseconds(remember_and_recall))
    return times

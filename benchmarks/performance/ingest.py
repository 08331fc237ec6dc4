"""The way in: the caller's cost, CPU per event, and events a second from end to end."""

import logging
import math
import statistics
import time

from benchmarks import producer_speed
from benchmarks.performance import baselines, disk, report
from benchmarks.performance.rig import Rig, running, wait_until
from benchmarks.performance.workload import Workload

CPU_TARGETS = {"chat": 0.9, "assistant": 0.35}
ROUNDS = 5


def producer(workload: Workload) -> None:
    for kind in CPU_TARGETS:
        said = [event["messages"] for event in workload.events(kind)]
        exchanges = [(messages[0]["content"], messages[-1]["content"]) for messages in said]
        with producer_speed.own_redis(durable=True) as url:
            found = producer_speed.measure(url, exchanges)
        for name, figure, unit, target in (
            ("median_us", "Caller's time, median, in a burst", "µs", 20),
            ("paced_median_us", "Caller's time, median, a call in 2 ms", "µs", 20),
            ("events_a_second", "One producer into Redis", "/s", 10),
        ):
            ours, plain = found["producer"][name], found["enqueue"][name]
            report.gain(f"{figure}: {kind}", ours, plain, unit, at_least=target, less=unit == "µs")


def ingest(workload: Workload) -> None:
    logging.getLogger("rq").setLevel(logging.WARNING)
    began = time.perf_counter()
    with running() as rig:
        report.note("Start-up of an empty service", time.perf_counter() - began, "s")
        _latency(rig, workload)
        for kind, target in CPU_TARGETS.items():
            events = workload.events(kind, agent=kind)
            models, cpu, seconds = _in_turns(rig, kind, events, workload)
            each = 1000 / len(events)
            report.compare(
                f"CPU per event, all processes: {kind}", cpu * each, models * each, "ms", at_most=target
            )
            direct = baselines.direct_rate(events, workload.language, rig.redis)
            report.gain(
                f"Events a second, end to end: {kind}", len(events) / seconds, direct, "/s", at_least=10
            )
            _disk(rig, kind, len(events), workload)
        for role, megabytes in rig.megabytes().items():
            report.note(f"Memory after that: {role}", megabytes, "MB")


def _in_turns(rig: Rig, agent: str, events: list, workload: Workload) -> tuple[float, float, float]:
    """The bare models' CPU seconds, the service's, and its seconds. A slow minute slows both alike."""
    size, models, cpu, seconds = math.ceil(len(events) / ROUNDS), 0.0, 0.0, 0.0
    for start in range(0, len(events), size):
        some, before = events[start : start + size], rig.cpu_seconds() - time.process_time()
        models += baselines.models_cpu_seconds(some, workload.language)
        behind = rig.cpu_seconds() - time.process_time() - before  # The indexes may have been catching up.
        used, took, _ = send(rig, agent, some, flush=start + size >= len(events))
        cpu, seconds = cpu + behind + used, seconds + took
    return models, cpu, seconds


def _disk(rig: Rig, agent: str, events: int, workload: Workload) -> None:
    folder, figure = rig.folder(agent), f"Disk per event: {agent}"
    if agent == "assistant":
        baseline = disk.kilobytes_stored_twice(folder, workload.language.dimensions) / events
        report.compare(figure, disk.kilobytes(folder) / events, baseline, "kB", at_most=0.5)
    else:
        report.note(figure, disk.kilobytes(folder) / events, "kB")


def send(rig: Rig, agent: str, events: list, *, flush: bool = True) -> tuple[float, float, float]:
    """CPU seconds and seconds until both indexes hold the events, and seconds until all were extracted."""
    extracted, stored = rig.count("extracted") + len(events), rig.count("stored") + len(events)
    cpu, began = rig.cpu_seconds(), time.perf_counter()
    with rig.producer(agent) as memory:
        memory.remember_many(events, timeout=60)
        memory.flush(60)
    watching = time.process_time()  # From here on this process only watches, which is no cost of an event.
    wait_until(lambda: rig.count("extracted") >= extracted)
    extraction = time.perf_counter() - began
    wait_until(lambda: rig.count("stored") >= stored)
    if flush:
        rig.call("flush", agent)
    cpu += time.process_time() - watching
    return rig.cpu_seconds() - cpu, time.perf_counter() - began, extraction


def _latency(rig: Rig, workload: Workload) -> None:
    def round_trip(event: dict) -> None:
        if memory.recall("garden", after=memory.remember(event), timeout=60)["degraded"]:
            raise SystemExit("An event did not become recallable.")

    with rig.producer("latency") as memory:
        samples = [
            report.milliseconds(round_trip, one)
            for one in workload.events("chat", agent="latency", user="default")[:60]
        ]
    rig.call("flush", "latency")
    report.note("From remember to a recall that holds it, median", statistics.median(samples), "ms")

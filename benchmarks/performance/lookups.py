"""Association lookups in a graph of 100,000 edges and of a million, on a Zipf mix, with writes going on."""

import statistics
import tempfile
import threading
from collections.abc import Iterator
from contextlib import closing
from itertools import combinations, count, islice
from pathlib import Path

import numpy as np

from benchmarks.performance import report
from benchmarks.performance.workload import Workload
from producer.contract.events import accept
from resonance_worker.agent_stores import AgentStores
from resonance_worker.engine.apply import apply
from resonance_worker.journal import concepts, edges, memories
from resonance_worker.rules.parameters import Parameters
from resonance_worker.rules.records import Extraction, Reading

CONCEPTS = 50_000
LOOKUPS = 5000
HUBS = 20


def _zipf(source: np.random.Generator, size: int) -> list[str]:
    """Concept n is drawn in proportion to 1/n."""
    return [f"c{rank}" for rank in (CONCEPTS ** source.random(size)).astype(int)]


def _events(source: np.random.Generator) -> Iterator[Extraction]:
    for number in count():
        names = sorted(set(_zipf(source, 12)))
        event = accept({"id": str(number), "messages": [{"role": "user", "content": ""}]})
        yield Extraction(event, [Reading(names, [], [], [])], list(combinations(names, 2)), "none", "")


def _look_up(stores: AgentStores, name: str) -> None:
    with stores.journal.read() as db:
        memory = memories.find(db, "default")
        for concept in concepts.ids(db, memory.id, [name]).values():
            stores.graph.neighbours(db, memory, concept)


def _size(stores: AgentStores) -> int:
    with stores.journal.read() as db:
        memory = memories.find(db, "default")
        return edges.totals(db, memory)[1] if memory else 0


def _measure(stores: AgentStores, events: Iterator[Extraction]) -> tuple[list[float], list[float]]:
    def write() -> None:
        while not stopping.wait(0.1):
            apply(stores, list(islice(events, 10)))

    stores.graph.flush()
    stores.graph.follow(stores.parameters)  # Empties the cache.
    _look_up(stores, f"c{HUBS + 1}")
    cold = [report.milliseconds(_look_up, stores, f"c{rank}") for rank in range(1, HUBS + 1)]
    stopping, writer = threading.Event(), threading.Thread(target=write)
    writer.start()
    try:
        return cold, [
            report.milliseconds(_look_up, stores, name) for name in _zipf(np.random.default_rng(2), LOOKUPS)
        ]
    finally:
        stopping.set()
        writer.join()


def lookups(workload: Workload) -> None:
    events, found = _events(np.random.default_rng(0)), []
    with tempfile.TemporaryDirectory() as folder, closing(AgentStores(Path(folder), Parameters())) as stores:
        for size in (workload.sized(100_000), workload.sized(1_000_000)):
            while (missing := size - _size(stores)) > 0:
                apply(stores, list(islice(events, max(10, min(5000, missing // 60)))))
            found.append(_measure(stores, events))
            report.note(f"Cold hub lookup, median, {size:,} edges", statistics.median(found[-1][0]), "ms")
    (_, small), (_, big) = found
    report.compare(
        "Association lookup p95, the larger against the smaller",
        report.p95(big),
        report.p95(small),
        "ms",
        at_most=2,
    )
    report.compare("The same, mean", statistics.mean(big), statistics.mean(small), "ms", at_most=2)

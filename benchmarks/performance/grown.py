"""Large memories, written straight to an agent's folder with no service, and kept between runs if asked."""

import sys
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from itertools import islice
from pathlib import Path

from benchmarks.performance.workload import Workload
from producer.contract.times import DAY
from resonance_worker.agent_stores import AgentStores
from resonance_worker.engine import upkeep
from resonance_worker.engine.apply import apply
from resonance_worker.engine.folders import make_agent_folder
from resonance_worker.engine.manifest import check_manifest
from resonance_worker.journal import memories
from resonance_worker.rules.parameters import Parameters
from resonance_worker.rules.records import Extraction
from resonance_worker.settings import load_settings

AGENT = "grown"
TICKETS = 1000
"""Each event has one of so many values of `ticket` in its metadata."""
_BATCH = 1000
_STEP = 20_000
_MOST_UNFLUSHED_EDGES = 4_000_000


@contextmanager
def data_folder(workload: Workload, name: str, events: int) -> Iterator[tuple[Path, int]]:
    """A data folder whose one memory has at least so many events, and how many it has."""
    with tempfile.TemporaryDirectory() as scratch:
        settings = load_settings(data_dir=(workload.keep or Path(scratch)) / name)
        check_manifest(settings)
        with closing(AgentStores(make_agent_folder(settings.agents_dir, AGENT), Parameters())) as stores:
            while (held := _held(stores)) < events:
                _grow(stores, _events(workload, held, events), min(_STEP, events - held))
                print(f"Building {name}: {_held(stores):,} events", file=sys.stderr)
            upkeep.flush(stores)
        yield settings.data_dir, held


def _held(stores: AgentStores) -> int:
    with stores.journal.read() as db:
        return sum(memory.events for memory in memories.page(db))


def _events(workload: Workload, first: int, total: int) -> Iterator[Extraction]:
    stream = workload.varied(AGENT, lambda _: "default", first=first, apart=350 * DAY // total)
    for number, one in enumerate(stream, first):
        tags = ["a", f"t{number % 997}"]
        metadata = {"ticket": number % TICKETS, "tags": tags, "channel": "chat" if number % 3 else "mail"}
        yield replace(one, event={**one.event, "metadata": metadata})


def _grow(stores: AgentStores, events: Iterator[Extraction], count: int) -> None:
    remaining = islice(events, count)
    while batch := list(islice(remaining, _BATCH)):
        apply(stores, batch)
    stores.vectors.flush()
    if stores.graph.behind > _MOST_UNFLUSHED_EDGES:
        stores.graph.flush()

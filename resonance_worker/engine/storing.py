"""Writing admitted events into one memory: their rows, edges and notes."""

from collections.abc import Iterable, Mapping, Sequence
from sqlite3 import Connection

from resonance_worker.agent_stores import AgentStores
from resonance_worker.engine.time_zones import with_default_zone
from resonance_worker.journal import concepts, edges, events, memories, messages
from resonance_worker.journal.edges import IdPair
from resonance_worker.journal.events import CountedEvent
from resonance_worker.journal.memories import Memory
from resonance_worker.notes import recording
from resonance_worker.rules.records import Extraction, Pair


def store(
    stores: AgentStores, db: Connection, user: str, fresh: Sequence[Extraction], *, sent_as: str | None = None
) -> list[Extraction]:
    """Returns them as they were stored, which is in the user's default zone if they have none."""
    memory = memories.ensure(db, user)
    fresh = [with_default_zone(one, memory.time_zone) for one in fresh]
    ids = concept_ids(db, memory.id, fresh)
    generations = _count_generations(db, memory, fresh, each=stores.parameters.generations == "per_event")
    counted = [
        CountedEvent(one, at, id_pairs(one.pairs, ids), sent_as)
        for one, at in zip(fresh, generations, strict=True)
    ]
    rows = events.add(db, memory.id, counted)
    messages.add(db, memory.id, zip(rows, fresh, strict=True), ids)
    changed = edges.strengthen(
        db, memory.id, ((one.generation, one.pairs) for one in counted), stores.graph.curve
    )
    stores.graph.strengthened(changed)
    for extraction in fresh:
        recording.record(db, memory.id, extraction)
    return fresh


def concept_ids(db: Connection, memory: int, extractions: Iterable[Extraction]) -> dict[str, int]:
    names: dict[str, None] = {}
    for extraction in extractions:
        names |= dict.fromkeys(extraction.concepts)
        names |= {name: None for pair in extraction.pairs for name in pair}
    return concepts.ensure(db, memory, names)


def id_pairs(pairs: Iterable[Pair], ids: Mapping[str, int]) -> list[IdPair]:
    numbered = ((ids[a], ids[b]) for a, b in pairs)
    return sorted({(a, b) if a < b else (b, a) for a, b in numbered if a != b})


def _count_generations(
    db: Connection, memory: Memory, fresh: Sequence[Extraction], *, each: bool
) -> list[int]:
    """The generation that each event counts at. An imported event brings its own."""
    present, counted = memory.generation, []
    for extraction in fresh:
        own = extraction.event.get("generation")
        counted.append(present if own is None else own)
        present = present + each if own is None else max(present, own)
    memories.set_generation(db, memory.id, present, active=True)
    return counted

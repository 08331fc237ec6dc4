"""Storing extracted events: any number of deliveries, one effect."""

from collections.abc import Iterable, Mapping, Sequence
from sqlite3 import Connection
from typing import Literal, NamedTuple

from producer.contract.events import Event
from producer.contract.times import parse_time
from resonance_worker.agent_stores import AgentStores
from resonance_worker.engine.time_zones import with_default_zone
from resonance_worker.journal import concepts, edges, events, memories, messages
from resonance_worker.journal.edges import IdPair
from resonance_worker.journal.events import CountedEvent
from resonance_worker.journal.memories import Memory
from resonance_worker.journal.tombstones import Tombstones
from resonance_worker.notes import recording
from resonance_worker.rules.erasure import without_messages
from resonance_worker.rules.records import Extraction, Pair


class Outcome(NamedTuple):
    status: Literal["stored", "repeat", "erased"]
    concepts: int = 0
    pairs: int = 0


def apply(stores: AgentStores, extractions: Sequence[Extraction]) -> list[Outcome]:
    """One transaction: when this returns, all of them are on disk."""
    by_user: dict[str, dict[int, Extraction]] = {}
    for place, extraction in enumerate(extractions):
        by_user.setdefault(extraction.event["user"], {})[place] = extraction
    outcomes: dict[int, Outcome] = {}
    with stores.journal.write() as db:
        _check_embedder(stores, db, extractions)
        for user, theirs in by_user.items():
            outcomes |= _apply_for(stores, db, user, theirs)
    stores.notify()
    return [outcomes[place] for place in range(len(extractions))]


def is_erased(stores: AgentStores, event: Event) -> bool:
    """Whether a `forget` made since this event was submitted covers any of it."""
    submitted = parse_time(event["submitted"])
    with stores.journal.read() as db:
        tombstones = Tombstones(db, event["user"])
        return tombstones.covers(submitted, session=event["session"], event=event["id"]) or (
            tombstones.covers_text(submitted, (message["content"] for message in event["messages"]))
        )


def _check_embedder(stores: AgentStores, db: Connection, extractions: Sequence[Extraction]) -> None:
    passages = (
        (one, passage) for one in extractions for reading in one.readings for passage in reading.passages
    )
    for name, dimensions in {(one.embedder, len(passage.vector) // 2) for one, passage in passages}:
        stores.check_embedder(name, dimensions)
        stores.record_embedder(db, name, dimensions)


def _apply_for(
    stores: AgentStores, db: Connection, user: str, extractions: Mapping[int, Extraction]
) -> dict[int, Outcome]:
    memory, tombstones = memories.find(db, user), Tombstones(db, user)
    seen = events.known(db, memory.id, (one.event["id"] for one in extractions.values())) if memory else set()
    outcomes, fresh = {}, []
    for place, extraction in extractions.items():
        if extraction.event["id"] in seen:
            outcomes[place] = Outcome("repeat", len(extraction.concepts))
        elif surviving := _surviving(tombstones, extraction):
            seen.add(surviving.event["id"])
            fresh.append(surviving)
            outcomes[place] = Outcome("stored", len(surviving.concepts), len(surviving.pairs))
        else:
            tombstones.add("event", [extraction.event["id"]], parse_time(extraction.event["submitted"]))
            outcomes[place] = Outcome("erased")
    if fresh:
        memory = memory or memories.ensure(db, user)
        _store(stores, db, memory, [with_default_zone(one, memory.time_zone) for one in fresh])
    return outcomes


def _surviving(tombstones: Tombstones, extraction: Extraction) -> Extraction | None:
    event = extraction.event
    submitted = parse_time(event["submitted"])
    if tombstones.covers(submitted, session=event["session"], event=event["id"]):
        return None
    erased = [
        position
        for position, (message, reading) in enumerate(
            zip(event["messages"], extraction.readings, strict=True)
        )
        if tombstones.covers_text(submitted, [message["content"], *reading.concepts])
    ]
    if not erased and not tombstones.covers_text(
        submitted, (one for pair in event.get("pairs", ()) for one in pair)
    ):
        return extraction
    return without_messages(extraction, erased) if len(erased) < len(event["messages"]) else None


def _store(stores: AgentStores, db: Connection, memory: Memory, fresh: Sequence[Extraction]) -> None:
    ids = concept_ids(db, memory.id, fresh)
    generations = _count_generations(db, memory, fresh, each=stores.parameters.generations == "per_event")
    counted = [
        CountedEvent(one, at, id_pairs(one.pairs, ids)) for one, at in zip(fresh, generations, strict=True)
    ]
    rows = events.add(db, memory.id, counted)
    messages.add(db, memory.id, zip(rows, fresh, strict=True), ids)
    changed = edges.strengthen(
        db, memory.id, ((one.generation, one.pairs) for one in counted), stores.graph.curve
    )
    stores.graph.strengthened(changed)
    for extraction in fresh:
        recording.record(db, memory.id, extraction)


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

"""Storing extracted events: any number of deliveries, one effect."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from sqlite3 import Connection
from typing import Literal, NamedTuple

from producer.contract.events import Event
from producer.contract.times import parse_time
from resonance_worker.agent_stores import AgentStores
from resonance_worker.engine.admission import Admission, is_sent_again
from resonance_worker.engine.time_zones import with_default_zone
from resonance_worker.journal import concepts, edges, events, memories, messages
from resonance_worker.journal.edges import IdPair
from resonance_worker.journal.events import CountedEvent
from resonance_worker.journal.memories import Memory
from resonance_worker.journal.tombstones import Tombstones
from resonance_worker.notes import recording
from resonance_worker.rules.records import Extraction, Pair


class Outcome(NamedTuple):
    status: Literal["stored", "repeat", "erased"]
    concepts: int = 0
    pairs: int = 0


def apply(stores: AgentStores, extractions: Sequence[Extraction]) -> list[Outcome]:
    """One transaction: when this returns, all of them are on disk."""
    # An event's second copy goes in its user's second round, and so finds the first in the journal.
    rounds: dict[tuple[str, int], dict[int, Extraction]] = {}
    copies: Counter[tuple[str, str]] = Counter()
    for place, extraction in enumerate(extractions):
        user, key = extraction.event["user"], extraction.event["id"]
        copies[user, key] += 1
        rounds.setdefault((user, copies[user, key]), {})[place] = extraction
    outcomes: dict[int, Outcome] = {}
    with stores.journal.write() as db:
        _check_embedder(stores, db, extractions)
        for (user, _), theirs in rounds.items():
            outcomes |= _apply_for(stores, db, user, theirs)
    stores.notify()
    return [outcomes[place] for place in range(len(extractions))]


def is_erased(stores: AgentStores, event: Event) -> bool:
    """Whether a `forget` covers any of an event that has not been extracted."""
    submitted = parse_time(event["submitted"])
    with stores.journal.read() as db:
        tombstones = Tombstones(db, event["user"])
        return (
            tombstones.covers(submitted, session=event["session"], event=event["id"])
            or tombstones.covers_text(submitted, (message["content"] for message in event["messages"]))
            or is_sent_again(tombstones, event)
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
    memory, admission = memories.find(db, user), Admission(stores, db, user)
    seen = events.known(db, memory.id, (one.event["id"] for one in extractions.values())) if memory else set()
    outcomes, fresh = {}, []
    for place, extraction in extractions.items():
        surviving, is_stored = admission.admit(extraction, is_stored=extraction.event["id"] in seen)
        if is_stored:
            outcomes[place] = Outcome("repeat", len(extraction.concepts))
        elif surviving:
            fresh.append(surviving)
            outcomes[place] = Outcome("stored", len(surviving.concepts), len(surviving.pairs))
        else:
            outcomes[place] = Outcome("erased")
    if fresh:
        memory = memory or memories.ensure(db, user)
        _store(stores, db, memory, [with_default_zone(one, memory.time_zone) for one in fresh])
    return outcomes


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

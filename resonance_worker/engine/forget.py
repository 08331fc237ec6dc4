"""Erasing a user, a session, an event, a concept or a note, with all that was derived from it."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import partial
from sqlite3 import Connection

from resonance_worker.engine import notes
from resonance_worker.memory.erasure import mentions
from resonance_worker.stores import concepts, edges, events, memories, messages, meta
from resonance_worker.stores.agent import AgentStores
from resonance_worker.stores.edges import IdPair
from resonance_worker.stores.tombstones import Tombstones


@dataclass(frozen=True)
class Selection:
    """At most one field is set. With none, it selects the whole user."""

    event_id: str | None = None
    session: str | None = None
    note_id: str | None = None
    phrases: frozenset[str] = frozenset()


@dataclass
class Erased:
    events: int = 0
    messages: int = 0
    notes: int = 0
    associations: int = 0
    concepts: int = 0


@dataclass(frozen=True)
class _Targets:
    messages: Collection[int] = ()
    events: Collection[int] = ()
    concepts: Collection[int] = ()


def forget(stores: AgentStores, user: str, selection: Selection, *, submitted: int) -> Erased:
    """Matching writes submitted up to `submitted` are dropped when they arrive."""
    with stores.journal.write() as db:
        tombstones = Tombstones(db, user)
        _mark(tombstones, selection, submitted)
        meta.increase(db, "purge")
        memory = memories.find(db, user)
        erased, keys = _erase(stores, db, memory.id, selection) if memory else (Erased(), [])
        # These let a caller who waits for one of the events learn that it will not come.
        tombstones.add("event", keys, submitted)
    stores.notify()
    return erased


def _mark(tombstones: Tombstones, selection: Selection, submitted: int) -> None:
    if selection.phrases:
        tombstones.add("concept", selection.phrases, submitted)
    elif selection.event_id is not None:
        tombstones.add("event", [selection.event_id], submitted)
    elif selection.session is not None:
        tombstones.add("session", [selection.session], submitted)
    elif selection.note_id is not None:
        tombstones.add("note", [selection.note_id], submitted)
    else:
        tombstones.add("user", [""], submitted)


def _erase(
    stores: AgentStores, db: Connection, memory: int, selection: Selection
) -> tuple[Erased, list[str]]:
    targets, everything = _targets(db, memory, selection), selection == Selection()
    erased = Erased(messages=len(targets.messages))
    erased.notes = notes.erase(
        db,
        memory,
        messages=targets.messages,
        note_id=selection.note_id,
        event_id=selection.event_id,
        session=selection.session,
        mentions=partial(mentions, wanted=selection.phrases) if selection.phrases else None,
        everything=everything,
    )
    messages.delete(db, memory, targets.messages)
    emptied, lost = _narrow_events(db, targets)
    keys = events.delete(db, memory, emptied)
    if lost:
        erased.associations = edges.recount(db, memory, stores.graph.curve, None if everything else lost)
        stores.graph.weakened(db, memory)
    erased.events, erased.concepts = len(keys), concepts.drop_unused(db, memory)
    if everything:
        memories.delete(db, memory)
    return erased, keys


def _targets(db: Connection, memory: int, selection: Selection) -> _Targets:
    if selection.note_id is not None:
        return _Targets()
    if not selection.phrases:
        rows = events.select(db, memory, key=selection.event_id, session=selection.session)
        return _Targets(messages.of_events(db, rows), rows)
    named = {one for one, name in concepts.every(db, memory).items() if mentions(name, selection.phrases)}
    said = {row for row, text in messages.texts(db, memory) if mentions(text, selection.phrases)}
    said.update(messages.mentioning(db, named))
    return _Targets(said, {*messages.events_of(db, said), *events.pairing(db, memory, named)}, named)


def _narrow_events(db: Connection, targets: _Targets) -> tuple[list[int], set[IdPair]]:
    """The events that have no message left, and every pair that an event no longer counts."""
    remaining = messages.concepts_by_event(db, list(targets.events))
    emptied, lost = [], set()
    for row, pairs in events.pairs_of(db, targets.events).items():
        mentioned = remaining.get(row, set()).difference(targets.concepts)
        kept = [pair for pair in pairs if mentioned.issuperset(pair)]
        lost.update(set(pairs).difference(kept))
        if row in remaining:
            events.set_pairs(db, row, kept)
            events.narrow_context(db, row, set(concepts.names(db, mentioned).values()))
        else:
            emptied.append(row)
    return emptied, lost

"""Erasing what is selected, and then purging its bytes from the files."""

import math
from collections.abc import Collection
from functools import partial
from sqlite3 import Connection

from producer.contract import times
from resonance_worker.agent_stores import AgentStores
from resonance_worker.engine import upkeep
from resonance_worker.engine.backup import DRAFT
from resonance_worker.engine.selection import (
    PhraseSearch,
    Selection,
    Targets,
    by_memory,
    contributed_targets,
    own_targets,
    whole_events,
)
from resonance_worker.journal import (
    concepts,
    contributions,
    edges,
    erasures,
    events,
    keywords,
    marks,
    memories,
    messages,
    meta,
)
from resonance_worker.journal.edges import IdPair
from resonance_worker.journal.erasures import Erased
from resonance_worker.journal.memories import Memory
from resonance_worker.journal.tombstones import Tombstones
from resonance_worker.notes import recording
from resonance_worker.rules.erasure import mentions

Gone = dict[str, int]
"""When each event that went was submitted, by its id."""


def forget(stores: AgentStores, user: str, selection: Selection, *, submitted: int) -> Erased:
    """Matching writes submitted up to `submitted` are dropped when they arrive."""
    search = PhraseSearch(selection.phrases)
    search.run_ahead(stores.journal, user)
    with stores.journal.write() as db:
        tombstones = Tombstones(db, user)
        _mark(tombstones, selection, submitted)
        erased, gone = erase(stores, db, user, selection, search)
        tombstones.add_events(gone, submitted)
        erasures.add(db, selection.selector, user, erased, at=times.steady())
    stores.notify()
    return erased


def _mark(tombstones: Tombstones, selection: Selection, submitted: int) -> None:
    if selection.phrases:
        tombstones.add("concept", selection.phrases, submitted)
    elif selection.message_id is not None:
        tombstones.add_message(selection.event_id, selection.message_id, submitted)
    elif selection.event_id is not None:
        tombstones.add("event", [selection.event_id], submitted)
        tombstones.add("named event", [selection.event_id], submitted)
    elif selection.session is not None:
        tombstones.add("session", [selection.session], submitted)
    elif selection.note_id is not None:
        tombstones.add("note", [selection.note_id], submitted)
    else:
        tombstones.add("user", [""], submitted)


def erase(
    stores: AgentStores, db: Connection, user: str, selection: Selection, search: PhraseSearch
) -> tuple[Erased, Gone]:
    """Inside a transaction, in the user's memory and in all that they gave to."""
    erased, gone = Erased(), Gone()
    if (memory := memories.find(db, user)) and selection == Selection():
        erased, gone = _erase_user(stores, db, memory.id)
    elif memory:
        targets = own_targets(db, memory.id, selection, search)
        erased, gone = _erase_targets(stores, db, memory.id, selection, targets)
    for shared, targets in contributed_targets(db, user, selection):
        erased = erased.plus(_erase_targets(stores, db, shared, Selection(), targets)[0])
    return erased, gone


def erase_events(
    stores: AgentStores, db: Connection, memory: Memory, rows: Collection[int]
) -> tuple[Erased, Gone]:
    """Inside a transaction, with all that came of them. The caller sees to tombstones and the record."""
    erased, gone = erase_rows(stores, db, memory.id, rows)
    for shared, given in by_memory(contributions.of_author(db, memory.user, gone)):
        erased = erased.plus(erase_rows(stores, db, shared, [one.row for one in given])[0])
    return erased, gone


def erase_rows(
    stores: AgentStores, db: Connection, memory: int, rows: Collection[int]
) -> tuple[Erased, Gone]:
    """Like `erase_events`, in this memory alone."""
    return _erase_targets(stores, db, memory, Selection(), whole_events(db, rows))


def _erase_user(stores: AgentStores, db: Connection, memory: int) -> tuple[Erased, Gone]:
    rows = events.select(db, memory)
    said = messages.of_events(db, rows)
    messages.delete(db, memory, said)
    gone = events.delete(db, memory, rows)
    deleted = memories.delete(db, memory)
    stores.graph.weakened(db, memory)
    return Erased(len(gone), len(said), deleted["notes"], deleted["edges"], deleted["concepts"]), gone


def _erase_targets(
    stores: AgentStores, db: Connection, memory: int, selection: Selection, targets: Targets
) -> tuple[Erased, Gone]:
    notes, associations = _erase_derived(db, memory, selection, targets), 0
    messages.delete(db, memory, targets.messages)
    emptied, lost = _narrow_events(db, targets)
    gone = events.delete(db, memory, emptied)
    # During a re-extraction, the edges hold pairs that the events no longer list.
    whole = meta.get(db, "recount")
    if lost or whole:
        associations = edges.recount(db, memory, stores.graph.curve, None if whole else lost)
        stores.graph.weakened(db, memory)
    unused = concepts.drop_unused(db, memory)
    return Erased(len(gone), len(targets.messages), notes, associations, unused), gone


def _erase_derived(db: Connection, memory: int, selection: Selection, targets: Targets) -> int:
    """Erase marks and notes, while the messages' rows are still there. Returns how many notes went."""
    names = marks.names(db, targets.messages)
    matches = partial(mentions, wanted=selection.phrases) if selection.phrases else None
    event_id = selection.event_id if selection.message_id is None else None
    marks.erase(db, memory, messages=names, event_id=event_id, mentions=matches)
    return recording.erase(
        db,
        memory,
        messages=names,
        event_id=event_id,
        session=selection.session,
        note_id=selection.note_id,
        mentions=matches,
    )


def _narrow_events(db: Connection, targets: Targets) -> tuple[list[int], set[IdPair]]:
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


def purge(stores: AgentStores, *, seconds: float = math.inf) -> bool:
    """Whether there was anything to purge. A vector index not remade in `seconds` is finished by upkeep."""
    # One at a time: the count of erasures starts again after each, which would deceive a slower one.
    with stores.purging:
        with stores.journal.read() as db:
            waiting, has_dead_vectors = meta.get(db, "purge"), meta.get(db, "vectors_dropped", 0) > 0
            latest = erasures.latest(db)
        if waiting is not None:
            _rewrite(stores, vectors=has_dead_vectors)
            with stores.journal.write() as db:
                erasures.mark_wiped(db, latest)
                if meta.get(db, "purge") == waiting:
                    meta.drop(db, "purge")
    # A caller with no time limit also waits for the index that an earlier purge left unfinished.
    if stores.vectors.urgent and (waiting is not None or seconds == math.inf):
        stores.vectors.flush(seconds)
    upkeep.date_purges(stores)
    return waiting is not None


def _rewrite(stores: AgentStores, *, vectors: bool) -> None:
    for killed_restore in stores.folder.glob(f"{DRAFT}*"):
        killed_restore.unlink(missing_ok=True)
    with stores.journal.write() as db:
        keywords.purge(db)
    stores.graph.flush()
    stores.journal.wipe_deleted()
    if vectors:
        stores.vectors.replace()

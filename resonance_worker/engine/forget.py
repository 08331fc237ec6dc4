"""Erasing a user, a session, an event, a concept or a note, and then purging its bytes from the files."""

import math
from collections.abc import Collection
from dataclasses import dataclass
from functools import partial
from sqlite3 import Connection

from producer.contract import times
from producer.contract.results import Selector
from resonance_worker.agent_stores import AgentStores
from resonance_worker.engine import upkeep
from resonance_worker.engine.backup import DRAFT
from resonance_worker.journal import (
    concepts,
    edges,
    erasures,
    events,
    keywords,
    marks,
    memories,
    messages,
    meta,
)
from resonance_worker.journal.database import Journal
from resonance_worker.journal.edges import IdPair
from resonance_worker.journal.erasures import Erased
from resonance_worker.journal.tombstones import Tombstones
from resonance_worker.notes import recording
from resonance_worker.rules.erasure import mentions

_PAGE = 500


@dataclass(frozen=True)
class Selection:
    """At most one field is set. With none, it selects the whole user."""

    event_id: str | None = None
    session: str | None = None
    note_id: str | None = None
    phrases: frozenset[str] = frozenset()

    @property
    def selector(self) -> Selector:
        if self.phrases:
            return "concept"
        if self.event_id is not None:
            return "event_id"
        if self.session is not None:
            return "session"
        return "user" if self.note_id is None else "note_id"


@dataclass(frozen=True)
class _Targets:
    messages: Collection[int] = ()
    events: Collection[int] = ()
    concepts: Collection[int] = ()


class _PhraseSearch:
    """Finds the messages that mention a phrase, without holding up writes for the length of the search.

    Message ids only rise and text never changes, so it can go on from where it stopped.
    """

    def __init__(self, phrases: frozenset[str]) -> None:
        self._phrases = phrases
        self._found: set[int] = set()
        self._after = 0

    def run_ahead(self, journal: Journal, user: str) -> None:
        """In short snapshots, before the transaction that erases."""
        while self._phrases:
            with journal.read() as db:
                memory = memories.find(db, user)
                if memory is None or self._search(db, memory.id, _PAGE) < _PAGE:
                    return

    def finish(self, db: Connection, memory: int) -> set[int]:
        """Inside that transaction: the rows of all messages that mention a phrase."""
        self._search(db, memory, -1)
        return set(messages.existing(db, self._found))

    def _search(self, db: Connection, memory: int, limit: int) -> int:
        searched = 0
        for row, text in messages.texts(db, memory, after=self._after, limit=limit):
            if mentions(text, self._phrases):
                self._found.add(row)
            self._after, searched = row, searched + 1
        return searched


def forget(stores: AgentStores, user: str, selection: Selection, *, submitted: int) -> Erased:
    """Matching writes submitted up to `submitted` are dropped when they arrive."""
    search = _PhraseSearch(selection.phrases)
    search.run_ahead(stores.journal, user)
    with stores.journal.write() as db:
        tombstones = Tombstones(db, user)
        _mark(tombstones, selection, submitted)
        memory = memories.find(db, user)
        erased, gone = _erase(stores, db, memory.id, selection, search) if memory else (Erased(), {})
        tombstones.add_events(gone, submitted)
        erasures.add(db, selection.selector, user, erased, at=times.steady())
    stores.notify()
    return erased


def _mark(tombstones: Tombstones, selection: Selection, submitted: int) -> None:
    if selection.phrases:
        tombstones.add("concept", selection.phrases, submitted)
    elif selection.event_id is not None:
        tombstones.add("event", [selection.event_id], submitted)
        tombstones.add("named event", [selection.event_id], submitted)
    elif selection.session is not None:
        tombstones.add("session", [selection.session], submitted)
    elif selection.note_id is not None:
        tombstones.add("note", [selection.note_id], submitted)
    else:
        tombstones.add("user", [""], submitted)


def erase_events(
    stores: AgentStores, db: Connection, memory: int, rows: Collection[int]
) -> tuple[Erased, dict[str, int]]:
    """Inside a transaction, with all that came of them. The caller sees to tombstones and the record."""
    return _erase_targets(stores, db, memory, Selection(), _Targets(messages.of_events(db, rows), rows))


def _erase_user(stores: AgentStores, db: Connection, memory: int) -> tuple[Erased, dict[str, int]]:
    rows = events.select(db, memory)
    said = messages.of_events(db, rows)
    messages.delete(db, memory, said)
    gone = events.delete(db, memory, rows)
    deleted = memories.delete(db, memory)
    stores.graph.weakened(db, memory)
    return Erased(len(gone), len(said), deleted["notes"], deleted["edges"], deleted["concepts"]), gone


def _erase(
    stores: AgentStores, db: Connection, memory: int, selection: Selection, search: _PhraseSearch
) -> tuple[Erased, dict[str, int]]:
    """What was erased, and when each event that went was submitted."""
    if selection == Selection():
        return _erase_user(stores, db, memory)
    return _erase_targets(stores, db, memory, selection, _targets(db, memory, selection, search))


def _erase_targets(
    stores: AgentStores, db: Connection, memory: int, selection: Selection, targets: _Targets
) -> tuple[Erased, dict[str, int]]:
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


def _erase_derived(db: Connection, memory: int, selection: Selection, targets: _Targets) -> int:
    """Erase marks and notes, while the messages' rows are still there. Returns how many notes went."""
    names = marks.names(db, targets.messages)
    matches = partial(mentions, wanted=selection.phrases) if selection.phrases else None
    marks.erase(db, memory, messages=names, event_id=selection.event_id, mentions=matches)
    return recording.erase(
        db,
        memory,
        messages=names,
        event_id=selection.event_id,
        session=selection.session,
        note_id=selection.note_id,
        mentions=matches,
    )


def _targets(db: Connection, memory: int, selection: Selection, search: _PhraseSearch) -> _Targets:
    if selection.note_id is not None:
        return _Targets()
    if not selection.phrases:
        rows = events.select(db, memory, key=selection.event_id, session=selection.session)
        return _Targets(messages.of_events(db, rows), rows)
    named = {one for one, name in concepts.every(db, memory).items() if mentions(name, selection.phrases)}
    said = search.finish(db, memory)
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

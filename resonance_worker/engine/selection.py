"""What an erasure selects, and finding its rows in a user's memory and in those that they gave to."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from sqlite3 import Connection

from producer.contract.errors import InvalidInputError
from producer.contract.results import Selector
from resonance_worker.journal import concepts, contributions, events, memories, merges, messages
from resonance_worker.journal.contributions import Contribution
from resonance_worker.journal.database import Journal
from resonance_worker.rules.erasure import mentions

_PAGE = 500


@dataclass(frozen=True)
class Selection:
    """One field is set, or `message_id` with its `event_id`. With none, it selects the whole user."""

    event_id: str | None = None
    session: str | None = None
    note_id: str | None = None
    phrases: frozenset[str] = frozenset()
    message_id: str | None = None

    @property
    def selector(self) -> Selector:
        if self.phrases:
            return "concept"
        if self.message_id is not None:
            return "message_id"
        if self.event_id is not None:
            return "event_id"
        if self.session is not None:
            return "session"
        return "user" if self.note_id is None else "note_id"


@dataclass(frozen=True)
class Targets:
    """Rows of one memory. `events` are those that may lose a message or a pair."""

    messages: Collection[int] = ()
    events: Collection[int] = ()
    concepts: Collection[int] = ()


class PhraseSearch:
    """Finds the messages that mention a phrase, without holding up writes for the length of the search.

    Message ids only rise and text never changes, so it can go on from where it stopped.
    """

    def __init__(self, phrases: frozenset[str]) -> None:
        self._phrases = phrases
        self._found: set[int] = set()
        self._after = 0
        self._searched: tuple[int, int] | None = None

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
        # A merge moves messages between memories, and they keep their ids.
        if self._searched != (state := (memory, merges.count(db))):
            self._found, self._after, self._searched = set(), 0, state
        searched = 0
        for row, text in messages.texts(db, memory, after=self._after, limit=limit):
            if mentions(text, self._phrases):
                self._found.add(row)
            self._after, searched = row, searched + 1
        return searched


def whole_events(db: Connection, rows: Collection[int]) -> Targets:
    return Targets(messages.of_events(db, rows), rows)


def own_targets(db: Connection, memory: int, selection: Selection, search: PhraseSearch) -> Targets:
    if selection.note_id is not None:
        return Targets()
    if selection.phrases:
        named = _concepts_named(db, memory, selection.phrases)
        said = search.finish(db, memory).union(messages.mentioning(db, named))
        return Targets(said, {*messages.events_of(db, said), *events.pairing(db, memory, named)}, named)
    rows = events.select(db, memory, key=selection.event_id, session=selection.session)
    if selection.message_id is None:
        return whole_events(db, rows)
    texts = messages.with_key(db, rows, selection.message_id)
    if len(set(texts.values())) > 1:
        raise InvalidInputError(f"{len(texts)} events have a message with this id. Give event_id too.")
    return Targets(texts.keys(), messages.events_of(db, texts))


def contributed_targets(db: Connection, user: str, selection: Selection) -> Iterator[tuple[int, Targets]]:
    """By shared memory. Only what this user gave is ever selected."""
    if selection.note_id is None:
        keys = None if selection.event_id is None else [selection.event_id]
        for memory, given in by_memory(contributions.of_author(db, user, keys)):
            yield memory, _among(db, memory, given, selection)


def by_memory(given: Iterable[Contribution]) -> Iterator[tuple[int, list[Contribution]]]:
    ordered = sorted(given, key=lambda one: one.memory)
    return ((memory, list(group)) for memory, group in groupby(ordered, lambda one: one.memory))


def _among(db: Connection, memory: int, given: Sequence[Contribution], selection: Selection) -> Targets:
    rows = {one.row for one in given}
    if selection.session is not None:
        rows.intersection_update(events.select(db, memory, session=selection.session))
    if selection.message_id is not None:
        keys = ((one, contributions.message_key(selection.message_id, one.sent_as, one.key)) for one in given)
        said = {row for one, key in keys for row in messages.with_key(db, [one.row], key)}
        return Targets(said, messages.events_of(db, said))
    if not selection.phrases:
        return whole_events(db, rows)
    named, texts = _concepts_named(db, memory, selection.phrases), messages.texts_in(db, rows)
    said = {row for row, text in texts.items() if mentions(text, selection.phrases)}
    said.update(texts.keys() & messages.mentioning(db, named))
    return Targets(
        said, {*messages.events_of(db, said), *rows.intersection(events.pairing(db, memory, named))}, named
    )


def _concepts_named(db: Connection, memory: int, phrases: frozenset[str]) -> set[int]:
    return {one for one, name in concepts.every(db, memory).items() if mentions(name, phrases)}

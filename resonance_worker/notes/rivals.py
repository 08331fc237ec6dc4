"""Which notes are current in a kind whose subjects have no names, so that notes are compared in pairs.

A note is history once any later one displaces it. Only the times of statements decide, never arrival.
"""

from collections.abc import Collection, Iterable
from sqlite3 import Connection

import numpy as np

from resonance_worker.notes import rows
from resonance_worker.rules.note_kinds import kind_named
from resonance_worker.rules.notes import REPLACED_BY, WITHDRAWS, Statement, StoredNote

Said = tuple[StoredNote, Statement]
"""A note, with the latest of its statements that counts."""


def order(said: Said) -> tuple[int, int, int, str]:
    note, statement = said
    return max(statement.at, note.corrected), statement.submitted, statement.position, note.key


class Rivals:
    """Notes of one kind and memory, oldest first."""

    def __init__(self, db: Connection, said: Iterable[Said]) -> None:
        in_order = sorted(said, key=order)
        self.notes = [note for note, _ in in_order]
        self._messages = [(statement.event, statement.key) for _, statement in in_order]
        stored = rows.vectors(db, [note.id for note in self.notes])
        self._vectors = [np.frombuffer(stored.get(note.id, b""), "<f2").astype("f4") for note in self.notes]

    def displacer(self, place: int, among: Iterable[int] | None = None) -> int | None:
        """The place of the first later note that displaces this one."""
        candidates = range(place + 1, len(self.notes)) if among is None else sorted(among)
        return next((later for later in candidates if later > place and self._displaces(later, place)), None)

    def _displaces(self, later: int, earlier: int) -> bool:
        rule = kind_named(self.notes[earlier].kind).displaces
        # What is asked for in one message is meant to hold together.
        if not rule or self._messages[later] == self._messages[earlier]:
            return False
        # The rule can be wrong, and only a caller may undo a pin.
        if self.notes[earlier].pinned:
            return False
        a, b = self._vectors[later], self._vectors[earlier]
        return rule(self.notes[later], self.notes[earlier], float(a @ b) if len(a) == len(b) else 0.0)


def elect(db: Connection, memory: int, kind: str, *, changed: Collection[str]) -> None:
    """Follow the coming, change or going of the notes with these keys. No other pair is compared again."""
    notes = [note for note in rows.of_kind(db, memory, kind) if not note.corrected_to]
    latest = rows.latest_statements(db, [note.id for note in notes])
    rivals = Rivals(db, ((note, latest[note.id]) for note in notes if note.id in latest))
    places = {note.key: place for place, note in enumerate(rivals.notes)}
    fresh = [places[key] for key in changed if key in places]
    for place, note in enumerate(rivals.notes):
        known = str(note.details.get(REPLACED_BY, ""))
        if note.key in changed or known in changed or (known and known not in places):
            found = rivals.displacer(place)
        elif known:
            found = rivals.displacer(place, [one for one in fresh if one < places[known]]) or places[known]
        else:
            found = rivals.displacer(place, fresh)
        _mark(db, note, None if found is None else rivals.notes[found].key)


def _mark(db: Connection, note: StoredNote, replaced_by: str | None) -> None:
    current = replaced_by is None and not (note.details.get(WITHDRAWS) or note.retired)
    if (note.current, note.details.get(REPLACED_BY)) != (current, replaced_by):
        note.details.pop(REPLACED_BY, None)
        note.details |= {REPLACED_BY: replaced_by} if replaced_by else {}
        note.current = current
        rows.save(db, note)

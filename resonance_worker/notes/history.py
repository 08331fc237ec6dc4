"""What notes used to say: their versions before an edit, those of a past instant, and outdated messages."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from sqlite3 import Connection
from typing import NamedTuple

from producer.contract.results import Note
from producer.contract.times import format_time, parse_time
from resonance_worker.notes import rows, statements
from resonance_worker.notes.rivals import Rivals, Said, order
from resonance_worker.rules.note_kinds import claim_of, kind_named, standing
from resonance_worker.rules.notes import (
    CORRECTED_AT,
    CORRECTED_TO,
    ENDED,
    REPLACED_BY,
    WITHDRAWS,
    Statement,
    StoredNote,
)

MessageKey = tuple[str, str]
"""The ids of an event and of a message in it."""

# CROSS JOIN keeps SQLite from walking all of the memory's statements.
_STATED = """SELECT s.event, s.key, s.note, s.at FROM json_each(:messages) m
             CROSS JOIN statements s ON s.memory = :memory AND s.event = json_extract(m.value, '$[0]')
                 AND s.key = json_extract(m.value, '$[1]')
             CROSS JOIN notes n ON n.id = s.note
             WHERE CASE WHEN :until IS NULL THEN NOT n.current OR n.edited ELSE s.at <= :until END
             ORDER BY s.position"""


class Outdated(NamedTuple):
    stated: Note | None
    """The note as the message stated it. None if it was edited, and the version before is not there."""
    standing: Note | None
    """The note in its place, which may only say that the other has ended. None if that one is retired."""


def keep_former(db: Connection, before: StoredNote, after: StoredNote, now: int) -> None:
    """Before an edit is saved: if it changes what messages stated, keep that as history."""
    said = [statement for statement in statements.of_note(db, before.id) if statement.event]
    if not said or before.corrected_to or _meaning(before) == _meaning(after):
        return
    source = json.dumps([before.key, now, before.content, before.details])
    details = {name: value for name, value in before.details.items() if name != REPLACED_BY}
    details |= {CORRECTED_TO: before.key, CORRECTED_AT: format_time(now)}
    former = replace(before, id=0, origin="message", details=details, points=0, fades_from=None, pinned=False)
    former.reworded = former.retired = 0
    former.key = hashlib.sha256(source.encode()).hexdigest()[:32]
    if rows.by_key(db, former.memory, former.key) is None:
        rows.write(db, former, rows.vectors(db, [before.id]).get(before.id, b""))
        # It rests on the same messages, so whatever erases them erases it.
        statements.add(db, former, said)
        statements.refresh(db, [former.id])


def current_at(db: Connection, ids: Sequence[int], until: int) -> list[StoredNote]:
    """Those of these notes, all of one memory, that were current at an instant, as they were dated then.

    Pass history too. Before an edit it is the former version that was current, and not the edited note.
    """
    past = _Past(db, until)
    notes = rows.by_ids(db, ids)
    past.load(notes)
    held = ((note, past.standing(note)) for note in notes)
    return [then for note, then in held if then and then.id == note.id and then.current]


def outdated(
    db: Connection, memory_id: int, messages: Iterable[MessageKey], *, until: int | None = None
) -> dict[MessageKey, list[Outdated]]:
    """For each message that stated a note which has since been replaced, ended or edited: by what."""
    values = {"memory": memory_id, "messages": json.dumps(list(dict.fromkeys(messages))), "until": until}
    said: dict[MessageKey, dict[int, int]] = defaultdict(dict)
    for event, key, note, at in db.execute(_STATED, values):
        said[event, key][note] = at
    view = _Present(db) if until is None else _Past(db, until)
    found = {message: _outdated_in(db, view, message, times) for message, times in said.items()}
    return {message: changes for message, changes in found.items() if changes}


def _outdated_in(
    db: Connection, view: "_Present | _Past", message: MessageKey, times: dict[int, int]
) -> list[Outdated]:
    notes = rows.by_ids(db, list(times))
    # Of the versions that rest on a message, the first is the one that it stated.
    first = {note.corrected_to: note for note in sorted(notes, key=_version, reverse=True)}
    changes = []
    for note in notes:
        if note.key in first or (note.corrected_to and first[note.corrected_to] is not note):
            continue
        if (successor := view.standing(note)) is None:
            continue
        if successor.retired:
            changes.append(Outdated(note.public(), None))
        elif not note.corrected_to and times[note.id] < note.corrected <= view.until:
            changes.append(Outdated(None, successor.public()))
        elif _contradicts(successor, note) and not _took_back_at_once(db, message, note, successor):
            changes.append(Outdated(note.public(), successor.public()))
    return changes


def _took_back_at_once(db: Connection, message: MessageKey, note: StoredNote, successor: StoredNote) -> bool:
    """A message that corrects itself needs no mark."""
    if note.corrected_to or successor.corrected:
        return False
    return any((one.event, one.key) == message for one in statements.of_note(db, successor.id))


def _contradicts(successor: StoredNote, note: StoredNote) -> bool:
    """ "No longer lives in Oslo" stays true when "Lives in Porto" stands."""
    old, new = claim_of(note), claim_of(successor)
    if old and new and old.value.startswith(ENDED) and not note.corrected_to:
        return new.value.removeprefix("is:") == old.value.removeprefix(ENDED)
    return _meaning(successor) != _meaning(note)


def _meaning(note: StoredNote) -> object:
    return claim_of(note) or (note.content, note.details.get("due"), note.details.get("condition"))


def _version(note: StoredNote) -> tuple[int, int]:
    return (parse_time(note.details.get(CORRECTED_AT, "9999-01-01")) if note.corrected_to else 0), note.id


class _Present:
    """Reads what the elections have stored."""

    until = 2**63

    def __init__(self, db: Connection) -> None:
        self._db = db

    def standing(self, note: StoredNote) -> StoredNote | None:
        """The note itself, or the one in its place."""
        if note.corrected_to:
            edited = rows.by_key(self._db, note.memory, note.corrected_to)
            return self.standing(edited) if edited and not edited.corrected_to else None
        if kind_named(note.kind).displaces:
            return self._last_replacement(note)
        claim = claim_of(note)
        return rows.current_on(self._db, note.memory, claim) if claim and not note.current else note

    def _last_replacement(self, note: StoredNote) -> StoredNote:
        seen = set()
        while (key := note.details.get(REPLACED_BY)) and key not in seen:
            seen.add(key)
            note = rows.by_key(self._db, note.memory, str(key)) or note
        return note


class _Past:
    """Holds the elections again, among what had been said by `until` and as it read then."""

    def __init__(self, db: Connection, until: int) -> None:
        self._db, self.until = db, until
        self._said: dict[str, Said | None] = {}
        self._versions: dict[str, list[StoredNote]] = {}
        self._winners: dict[str, dict[int, StoredNote]] = {}
        self._rivals: dict[str, tuple[Rivals, dict[int, int]]] = {}

    def standing(self, note: StoredNote) -> StoredNote | None:
        """The note itself, the one in its place, or None if it had not been said yet."""
        self.load([note])
        if (said := self._said.get(note.corrected_to or note.key)) is None:
            return None
        if kind_named(note.kind).displaces:
            return self._last_replacement(said[0])
        claim = claim_of(said[0])
        return self._winner(said[0], claim.subject) if claim else said[0]

    def load(self, notes: Sequence[StoredNote]) -> list[Said]:
        """Each of these notes that had been said, in the version of the time."""
        keys = {note.corrected_to or note.key: note for note in notes}
        unknown = (
            rows.by_key(self._db, note.memory, key) if note.corrected_to else note
            for key, note in keys.items()
            if key not in self._said
        )
        self._read([note for note in unknown if note])
        return [said for key in keys if (said := self._said.get(key))]

    def _read(self, notes: list[StoredNote]) -> None:
        if not notes:
            return
        versions = {note.key: note for note in notes}
        for former in sorted(rows.former_versions(self._db, notes), key=_version, reverse=True):
            if _version(former)[0] > self.until:
                versions[str(former.corrected_to)] = former
        latest = rows.latest_statements(self._db, [note.id for note in versions.values()], until=self.until)
        for key, note in versions.items():
            self._said[key] = None
            if statement := latest.get(note.id):
                then = replace(
                    note, at=statement.at, event=statement.event or None, session=statement.session
                )
                then.corrected = note.corrected if note.corrected <= self.until else 0
                then.details = {name: value for name, value in note.details.items() if name != REPLACED_BY}
                then.retired = note.retired if note.retired <= self.until else 0
                withdraws = kind_named(note.kind).displaces and note.details.get(WITHDRAWS)
                then.current = not (withdraws or then.retired)
                self._said[key] = then, statement
            elif note.origin == "scheduler" and note.at <= self.until:
                self._said[key] = note, Statement("", note.key, None, note.at, note.submitted)

    def _winner(self, note: StoredNote, subject: str) -> StoredNote | None:
        if subject not in self._winners:
            # An edit may since have moved a note away from this subject.
            if note.kind not in self._versions:
                self._versions[note.kind] = rows.former_of_kind(self._db, note.memory, note.kind)
            said = self.load([*rows.on_subject(self._db, note.memory, subject), *self._versions[note.kind]])
            claims = ((one, claim_of(one)) for one, _ in sorted(said, key=order, reverse=True))
            rivals = [(one, claim.value) for one, claim in claims if claim and claim.subject == subject]
            places = standing([value for _, value in rivals])
            self._winners[subject] = {
                one.id: rivals[place][0] for (one, _), place in zip(rivals, places, strict=True)
            }
        return self._winners[subject].get(note.id)

    def _last_replacement(self, note: StoredNote) -> StoredNote:
        if note.kind not in self._rivals:
            rivals = Rivals(self._db, self.load(rows.of_kind(self._db, note.memory, note.kind)))
            self._rivals[note.kind] = rivals, {one.id: place for place, one in enumerate(rivals.notes)}
        rivals, places = self._rivals[note.kind]
        place = places[note.id]
        while (later := rivals.displacer(place)) is not None:
            place = later
        return rivals.notes[place]

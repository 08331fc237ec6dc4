"""The statements behind notes, each one time that a note was said, and keeping notes in line with them."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from sqlite3 import Connection

from resonance_worker.notes import rivals, rows
from resonance_worker.rules.note_kinds import kind_named
from resonance_worker.rules.notes import CORRECTED_TO, Statement, StoredNote, confidence_after

_SELECT = "SELECT event, key, session, at, submitted, position FROM statements WHERE note = ?"
_OLD_MESSAGES = "memory = ? AND event != '' AND at < ?"


def add(db: Connection, note: StoredNote, statements: Iterable[Statement]) -> None:
    db.executemany(
        """INSERT OR REPLACE INTO statements (memory, note, event, key, session, at, submitted, position)
           VALUES (?, ?, ?, ?, ?, ?, ?, ?)""",
        [(note.memory, note.id, *statement) for statement in statements],
    )


def of_note(db: Connection, note: int) -> list[Statement]:
    return [Statement(*row) for row in db.execute(f"{_SELECT} ORDER BY at, submitted, position", (note,))]


def _latest(db: Connection, note: int) -> Statement | None:
    row = db.execute(f"{_SELECT} ORDER BY at DESC, submitted DESC, position DESC LIMIT 1", (note,)).fetchone()
    return Statement(*row) if row else None


def note_written_by(db: Connection, memory: int, write: str) -> int | None:
    query = "SELECT note FROM statements WHERE memory = ? AND event = '' AND key = ?"
    row = db.execute(query, (memory, write)).fetchone()
    return row[0] if row else None


def settle_sources(db: Connection, note: int) -> None:
    """Mark the messages that said a note, so that extracting them again leaves their notes alone."""
    db.execute(
        """INSERT INTO marks (memory, event, message, settled)
           SELECT memory, event, key, 1 FROM statements WHERE note = ? AND event != ''
           ON CONFLICT DO UPDATE SET settled = 1""",
        (note,),
    )


def withdraw_message(db: Connection, memory: int, event: str, message: str) -> set[int]:
    """Remove the statements of one message, and return the notes that they supported."""
    return _withdraw(db, "memory = ? AND event = ? AND key = ?", memory, event, message)


def withdraw_event(db: Connection, memory: int, event: str) -> set[int]:
    return _withdraw(db, "memory = ? AND event = ?", memory, event) if event else set()


def withdraw_session(db: Connection, memory: int, session: str) -> set[int]:
    return _withdraw(db, "memory = ? AND session = ?", memory, session)


def withdraw_older(db: Connection, memory: int, before: int) -> set[int]:
    return _withdraw(db, _OLD_MESSAGES, memory, before)


def any_older(db: Connection, memory: int, before: int) -> bool:
    return (
        db.execute(f"SELECT 1 FROM statements WHERE {_OLD_MESSAGES}", (memory, before)).fetchone() is not None
    )


def adopt_pinned(db: Connection, memory: int, before: int) -> None:
    """Make pinned notes that rest only on old messages the caller's own, so that they outlast those."""
    for note in rows.pinned(db, memory, completed=True):
        if note.at < before and all(statement.event for statement in of_note(db, note.id)):
            note.origin, note.event = "caller", None
            rows.save(db, note)
            add(db, note, [Statement("", note.key, note.session, note.at, note.submitted)])


def _withdraw(db: Connection, condition: str, *values: object) -> set[int]:
    return {
        note for (note,) in db.execute(f"DELETE FROM statements WHERE {condition} RETURNING note", values)
    }


def remove(db: Connection, notes: Collection[StoredNote]) -> int:
    rows.delete(db, notes)
    elect(db, notes)
    return len(notes)


def refresh(db: Connection, ids: Iterable[int]) -> int:
    """Follow a change in these notes' statements, and return how many were left with none and so removed."""
    notes = rows.by_ids(db, sorted(ids))
    unsupported = [note for note in notes if not _follow_statements(db, note)]
    rows.delete(db, unsupported)
    elect(db, notes)
    return len(unsupported)


def elect(db: Connection, notes: Iterable[StoredNote]) -> None:
    """Settle which note is current on each subject that these notes have."""
    subjects = set()
    changed: dict[tuple[int, str], set[str]] = defaultdict(set)
    for note in notes:
        if kind_named(note.kind).displaces:
            changed[note.memory, note.kind].add(note.key)
        elif claim := rows.held_claim(note):
            subjects.add((note.memory, claim.subject))
    for memory, subject in subjects:
        rows.elect(db, memory, subject)
    for (memory, kind), keys in changed.items():
        rivals.elect(db, memory, kind, changed=keys)


def twins(db: Connection, note: StoredNote) -> list[StoredNote]:
    """The other notes that make the same claim."""
    claim = rows.held_claim(note)
    return [twin for twin in rows.by_claim(db, note.memory, claim) if twin.id != note.id] if claim else []


def absorb_twins(db: Connection, note: StoredNote) -> None:
    for twin in twins(db, note):
        add(db, note, of_note(db, twin.id))
        if twin.pinned and not note.pinned:
            note.pinned = True
            rows.save(db, note)
        for former in rows.former_versions(db, [twin]):
            former.details[CORRECTED_TO] = note.key
            rows.save(db, former)
        rows.delete(db, [twin])


def _follow_statements(db: Connection, note: StoredNote) -> bool:
    latest = _latest(db, note.id)
    if latest is None:
        return note.origin == "scheduler"
    note.at, note.submitted, note.session = latest.at, latest.submitted, latest.session
    note.event = latest.event or None
    if 0 < note.retired < latest.at:
        note.retired, note.current = 0, True
    if note.origin == "message":
        (said,) = db.execute("SELECT count(*) FROM statements WHERE note = ?", (note.id,)).fetchone()
        note.reinforcements = said - 1
        note.confidence = note.confidence if note.edited else confidence_after(note.reinforcements)
    rows.save(db, note)
    return True

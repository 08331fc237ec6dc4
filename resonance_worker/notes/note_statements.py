"""The statements behind notes: when each was said, and in which message or write."""

from collections.abc import Iterable
from sqlite3 import Connection

from resonance_worker.rules.notes import Statement, StoredNote

_SELECT = "SELECT event, key, session, at, submitted, position FROM statements WHERE note = ?"


def add(db: Connection, note: StoredNote, statements: Iterable[Statement]) -> None:
    db.executemany(
        """INSERT OR REPLACE INTO statements (memory, note, event, key, session, at, submitted, position)
           VALUES (?, ?, ?, ?, ?, ?, ?, ?)""",
        [(note.memory, note.id, *statement) for statement in statements],
    )


def of_note(db: Connection, note: int) -> list[Statement]:
    return [Statement(*row) for row in db.execute(f"{_SELECT} ORDER BY at, submitted, position", (note,))]


def latest(db: Connection, note: int) -> Statement | None:
    row = db.execute(f"{_SELECT} ORDER BY at DESC, submitted DESC, position DESC LIMIT 1", (note,)).fetchone()
    return Statement(*row) if row else None


def count(db: Connection, note: int) -> int:
    return int(db.execute("SELECT count(*) FROM statements WHERE note = ?", (note,)).fetchone()[0])


def note_written_by(db: Connection, memory: int, write: str) -> int | None:
    query = "SELECT note FROM statements WHERE memory = ? AND event = '' AND key = ?"
    row = db.execute(query, (memory, write)).fetchone()
    return row[0] if row else None


def withdraw_message(db: Connection, memory: int, event: str, message: str) -> set[int]:
    """Remove the statements of one message, and return the notes that they supported."""
    return _withdraw(db, "memory = ? AND event = ? AND key = ?", memory, event, message)


def withdraw_event(db: Connection, memory: int, event: str) -> set[int]:
    return _withdraw(db, "memory = ? AND event = ?", memory, event) if event else set()


def withdraw_session(db: Connection, memory: int, session: str) -> set[int]:
    return _withdraw(db, "memory = ? AND session = ?", memory, session)


def _withdraw(db: Connection, condition: str, *values: object) -> set[int]:
    return {
        note for (note,) in db.execute(f"DELETE FROM statements WHERE {condition} RETURNING note", values)
    }

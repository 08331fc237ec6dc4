"""The pinned notes, which every block holds whatever its query."""

from collections.abc import Sequence
from sqlite3 import Connection
from typing import Any

from resonance_worker.journal.memories import Memory
from resonance_worker.notes import history, rows
from resonance_worker.rules.notes import StoredNote


def pinned_notes(db: Connection, searched: Sequence[Memory], *, until: int | None) -> list[dict[str, Any]]:
    """The most important first, then in the order of their memories, and then the newest."""
    found: list[dict[str, Any]] = [
        {**note.public(), "memory": memory.user, "pinned": True, "score": 1.0}
        for memory in searched
        for note in sorted(_current(db, memory.id, until), key=lambda note: (-note.at, note.key))
    ]
    return sorted(found, key=lambda note: -note["importance"])


def left_out(count: int) -> str | None:
    """What `degraded` says of those that the budget could not hold."""
    notes = "a pinned note does" if count == 1 else f"{count} pinned notes do"
    return f"{notes} not fit in max_tokens" if count else None


def _current(db: Connection, memory: int, until: int | None) -> list[StoredNote]:
    notes = rows.pinned(db, memory)
    if until is None:
        return [note for note in notes if note.current]
    return history.current_at(db, [note.id for note in (*notes, *rows.former_versions(db, notes))], until)

"""Where the events of a merged user go that were still on their way."""

from sqlite3 import Connection
from typing import NamedTuple

from resonance_worker.journal import meta
from resonance_worker.journal.tombstones import Tombstones


class Merge(NamedTuple):
    """`into` is None once that memory has been erased. Its erasures before `joined` do not count."""

    into: str | None
    until: int
    joined: int


def add(db: Connection, user: str, memory: int, until: int) -> None:
    db.execute(
        "REPLACE INTO merges VALUES (?, ?, ?, ?)", (Tombstones(db, user).subject, until, memory, until)
    )
    meta.increase(db, "merges")


def follow(db: Connection, old: int, new: int, at: int) -> None:
    """A memory that others were merged into has been merged itself."""
    db.execute("UPDATE merges SET memory = ?, joined = ? WHERE memory = ?", (new, at, old))


def count(db: Connection) -> int:
    return int(meta.get(db, "merges", 0))


def taking(db: Connection, user: str, submitted: int) -> Merge | None:
    """The merge that takes what was submitted for a user at that time."""
    if not count(db):
        return None
    query = """SELECT user, until, joined FROM merges LEFT JOIN memories ON memories.id = memory
               WHERE subject = ? AND until >= ? ORDER BY until LIMIT 1"""
    row = db.execute(query, (Tombstones(db, user).subject, submitted)).fetchone()
    return Merge(*row) if row else None

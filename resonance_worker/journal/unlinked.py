"""The pairs of messages of which a caller has said that the later does not revise the earlier.

The later one's mark holds the earlier one's fingerprint, a hash of its time and length. Unlike its ids, those
are the same after a merge, and in every memory that shares the message.
"""

import hashlib
import json
from collections.abc import Collection, Iterable
from sqlite3 import Connection

from resonance_worker.journal.rows import AMONG, array

_OWN = "memory = ? AND event = ? AND message = ?"
_MARKED = "marks k INDEXED BY marks_with_unlinked"


def fingerprints(db: Connection, rows: Iterable[int]) -> dict[int, str]:
    query = f"""SELECT m.id, at, length(content) FROM messages m CROSS JOIN events e ON e.id = event
                WHERE m.id {AMONG}"""
    return {row: _fingerprint(at, length) for row, at, length in db.execute(query, (array(rows),))}


def _fingerprint(at: int, length: int | None) -> str:
    return hashlib.sha256(f"{at} {length}".encode()).hexdigest()[:16]


def of_message(db: Connection, memory: int, event: str, message: str) -> list[str]:
    row = db.execute(f"SELECT unlinked FROM marks WHERE {_OWN}", (memory, event, message)).fetchone()
    return json.loads(row[0]) if row and row[0] else []


def add(db: Connection, memory: int, event: str, message: str, earlier: Collection[str]) -> None:
    name, held = (memory, event, message), set(of_message(db, memory, event, message))
    if not held.issuperset(earlier):
        db.execute("INSERT OR IGNORE INTO marks (memory, event, message) VALUES (?, ?, ?)", name)
        put(db, *name, held.union(earlier))


def put(db: Connection, memory: int, event: str, message: str, earlier: Collection[str]) -> None:
    listed = array(sorted(earlier)) if earlier else None
    db.execute(f"UPDATE marks SET unlinked = ? WHERE {_OWN}", (listed, memory, event, message))


def pairs(db: Connection, memories: Iterable[int]) -> set[tuple[str, str]]:
    """The fingerprints of each earlier and later message."""
    query = f"""SELECT unlinked, at, length(content) FROM {_MARKED}
                CROSS JOIN events e ON e.memory = k.memory AND e.key = k.event
                CROSS JOIN messages m ON m.event = e.id AND m.key = k.message
                WHERE k.memory {AMONG} AND unlinked IS NOT NULL"""
    found = db.execute(query, (array(memories),))
    return {(earlier, _fingerprint(*later)) for listed, *later in found for earlier in json.loads(listed)}


def erase(db: Connection, memory: int, rows: Iterable[int]) -> None:
    """Take these messages out of the marks of later ones, while their rows are still there."""
    query = f"SELECT event, message, unlinked FROM {_MARKED} WHERE memory = ? AND unlinked IS NOT NULL"
    marked = db.execute(query, (memory,)).fetchall()
    gone = set(fingerprints(db, rows).values()) if marked else set()
    for event, message, listed in marked:
        put(db, memory, event, message, set(json.loads(listed)) - gone)

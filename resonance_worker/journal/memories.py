"""One row per user of an agent, with the generation and running counts, and which tables hold their data."""

from collections.abc import Sequence
from sqlite3 import Connection
from typing import NamedTuple

from producer.contract.times import DAY

_ADVANCES_KEPT = 7 * DAY

OWN = "memory = :memory"
USER_TABLES = {
    "mentions": f"concept IN (SELECT id FROM concepts WHERE {OWN})",
    "note_vectors": f"note IN (SELECT id FROM notes WHERE {OWN})",
    "advances": "key GLOB :memory || ':*'",
    "passages": OWN,
    "unfinished": OWN,
    "keyword_counts": OWN,
    "marks": OWN,
    "message_tags": OWN,
    "messages": OWN,
    "events": OWN,
    "edges": OWN,
    "concepts": OWN,
    "statements": OWN,
    "note_terms": OWN,
    "notes": OWN,
    "unsummarised": OWN,
    "memories": "id = :memory",
}
"""The condition that selects one memory's rows, by table. A table comes before those that it looks into."""

OTHER_TABLES = {
    "meta": "is the agent's",
    "tombstones": "must outlive the user, and holds only salted hashes",
    "erasures": "must outlive the user, and holds only counts, times and salted hashes",
    "merges": "must outlive the user, and holds only salted hashes, times and row ids",
    "metadata_values": "follows `events`, by triggers",
    "keywords": "cannot be read back, so `messages.delete` takes out each message's terms",
}
"""Every other table, and why no condition selects a user's rows in it."""


class Memory(NamedTuple):
    id: int
    user: str
    generation: int = 0
    pruned_generation: int = 0
    active: int = 0
    events: int = 0
    messages: int = 0
    passages: int = 0
    terms: int = 0
    erasures: int = 0
    time_zone: str | None = None


def find(db: Connection, user: str) -> Memory | None:
    row = db.execute("SELECT * FROM memories WHERE user = ?", (user,)).fetchone()
    return Memory(*row) if row else None


def searched(db: Connection, user: str, shared: Sequence[str] = ()) -> list[Memory]:
    """The asker's own, which is empty if they have none, and then those of the shared ones that exist."""
    others = filter(None, (find(db, name) for name in dict.fromkeys(shared) if name != user))
    return [find(db, user) or Memory(0, user), *others]


def ensure(db: Connection, user: str) -> Memory:
    return find(db, user) or Memory(
        *db.execute("INSERT INTO memories (user) VALUES (?) RETURNING *", (user,)).fetchall()[0]
    )


def page(db: Connection, *, after: str = "", limit: int = -1) -> list[Memory]:
    rows = db.execute("SELECT * FROM memories WHERE user > ? ORDER BY user LIMIT ?", (after, limit))
    return [Memory(*row) for row in rows]


def set_zone(db: Connection, memory: int, time_zone: str | None) -> None:
    db.execute("UPDATE memories SET time_zone = ? WHERE id = ?", (time_zone, memory))


def zone_in_force(db: Connection, memory: Memory) -> str | None:
    """For a query that states none: the user's default, or else that of their latest event that has one."""
    query = """SELECT (SELECT time_zone FROM events INDEXED BY events_with_zone
               WHERE memory = ? AND time_zone IS NOT NULL ORDER BY at DESC, submitted DESC LIMIT 1)"""
    return memory.time_zone or db.execute(query, (memory.id,)).fetchone()[0]


def add_counts(
    db: Connection, memory: int, *, events: int = 0, messages: int = 0, passages: int = 0, terms: int = 0
) -> None:
    db.execute(
        """UPDATE memories SET events = events + ?, messages = messages + ?, passages = passages + ?,
           terms = terms + ?, erasures = erasures + ? WHERE id = ?""",
        (events, messages, passages, terms, min(events, messages, passages) < 0, memory),
    )


def set_generation(db: Connection, memory: int, generation: int, *, active: bool) -> None:
    db.execute("UPDATE memories SET generation = ?, active = ? WHERE id = ?", (generation, active, memory))


def advance_active(db: Connection) -> int:
    return db.execute("UPDATE memories SET generation = generation + 1, active = 0 WHERE active").rowcount


def claim_advance(db: Connection, key: str, now: int) -> bool:
    """False if an advance with this key has been made already."""
    return db.execute("INSERT OR IGNORE INTO advances VALUES (?, ?)", (key, now)).rowcount == 1


def drop_old_advances(db: Connection, now: int) -> None:
    db.execute("DELETE FROM advances WHERE at < ?", (now - _ADVANCES_KEPT,))


def mark_pruned(db: Connection, memory: int | None) -> None:
    db.execute(
        """UPDATE memories SET pruned_generation = generation
           WHERE pruned_generation < generation AND (:memory IS NULL OR id = :memory)""",
        {"memory": memory},
    )


def delete(db: Connection, memory: int) -> dict[str, int]:
    """Delete a memory's rows from all of `USER_TABLES`, and count them by table."""
    return {
        table: db.execute(f"DELETE FROM {table} WHERE {condition}", {"memory": memory}).rowcount
        for table, condition in USER_TABLES.items()
    }

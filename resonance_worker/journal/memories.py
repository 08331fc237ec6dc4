"""One row per user of an agent: the generation and the running counts."""

from sqlite3 import Connection
from typing import NamedTuple

from producer.contract.times import DAY

_ADVANCES_KEPT = 7 * DAY


class Memory(NamedTuple):
    id: int
    user: str
    generation: int
    pruned_generation: int
    active: int
    events: int
    messages: int
    passages: int
    terms: int
    erasures: int


def find(db: Connection, user: str) -> Memory | None:
    row = db.execute("SELECT * FROM memories WHERE user = ?", (user,)).fetchone()
    return Memory(*row) if row else None


def ensure(db: Connection, user: str) -> Memory:
    return find(db, user) or Memory(
        *db.execute("INSERT INTO memories (user) VALUES (?) RETURNING *", (user,)).fetchall()[0]
    )


def page(db: Connection, *, after: str = "", limit: int = -1) -> list[Memory]:
    rows = db.execute("SELECT * FROM memories WHERE user > ? ORDER BY user LIMIT ?", (after, limit))
    return [Memory(*row) for row in rows]


def most_passages(db: Connection) -> int:
    return int(db.execute("SELECT coalesce(max(passages), 0) FROM memories").fetchone()[0])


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


def delete(db: Connection, memory: int) -> None:
    db.execute("DELETE FROM memories WHERE id = ?", (memory,))

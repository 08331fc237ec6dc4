"""Reading a whole memory out of the journal, a page at a time."""

from collections.abc import Iterator
from sqlite3 import Connection
from typing import Any, NamedTuple

import orjson

from producer.contract.times import format_time
from resonance_worker.journal import concepts
from resonance_worker.journal.memories import Memory

EventPlace = tuple[int, int, int]
"""An event's `at`, `submitted` and row: its place in the order of a memory."""

BEFORE_ALL: EventPlace = (-(2**63), 0, 0)


class EdgeRow(NamedTuple):
    place: tuple[int, int]
    a: str
    b: str
    base_strength: float
    activations: int
    last_generation: int


def events(
    db: Connection, memory: int, after: EventPlace, limit: int
) -> Iterator[tuple[EventPlace, dict[str, Any]]]:
    """Each event in the form that `accept` takes. Text that retention has removed is empty."""
    rows = db.execute(
        """SELECT at, submitted, id, key, session, generation, metadata, context, pairs FROM events
           WHERE memory = ? AND (at, submitted, id) > (?, ?, ?) ORDER BY at, submitted, id LIMIT ?""",
        (memory, *after, limit),
    )
    for at, submitted, row, key, session, generation, metadata, context, pairs in rows.fetchall():
        event = {
            "id": key,
            "session": session,
            "at": format_time(at),
            "metadata": orjson.loads(metadata),
            "context": orjson.loads(context),
            "messages": _messages(db, row),
            "generation": generation,
            "pairs": _named_pairs(db, pairs),
        }
        yield (at, submitted, row), event


def _messages(db: Connection, event: int) -> list[dict[str, Any]]:
    query = "SELECT key, role, name, coalesce(content, '') FROM messages WHERE event = ? ORDER BY position"
    return [
        dict(zip(("id", "role", "name", "content"), row, strict=True)) for row in db.execute(query, (event,))
    ]


def _named_pairs(db: Connection, packed: bytes) -> list[list[str]]:
    names = concepts.names(db, set(concepts.unpack(packed)))
    return sorted(sorted((names[a], names[b])) for a, b in concepts.unpack_pairs(packed))


def live_edges(db: Connection, memory: Memory, after: tuple[int, int], limit: int) -> list[EdgeRow]:
    rows = db.execute(
        """SELECT a, b, (SELECT name FROM concepts WHERE id = a), (SELECT name FROM concepts WHERE id = b),
                  strength, activations, last_generation
           FROM edges WHERE memory = ? AND (a, b) > (?, ?) AND expires >= ? ORDER BY a, b LIMIT ?""",
        (memory.id, *after, memory.generation, limit),
    )
    return [EdgeRow((a, b), *rest) for a, b, *rest in rows]

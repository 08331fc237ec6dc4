"""A memory's concepts: their names and ids, ids packed into blobs, and the messages that they came from."""

import struct
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import closing
from itertools import groupby, islice
from sqlite3 import Connection

from resonance_worker.journal import concepts
from resonance_worker.journal.rows import AMONG, array, gathered


def pack(ids: Sequence[int]) -> bytes:
    return struct.pack(f"<{len(ids)}I", *ids)


def unpack(blob: bytes) -> tuple[int, ...]:
    return struct.unpack(f"<{len(blob) // 4}I", blob)


def pack_pairs(pairs: Iterable[tuple[int, int]]) -> bytes:
    return pack([concept for pair in pairs for concept in pair])


def unpack_pairs(blob: bytes) -> list[tuple[int, int]]:
    return list(struct.iter_unpack("<II", blob))


def ids(db: Connection, memory_id: int, names: Iterable[str]) -> dict[str, int]:
    query = f"SELECT json_group_array(json_array(name, id)) FROM concepts WHERE memory = ? AND name {AMONG}"
    return dict(gathered(db, query, (memory_id, array(names))))


def names(db: Connection, ids: Iterable[int]) -> dict[int, str]:
    query = f"SELECT json_group_array(json_array(id, name)) FROM concepts WHERE id {AMONG}"
    return dict(gathered(db, query, (array(ids),)))


def every(db: Connection, memory_id: int) -> dict[int, str]:
    query = "SELECT json_group_array(json_array(id, name)) FROM concepts WHERE memory = ?"
    return dict(gathered(db, query, (memory_id,)))


def ensure(db: Connection, memory_id: int, names: Collection[str]) -> dict[str, int]:
    found = ids(db, memory_id, names)
    if missing := [name for name in names if name not in found]:
        query = "INSERT INTO concepts (memory, name) SELECT ?, value FROM json_each(?)"
        db.execute(query, (memory_id, array(missing)))
        found |= ids(db, memory_id, missing)
    return found


def drop_unused(db: Connection, memory_id: int) -> int:
    """Delete the concepts that no message mentions and no edge touches."""
    return db.execute(
        """DELETE FROM concepts WHERE memory = :memory
           AND NOT EXISTS (SELECT 1 FROM mentions WHERE concept = concepts.id)
           AND id NOT IN (SELECT a FROM edges WHERE memory = :memory)
           AND id NOT IN (SELECT b FROM edges WHERE memory = :memory)""",
        {"memory": memory_id},
    ).rowcount


def events_of_pair(db: Connection, a: int, b: int, limit: int) -> list[str]:
    """The ids of the latest events that counted this pair."""
    return [key for _, key in islice(_counting(db, a, b), limit)]


def messages_about(db: Connection, concept: int, other: int | None) -> list[int]:
    """The messages that mention `concept`, or are behind its association with `other`. Latest first."""
    rows = [] if other is None else [row for row, _ in _counting(db, concept, other)]
    within = "" if other is None else "AND event IN (SELECT value FROM json_each(:events))"
    query = f"""SELECT json_group_array(id) FROM (
                    SELECT messages.id FROM messages JOIN events ON events.id = event
                    WHERE messages.id IN (SELECT message FROM mentions WHERE concept IN (:concept, :other))
                    AND content != '' {within} ORDER BY at DESC, submitted DESC, event DESC, position)"""
    return gathered(db, query, {"concept": concept, "other": other, "events": array(rows)})


def _counting(db: Connection, a: int, b: int) -> Iterator[tuple[int, str]]:
    """Newest first, stepping through the rarer concept's mentions only as far as the caller reads."""
    counted = "SELECT count(*) FROM (SELECT 1 FROM mentions WHERE concept = ? LIMIT 2000)"
    rare, common = sorted((a, b), key=lambda concept: db.execute(counted, (concept,)).fetchone())
    query = """SELECT events.id, events.key, pairs FROM mentions
               CROSS JOIN messages ON messages.id = mentions.message CROSS JOIN events ON events.id = event
               WHERE concept = ? AND EXISTS (
                   SELECT 1 FROM messages beside CROSS JOIN mentions other
                   ON other.concept = ? AND other.message = beside.id WHERE beside.event = messages.event)
               ORDER BY mentions.message DESC"""
    pair = min(a, b), max(a, b)
    with closing(db.execute(query, (rare, common))) as rows:
        for (row, key, pairs), _ in groupby(rows):
            if pair in concepts.unpack_pairs(pairs):
                yield row, key

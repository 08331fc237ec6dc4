"""A memory's concepts by name and by id, and lists of their ids packed into blobs."""

import struct
from collections.abc import Collection, Iterable, Sequence
from sqlite3 import Connection

from resonance_worker.journal.rows import array, gathered


def pack(ids: Sequence[int]) -> bytes:
    return struct.pack(f"<{len(ids)}I", *ids)


def unpack(blob: bytes) -> tuple[int, ...]:
    return struct.unpack(f"<{len(blob) // 4}I", blob)


def pack_pairs(pairs: Iterable[tuple[int, int]]) -> bytes:
    return pack([concept for pair in pairs for concept in pair])


def unpack_pairs(blob: bytes) -> list[tuple[int, int]]:
    return list(struct.iter_unpack("<II", blob))


def ids(db: Connection, memory_id: int, names: Iterable[str]) -> dict[str, int]:
    query = """SELECT json_group_array(json_array(name, id)) FROM concepts
               WHERE memory = ? AND name IN (SELECT value FROM json_each(?))"""
    return dict(gathered(db, query, (memory_id, array(names))))


def names(db: Connection, ids: Iterable[int]) -> dict[int, str]:
    query = """SELECT json_group_array(json_array(id, name)) FROM concepts
               WHERE id IN (SELECT value FROM json_each(?))"""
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

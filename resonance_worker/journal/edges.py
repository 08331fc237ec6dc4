"""Keeping the journal's edges equal to the sum of its events' counted pairs."""

from collections.abc import Collection, Iterable
from sqlite3 import Connection

import numpy as np

from resonance_worker.journal import concepts, meta
from resonance_worker.journal.rows import array, gathered, insert
from resonance_worker.rules.strength import Curve

IdPair = tuple[int, int]
"""Two concept ids, the lower first."""

Counts = dict[IdPair, tuple[int, int]]
"""Activations and last generation, by pair."""


def strengthen(
    db: Connection, memory: int, counted: Iterable[tuple[int, list[IdPair]]], curve: Curve
) -> Counts:
    """Count each event's pairs at its generation. Returns the edges' new values."""
    counts: Counts = {}
    for generation, pairs in counted:
        for pair in pairs:
            seen = counts.get(pair)
            counts[pair] = (seen[0] + 1, max(seen[1], generation)) if seen else (1, generation)
    for pair, (activations, last) in current(db, memory, counts).items():
        counts[pair] = counts[pair][0] + activations, max(counts[pair][1], last)
    _replace(db, memory, counts, curve)
    return counts


def current(db: Connection, memory: int, pairs: Iterable[IdPair]) -> Counts:
    query = """SELECT json_group_array(json_array(a, b, activations, last_generation))
               FROM json_each(?) AS wanted CROSS JOIN edges
               ON memory = ? AND a = wanted.value >> 31 AND b = wanted.value & 0x7fffffff"""
    rows = gathered(db, query, (array(a << 31 | b for a, b in pairs), memory))
    return {(a, b): (activations, last) for a, b, activations, last in rows}


def stored(db: Connection, memory: int) -> Counts:
    rows = db.execute("SELECT a, b, activations, last_generation FROM edges WHERE memory = ?", (memory,))
    return {(a, b): (activations, last) for a, b, activations, last in rows}


def replayed(db: Connection, memory: int, only: Collection[IdPair] | None = None) -> Counts:
    """What the memory's events add up to."""
    rows = db.execute("SELECT generation, pairs FROM events WHERE memory = ?", (memory,)).fetchall()
    keys = np.frombuffer(b"".join(pairs for _, pairs in rows), dtype="<u8")
    sizes = np.array([len(pairs) // 8 for _, pairs in rows], dtype=np.int64)
    generations = np.repeat(np.array([generation for generation, _ in rows], dtype=np.int64), sizes)
    if only is not None:
        wanted = np.isin(keys, np.frombuffer(concepts.pack_pairs(only), dtype="<u8"))
        keys, generations = keys[wanted], generations[wanted]
    distinct, place, activations = np.unique(keys, return_inverse=True, return_counts=True)
    last = np.zeros(len(distinct), dtype=np.int64)
    np.maximum.at(last, place, generations)
    values = zip(activations.tolist(), last.tolist(), strict=True)
    return dict(zip(concepts.unpack_pairs(distinct.tobytes()), values, strict=True))


def recount(db: Connection, memory: int, curve: Curve, only: Collection[IdPair] | None = None) -> int:
    """Recompute edges from the events that remain. Returns how many no longer exist."""
    counts = replayed(db, memory, only)
    if only is None:
        deleted = db.execute("DELETE FROM edges WHERE memory = ?", (memory,)).rowcount
    else:
        query = "DELETE FROM edges WHERE memory = ? AND a = ? AND b = ?"
        deleted = db.executemany(query, [(memory, a, b) for a, b in only]).rowcount
    _replace(db, memory, counts, curve)
    return deleted - len(counts)


def follow(db: Connection, curve: Curve) -> None:
    """Give every edge the strength and expiry of another curve."""
    db.create_function("base_of", 1, lambda activations: curve.at(activations)[0], deterministic=True)
    db.create_function("lifespan_of", 1, lambda activations: curve.at(activations)[1], deterministic=True)
    db.execute(
        """UPDATE edges
           SET strength = base_of(activations), expires = last_generation + lifespan_of(activations)"""
    )


def _replace(db: Connection, memory: int, counts: Counts, curve: Curve) -> None:
    if not counts:
        return
    revision = meta.increase(db, "edge_revision")
    rows = []
    for (a, b), (activations, last) in sorted(counts.items()):
        strength, lifespan = curve.at(activations)
        rows.append((memory, a, b, activations, last, strength, last + lifespan, revision))
    insert(db, "REPLACE INTO edges", rows)

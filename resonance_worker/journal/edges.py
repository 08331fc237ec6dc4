"""The journal's edges: keeping them equal to the sum of its events' counted pairs, and reading them."""

from collections.abc import Collection, Iterable, Iterator
from sqlite3 import Connection
from typing import NamedTuple

import numpy as np

from resonance_worker.journal import concepts, meta
from resonance_worker.journal.memories import Memory
from resonance_worker.journal.rows import array, gathered, insert
from resonance_worker.rules.strength import Curve

IdPair = tuple[int, int]
"""Two concept ids, the lower first."""

Counts = dict[IdPair, tuple[int, int]]
"""Activations and last generation, by pair."""

_CSV_ROWS = 100_000
_IN_GRAPH = "FROM memories JOIN edges ON memory = memories.id AND expires >= pruned_generation"
_UNPRUNED = """FROM memories CROSS JOIN edges ON memory = memories.id AND expires >= pruned_generation
               WHERE pruned_generation < generation AND (:memory IS NULL OR memories.id = :memory)"""
_NAMED = "(SELECT name FROM concepts WHERE id = a), (SELECT name FROM concepts WHERE id = b)"


class EdgeRow(NamedTuple):
    place: tuple[int, int]
    a: str
    b: str
    base_strength: float
    activations: int
    last_generation: int


class NamedEdge(NamedTuple):
    a: str
    b: str
    activations: int
    last_generation: int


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


def totals(db: Connection, memory: Memory) -> tuple[int, int, int]:
    """How many concepts have a live edge, how many edges are live, and the sum of their activations."""
    live = "FROM edges WHERE memory = :memory AND expires >= :generation"
    row = db.execute(
        f"""SELECT (SELECT count(*) FROM (SELECT a {live} UNION SELECT b {live})),
                   count(*), coalesce(sum(activations), 0) {live}""",
        {"memory": memory.id, "generation": memory.generation},
    ).fetchone()
    return row[0], row[1], row[2]


def outlook(db: Connection, memory: Memory, ahead: int) -> tuple[int, int]:
    """How many edges are live, and how many of those will have faded in `ahead` generations."""
    query = (
        "SELECT count(*), coalesce(sum(expires < ?2 + ?3), 0) FROM edges WHERE memory = ?1 AND expires >= ?2"
    )
    live, fading = db.execute(query, (memory.id, memory.generation, ahead)).fetchone()
    return live, fading


def faded(db: Connection, memory: int | None) -> tuple[int, int]:
    """How many edges a prune would remove from the graph, and how many concepts it would leave with none."""
    fading, live = f"{_UNPRUNED} AND expires < generation", f"{_UNPRUNED} AND expires >= generation"
    arguments = {"memory": memory}
    edges = db.execute(f"SELECT count(*) {fading}", arguments).fetchone()[0]
    if not edges:
        return 0, 0
    orphans = f"SELECT a {fading} UNION SELECT b {fading} EXCEPT SELECT a {live} EXCEPT SELECT b {live}"
    return edges, db.execute(f"SELECT count(*) FROM ({orphans})", arguments).fetchone()[0]


def faded_sample(db: Connection, memory: int | None, limit: int) -> list[tuple[str, int, NamedEdge]]:
    """Faded edges, each with its user and that memory's generation."""
    rows = db.execute(
        f"""SELECT user, generation, {_NAMED}, activations, last_generation {_UNPRUNED}
            AND expires < generation LIMIT :limit""",
        {"memory": memory, "limit": limit},
    )
    return [(user, generation, NamedEdge(*edge)) for user, generation, *edge in rows]


def longest_lived(db: Connection, memory: Memory, limit: int) -> list[NamedEdge]:
    rows = db.execute(
        f"""SELECT {_NAMED}, activations, last_generation FROM (
                SELECT * FROM edges WHERE memory = ? AND expires >= ?
                ORDER BY expires DESC, activations DESC LIMIT ?)""",
        (memory.id, memory.generation, limit),
    )
    return [NamedEdge(*row) for row in rows]


def around(db: Connection, memory: Memory, concept: int) -> dict[int, tuple[int, int]]:
    """A concept's live edges without the graph, at the cost of a scan of its memory's edges."""
    query = """SELECT json_group_array(json_array(a + b - :concept, activations, last_generation)) FROM edges
               WHERE memory = :memory AND a <= :concept AND :concept IN (a, b) AND expires >= :generation"""
    rows = gathered(db, query, {"memory": memory.id, "concept": concept, "generation": memory.generation})
    return {neighbour: (activations, last) for neighbour, activations, last in rows}


def changed_since(db: Connection, revision: int) -> Counts:
    query = """SELECT json_group_array(json_array(a, b, activations, last_generation))
               FROM edges WHERE revision > ?"""
    return {(a, b): (activations, last) for a, b, activations, last in gathered(db, query, (revision,))}


def in_graph(db: Connection) -> Iterator[tuple[int, int, float, int, int]]:
    return db.execute(f"SELECT a, b, strength, last_generation, activations {_IN_GRAPH}")


def concepts_csv(db: Connection) -> Iterator[str]:
    """The concepts that have an edge in the graph."""
    for (text,) in db.execute(
        f"""SELECT group_concat(id || ',' || memory || ',"' || replace(name, '"', '""') || '"', char(10))
            FROM concepts WHERE id IN (SELECT a {_IN_GRAPH} UNION ALL SELECT b {_IN_GRAPH})
            GROUP BY id / {_CSV_ROWS}"""
    ):
        yield text


def edges_csv(db: Connection) -> Iterator[str]:
    """The graph's edges, joined into text by SQLite so that other threads keep running."""
    after = (0, 0, 0)
    while True:
        ahead = "SELECT memory, a, b FROM edges WHERE (memory, a, b) > (?, ?, ?) ORDER BY 1, 2, 3"
        until = db.execute(f"{ahead} LIMIT 1 OFFSET {_CSV_ROWS}", after).fetchone()
        (text,) = db.execute(
            """SELECT group_concat(
                   printf('%d,%d,%!.17g,%d,%d,%d', a, b, strength, last_generation, activations, a + b),
                   char(10))
               FROM edges CROSS JOIN memories ON memories.id = memory AND expires >= pruned_generation
               WHERE (memory, a, b) > (?, ?, ?) AND (memory, a, b) <= (?, ?, ?)""",
            (*after, *(until or (2**62, 0, 0))),
        ).fetchone()
        if text:
            yield text
        if until is None:
            return
        after = until


def live_edges(db: Connection, memory: Memory, after: tuple[int, int], limit: int) -> list[EdgeRow]:
    rows = db.execute(
        f"""SELECT a, b, {_NAMED}, strength, activations, last_generation
           FROM edges WHERE memory = ? AND (a, b) > (?, ?) AND expires >= ? ORDER BY a, b LIMIT ?""",
        (memory.id, *after, memory.generation, limit),
    )
    return [EdgeRow((a, b), *rest) for a, b, *rest in rows]

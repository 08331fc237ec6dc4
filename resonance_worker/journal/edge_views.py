"""Reading the journal's edges: totals, what has faded, and the rows that a graph file is made from."""

from collections.abc import Iterator
from sqlite3 import Connection
from typing import NamedTuple

from resonance_worker.journal.edges import Counts
from resonance_worker.journal.memories import Memory
from resonance_worker.journal.rows import gathered

_CSV_ROWS = 100_000
_IN_GRAPH = "FROM memories JOIN edges ON memory = memories.id AND expires >= pruned_generation"
_UNPRUNED = """FROM memories CROSS JOIN edges ON memory = memories.id AND expires >= pruned_generation
               WHERE pruned_generation < generation AND (:memory IS NULL OR memories.id = :memory)"""
_NAMED = "(SELECT name FROM concepts WHERE id = a), (SELECT name FROM concepts WHERE id = b)"


class NamedEdge(NamedTuple):
    a: str
    b: str
    activations: int
    last_generation: int


def totals(db: Connection, memory: Memory) -> tuple[int, int, int]:
    """How many concepts have a live edge, how many edges are live, and the sum of their activations."""
    live = "FROM edges WHERE memory = :memory AND expires >= :generation"
    row = db.execute(
        f"""SELECT (SELECT count(*) FROM (SELECT a {live} UNION SELECT b {live})),
                   count(*), coalesce(sum(activations), 0) {live}""",
        {"memory": memory.id, "generation": memory.generation},
    ).fetchone()
    return row[0], row[1], row[2]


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

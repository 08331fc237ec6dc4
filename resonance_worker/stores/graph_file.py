"""The Kuzu or Ladybug file. It is written once, whole, and from then on only read.

Both engines charge a small write in proportion to the whole graph, keep deleted strings, and can be
destroyed by a kill during a checkpoint. A new file for every flush avoids all three.
"""

import glob
import importlib.util
from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path
from types import ModuleType
from typing import Any

from producer.errors import InvalidInputError
from resonance_worker.settings import GraphEngine

_MIB = 1 << 20
_TABLES = (
    "CREATE NODE TABLE Concept (id INT64 PRIMARY KEY, memory INT64, name STRING)",
    """CREATE REL TABLE Associated (FROM Concept TO Concept,
       base_strength DOUBLE, last_accessed_generation INT64, total_activations INT64)""",
)
_CSV = r"""HEADER = false, AUTO_DETECT = false, PARALLEL = false, QUOTE = '"', ESCAPE = '"'"""


def check_engine(engine: GraphEngine) -> None:
    if importlib.util.find_spec(engine) is None:
        raise InvalidInputError(
            f"RESONANCE_GRAPH_ENGINE is {engine}, which is not installed. Install Resonance with its "
            f"`{engine}` extra."
        )


def write_graph(path: Path, engine: GraphEngine, concepts: Iterable[str], edges: Iterable[str]) -> int:
    """Make a graph from runs of CSV lines, using its folder as scratch space. Returns the number of edges."""
    _spill(path.with_name("Concept.csv"), concepts)
    count = _spill(path.with_name("Associated.csv"), edges)
    module = importlib.import_module(engine)
    with (
        closing(_database(module, path, pool=256 * _MIB + 400 * count, read_only=False)) as database,
        closing(module.Connection(database)) as connection,
    ):
        copies = [
            f"COPY {table} FROM {_literal(path.with_name(f'{table}.csv'))} ({_CSV})"
            for table in (("Concept", "Associated") if count else ())
        ]
        for statement in ("BEGIN TRANSACTION", *_TABLES, "COMMIT", *copies, "CHECKPOINT"):
            connection.execute(statement).close()
    return count


class GraphFile:
    """Not safe for two threads at once."""

    def __init__(self, path: Path, engine: GraphEngine) -> None:
        module = importlib.import_module(engine)
        self._database = _database(module, path, pool=128 * _MIB, read_only=True)
        self._connection = module.Connection(self._database)

    def strongest(self, concept: int, *, generation: int, rate: float, least: float, limit: int) -> list[Any]:
        """Rows of name, activations and last generation, for edges whose base strength is at least `least`."""
        # Kuzu leaks memory on every query that has parameters. These are all numbers, so they go in the text.
        elapsed = f"({generation:d} - e.last_accessed_generation)"
        return self._rows(
            f"""MATCH (a:Concept {{id: {concept:d}}})-[e:Associated]-(b:Concept)
                WHERE e.base_strength >= {least:.20f}
                RETURN b.name, e.total_activations, e.last_accessed_generation
                ORDER BY ln(e.base_strength) - {rate:.20f} * {elapsed} / e.base_strength DESC,
                         e.total_activations DESC, b.name
                LIMIT {limit:d}"""
        )

    def edges(self) -> Iterator[tuple[int, int, float, int, int]]:
        query = """MATCH (a:Concept)-[e:Associated]->(b:Concept)
                   RETURN a.id, b.id, e.base_strength, e.last_accessed_generation, e.total_activations"""
        return map(tuple, self._rows(query))

    def concepts(self) -> dict[int, str]:
        return dict(self._rows("MATCH (c:Concept) RETURN c.id, c.name"))

    def _rows(self, query: str) -> list[Any]:
        with closing(self._connection.execute(query)) as result:
            return list(result.get_all())

    def close(self) -> None:
        self._connection.close()
        self._database.close()


def _database(module: ModuleType, path: Path, *, pool: int, read_only: bool) -> Any:
    # By default each database reserves 8 TiB of address space and 80% of the machine's memory.
    return module.Database(
        str(path), buffer_pool_size=pool, max_db_size=1 << 34, max_num_threads=1, read_only=read_only
    )


def _spill(path: Path, runs: Iterable[str]) -> int:
    lines = 0
    with path.open("w", encoding="utf-8", newline="") as file:
        for run in runs:
            file.write(f"{run}\n")
            lines += run.count("\n") + 1
    return lines


def _literal(path: Path) -> str:
    # COPY takes a glob pattern, and would read a backslash in it as a separator.
    return "'" + glob.escape(str(path)).replace("\\", "?").replace("'", "\\'") + "'"

"""The Kuzu or Ladybug file. It is written once, whole, and from then on only read.

Both engines charge a small write in proportion to the whole graph, keep deleted strings, and can be
destroyed by a kill during a checkpoint. A new file for every flush avoids all three.
"""

import importlib.util
import os
import subprocess
import sys
from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path
from typing import Any, get_args

from producer.contract.errors import InvalidInputError, UnavailableError
from resonance_worker.indexes.overlay import Around, EdgeFilter
from resonance_worker.rules.strength import FIRST_STRENGTH, STEP
from resonance_worker.settings import GraphEngine

_WRITE_SECONDS = 3600
_DEEPEST = 100_000
_FEW_EDGES = 500
_GAINS = {"compounding": "lgamma(e.total_activations + 1)", "diminishing": "ln(e.total_activations)"}
"""`rules.strength.base_strength`, in Cypher."""


def check_engine(engine: GraphEngine) -> None:
    if importlib.util.find_spec(engine) is None:
        raise InvalidInputError(
            f"RESONANCE_GRAPH_ENGINE is {engine}, which is not installed. Install Resonance with its "
            f"`{engine}` extra."
        )
    # Their native libraries export the same symbols, and the process crashes once both are loaded.
    if loaded := [other for other in get_args(GraphEngine) if other != engine and other in sys.modules]:
        raise InvalidInputError(
            f"This process has imported {loaded[0]}, which cannot run beside {engine}. "
            f"Set RESONANCE_GRAPH_ENGINE={loaded[0]}."
        )


def stage_graph(path: Path, concepts: Iterable[str], edges: Iterable[str]) -> int:
    """Put runs of CSV lines beside `path`, for `write_graph`. Returns the number of edges."""
    _spill(path.with_name("Concept.csv"), concepts)
    return _spill(path.with_name("Associated.csv"), edges)


def write_graph(path: Path, engine: GraphEngine, edges: int) -> None:
    script = Path(__file__).with_name("graph_writer.py")
    ended = subprocess.run(
        [_python(), "-P", "-S", script, engine, path.name, str(edges)],
        cwd=path.parent,
        env=_bare_environment(),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        timeout=_WRITE_SECONDS,
    )
    # Its own message may quote a concept.
    if ended.returncode:
        raise UnavailableError(
            f"Writing the graph ended with status {ended.returncode}. Check disk and memory."
        )


def _python() -> Path:
    """Inside an application server such as uWSGI, `sys.executable` is the server."""
    running = Path(sys.executable)
    return running if running.name.lower().startswith("python") else Path(sys.exec_prefix, "bin", "python3")


def _bare_environment() -> dict[str, str]:
    """Secrets in the environment could reach the file too."""
    needed = {
        name: value for name, value in os.environ.items() if name.endswith(("LIBRARY_PATH", "PYTHONHOME"))
    }
    return {**needed, "PYTHONPATH": os.pathsep.join(entry for entry in sys.path if Path(entry).is_absolute())}


class GraphFile:
    """Not safe for two threads at once."""

    def __init__(self, path: Path, engine: GraphEngine) -> None:
        module = importlib.import_module(engine)
        # By default each database reserves 8 TiB of address space and 80% of the machine's memory.
        self._database = module.Database(
            str(path), buffer_pool_size=128 << 20, max_db_size=1 << 34, max_num_threads=1, read_only=True
        )
        self._connection = module.Connection(self._database)

    def strongest(self, concept: int, edge_filter: EdgeFilter, depth: int) -> Around:
        """At least the `depth` strongest. A concept with few edges gives all, which spares a sort."""
        # Kuzu leaks memory on every query that has parameters. These are all numbers, so they go in the text.
        # Reading anything of the far node would scan the node table, so its id comes from the edge.
        match = f"MATCH (:Concept {{id: {concept:d}}})-[e:Associated]-()"
        counts = "e.id_sum, e.total_activations, e.last_accessed_generation"
        rows = self._rows(f"{match} RETURN {counts} LIMIT {_FEW_EDGES + 1}")
        if len(rows) > _FEW_EDGES:
            rows = self._rows(f"{match} {_ranked(edge_filter)} LIMIT {min(depth, _DEEPEST):d}")
        return {id_sum - concept: (activations, last) for id_sum, activations, last in rows}

    def edges(self) -> Iterator[tuple[int, int, float, int, int]]:
        query = """MATCH (a:Concept)-[e:Associated]->(b:Concept)
                   RETURN a.id, b.id, e.base_strength, e.last_accessed_generation, e.total_activations"""
        return map(tuple, self._rows(query))

    def _rows(self, query: str) -> list[Any]:
        with closing(self._connection.execute(query)) as result:
            return list(result.get_all())

    def close(self) -> None:
        self._connection.close()
        self._database.close()


def _ranked(edge_filter: EdgeFilter) -> str:
    """`base_strength` is worked out and not read, since unpacking a column of floats costs milliseconds."""
    curve, elapsed = edge_filter.curve, f"({edge_filter.generation:d} - last)"
    grown, cap = f"{FIRST_STRENGTH} + {STEP} * {_GAINS[curve.growth]}", f"{curve.cap:.20f}"
    return f"""WITH e.id_sum AS id_sum, e.total_activations AS activations,
                    e.last_accessed_generation AS last, {grown} AS grown
               WITH id_sum, activations, last, CASE WHEN grown < {cap} THEN grown ELSE {cap} END AS base
               WHERE base >= {edge_filter.least - 1e-12:.20f} RETURN id_sum, activations, last
               ORDER BY ln(base) - {curve.rate:.20f} * {elapsed} / base DESC, activations DESC, id_sum DESC"""


def _spill(path: Path, runs: Iterable[str]) -> int:
    lines = 0
    with path.open("w", encoding="utf-8", newline="") as file:
        for run in runs:
            file.write(f"{run}\n")
            lines += run.count("\n") + 1
    return lines

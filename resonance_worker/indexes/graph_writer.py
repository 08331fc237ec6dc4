"""A script that turns two CSV files into a graph file: `graph_writer.py ENGINE FILE EDGES`, in their folder.

It runs in a process of its own because Kuzu pads its file with uninitialised memory. In a store, that could
be any agent's text, forgotten or not. It imports nothing of Resonance, so that it starts quickly.
"""

import importlib
import sys
from contextlib import closing

_TABLES = (
    "CREATE NODE TABLE Concept (id INT64 PRIMARY KEY, memory INT64, name STRING)",
    """CREATE REL TABLE Associated (FROM Concept TO Concept,
       base_strength DOUBLE, last_accessed_generation INT64, total_activations INT64, id_sum INT64)""",
)
_CSV = r"""HEADER = false, AUTO_DETECT = false, PARALLEL = false, QUOTE = '"', ESCAPE = '"'"""


def main(engine: str, path: str, edges: int) -> None:
    module = importlib.import_module(engine)
    copies = [f"COPY {table} FROM '{table}.csv' ({_CSV})" for table in ("Concept", "Associated") if edges]
    limits = {"buffer_pool_size": (256 << 20) + 400 * edges, "max_db_size": 1 << 34, "max_num_threads": 1}
    with (
        closing(module.Database(path, **limits)) as database,
        closing(module.Connection(database)) as connection,
    ):
        for statement in ("BEGIN TRANSACTION", *_TABLES, "COMMIT", *copies, "CHECKPOINT"):
            connection.execute(statement).close()


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], int(sys.argv[3]))

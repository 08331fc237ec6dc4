"""Moving many rows in one statement.

Python's sqlite3 gives up and retakes the interpreter lock for every row, and beside a busy thread each
retake can wait milliseconds. A JSON array crosses in one step.
"""

from collections.abc import Iterable, Sequence
from itertools import chain
from sqlite3 import Connection
from typing import Any

import orjson

AMONG = "IN (SELECT value FROM json_each(?))"
"""A condition whose argument is an `array`."""

_VARIABLES = 4096


def array(values: Iterable[Any]) -> str:
    """The argument for `json_each(?)`."""
    return orjson.dumps(list(values)).decode()


def gathered(db: Connection, query: str, arguments: Sequence[Any] | dict[str, Any] = ()) -> list[Any]:
    """The result of a query that selects one `json_group_array`."""
    result: list[Any] = orjson.loads(db.execute(query, arguments).fetchone()[0])
    return result


def insert(db: Connection, statement: str, rows: Sequence[Sequence[Any]]) -> None:
    """Run `INSERT INTO table` or its like for all of `rows`."""
    start = 0
    while start < len(rows):
        # Powers of two keep the number of distinct statements within the connection's cache.
        count = 1 << (min(len(rows) - start, _VARIABLES // len(rows[0]), 256).bit_length() - 1)
        values = ",".join([f"({','.join('?' * len(rows[0]))})"] * count)
        db.execute(f"{statement} VALUES {values}", list(chain.from_iterable(rows[start : start + count])))
        start += count


def last_id(db: Connection, table: str) -> int:
    """The highest id that `table` has ever held."""
    row = db.execute("SELECT seq FROM sqlite_sequence WHERE name = ?", (table,)).fetchone()
    return int(row[0]) if row else 0

"""The keyword index: FTS5 lists of the messages that hold each term, kept apart for every memory."""

import json
from collections import Counter
from collections.abc import Sequence
from sqlite3 import Connection

import numpy as np
from numpy.typing import NDArray

Row = tuple[int, int, str]
"""A memory's id, a message's id, and the message's terms separated by spaces."""

# The low bits of a rowid hold log2 of the message's length, so that a list alone is enough to rank by.
_LENGTH_BITS = 4
_LENGTH_MASK = 2**_LENGTH_BITS - 1


def add(db: Connection, rows: Sequence[Row]) -> None:
    db.executemany("INSERT INTO keywords (rowid, tokens) VALUES (?, ?)", _documents(rows))
    db.executemany(
        "INSERT INTO keyword_counts VALUES (?, ?, ?)"
        " ON CONFLICT DO UPDATE SET messages = messages + excluded.messages",
        _counts(rows),
    )


def remove(db: Connection, rows: Sequence[Row]) -> None:
    """Take out rows that were added with exactly these terms."""
    db.executemany("INSERT INTO keywords (keywords, rowid, tokens) VALUES ('delete', ?, ?)", _documents(rows))
    counts = _counts(rows)
    db.executemany("DELETE FROM keyword_counts WHERE memory = ? AND term = ? AND messages <= ?", counts)
    db.executemany(
        "UPDATE keyword_counts SET messages = messages - ? WHERE memory = ? AND term = ?",
        [(count, memory, term) for memory, term, count in counts],
    )


def purge(db: Connection) -> None:
    """FTS5 records a removal beside the term, and drops both only when it merges all of its segments."""
    db.execute("INSERT INTO keywords (keywords) VALUES ('optimize')")


def counts(db: Connection, memory_id: int, terms: Sequence[str]) -> dict[str, int]:
    """How many of the memory's messages hold each term. Terms that none holds are left out."""
    return dict(
        db.execute(
            "SELECT term, messages FROM keyword_counts"
            " WHERE memory = ? AND term IN (SELECT value FROM json_each(?))",
            (memory_id, json.dumps(list(terms))),
        )
    )


def holding(
    db: Connection, memory_id: int, terms: Sequence[str], limit: int
) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
    """The ids and rough lengths of the last `limit` messages stored that hold all of `terms`."""
    (listed,) = db.execute(
        "SELECT group_concat(rowid, ' ') FROM"
        " (SELECT rowid FROM keywords WHERE keywords MATCH ? ORDER BY rowid DESC LIMIT ?)",
        (" AND ".join(_quoted(memory_id, term) for term in terms), limit),
    ).fetchone()
    rowids = np.fromstring(listed or "", dtype=np.int64, sep=" ")
    return rowids >> _LENGTH_BITS, 0.75 * 2.0 ** (rowids & _LENGTH_MASK)


def _quoted(memory_id: int, term: str) -> str:
    return '"' + f"{memory_id}:{term}".replace('"', '""') + '"'


def _documents(rows: Sequence[Row]) -> list[tuple[int, str]]:
    # In rowid order, because FTS5 writes a new segment whenever a rowid goes down.
    return sorted(_document(*row) for row in rows if row[2])


def _document(memory_id: int, message_id: int, terms: str) -> tuple[int, str]:
    length_class = min((terms.count(" ") + 1).bit_length(), _LENGTH_MASK)
    prefix = f" {memory_id}:"
    return message_id << _LENGTH_BITS | length_class, prefix + terms.replace(" ", prefix)


def _counts(rows: Sequence[Row]) -> list[tuple[int, str, int]]:
    by_memory: dict[int, Counter[str]] = {}
    for memory_id, _, terms in rows:
        by_memory.setdefault(memory_id, Counter()).update(set(terms.split()))
    return [(memory, *item) for memory, counter in by_memory.items() for item in sorted(counter.items())]

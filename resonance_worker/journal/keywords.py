"""The keyword index: FTS5 lists of the messages that hold each term, kept apart for every memory."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from sqlite3 import Connection

import numpy as np
import orjson
from numpy.typing import NDArray

from resonance_worker.journal.rows import AMONG, array, gathered, insert

Row = tuple[int, int, str]
"""A memory's id, a message's id, and the message's terms separated by spaces."""

# The low bits of a rowid hold log2 of the message's length, so that a list alone is enough to rank by.
_LENGTH_BITS = 4
_LENGTH_MASK = 2**_LENGTH_BITS - 1
_MOST_ENDINGS = 100


def add(db: Connection, rows: Sequence[Row]) -> None:
    insert(db, "INSERT INTO keywords (rowid, tokens)", _documents(rows))
    _count(db, rows, 1)


def remove(db: Connection, rows: Sequence[Row]) -> None:
    """Take out rows that were added with exactly these terms."""
    removals = [("delete", *document) for document in _documents(rows)]
    insert(db, "INSERT INTO keywords (keywords, rowid, tokens)", removals)
    for memory, counted in _count(db, rows, -1).items():
        query = f"DELETE FROM keyword_counts WHERE memory = ? AND term {AMONG} AND messages <= 0"
        db.execute(query, (memory, array(counted)))


def purge(db: Connection) -> None:
    """FTS5 records a removal beside the term, and drops both only when it merges all of its segments."""
    db.execute("INSERT INTO keywords (keywords) VALUES ('optimize')")


def counts(db: Connection, memory_id: int, terms: Sequence[str]) -> dict[str, int]:
    """How many of the memory's messages hold each term. Terms that none holds are left out."""
    query = """SELECT json_group_array(json_array(term, messages)) FROM keyword_counts
               WHERE memory = ? AND term IN (SELECT value FROM json_each(?))"""
    return dict(gathered(db, query, (memory_id, array(terms))))


def prefix_counts(db: Connection, memory_id: int, prefixes: Sequence[str]) -> dict[str, int]:
    """The sum of the counts of the terms that start with each prefix."""
    query = f"""SELECT json_group_array(json_array(value, (SELECT coalesce(sum(messages), 0) FROM (
                    SELECT messages FROM keyword_counts
                    WHERE memory = ? AND term >= value AND term < value || char(1114111)
                    LIMIT {_MOST_ENDINGS}))))
                FROM json_each(?)"""
    return dict(gathered(db, query, (memory_id, array(prefixes))))


def holding(
    db: Connection, memory_ids: Sequence[int], terms: Sequence[str], limit: int
) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
    """The ids and rough lengths of the last `limit` messages stored that hold all of `terms`."""
    each = (" AND ".join(_quoted(memory_id, term) for term in terms) for memory_id in memory_ids)
    (listed,) = db.execute(
        "SELECT group_concat(rowid, ' ') FROM"
        " (SELECT rowid FROM keywords WHERE keywords MATCH ? ORDER BY rowid DESC LIMIT ?)",
        (" OR ".join(each), limit),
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


def _count(db: Connection, rows: Sequence[Row], sign: int) -> dict[int, Counter[str]]:
    by_memory: defaultdict[int, Counter[str]] = defaultdict(Counter)
    for memory, _, terms in rows:
        by_memory[memory].update(set(terms.split()))
    for memory, counted in by_memory.items():
        db.execute(
            """INSERT INTO keyword_counts SELECT ?, key, ? * value FROM json_each(?) WHERE true
               ON CONFLICT (memory, term) DO UPDATE SET messages = messages + excluded.messages""",
            (memory, sign, orjson.dumps(counted).decode()),
        )
    return by_memory

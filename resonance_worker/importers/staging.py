"""An import between reading and sending, on disk so that a large one can be sorted in little memory."""

import itertools
import json
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

_SCHEMA = """
PRAGMA journal_mode = OFF;
PRAGMA temp_store = FILE;
CREATE TABLE entries (
    id INTEGER PRIMARY KEY, kind TEXT, agent TEXT, user TEXT, key TEXT, digest TEXT,
    at INTEGER, known INTEGER DEFAULT 0, file TEXT, place TEXT, body TEXT
);
CREATE UNIQUE INDEX entries_by_key ON entries (kind, agent, user, key);
CREATE INDEX entries_in_time ON entries (kind, agent, user, at);
CREATE TABLE occurrences (file INTEGER, digest TEXT, count INTEGER, PRIMARY KEY (file, digest)) WITHOUT ROWID;
"""
_OF = "FROM entries WHERE kind = ? AND agent = ? AND user = ?"
UNDATED = 2**62
"""The time of an entry that has none. It sorts last, and such entries keep the order they were read in."""


class Owner(NamedTuple):
    agent: str
    user: str


class Staged(NamedTuple):
    """`key` is the entry's id in its memory, if it has one, and `digest` stands for its content."""

    kind: str
    owner: Owner
    data: dict[str, Any]
    file: str
    place: str
    key: str | None = None
    digest: str | None = None
    at: int = UNDATED
    known: bool = False


class Staging:
    def __init__(self) -> None:
        # With no name, SQLite makes a file that only this process can open and that goes with it.
        self._db = sqlite3.connect("")
        self._db.executescript(_SCHEMA)
        self._files = itertools.count()

    def add(self, entry: Staged) -> Staged | None:
        """If an earlier entry has the same key, that one stays and is returned."""
        row = (entry.kind, *entry.owner, entry.key, entry.digest, entry.at, entry.file, entry.place)
        if self._db.execute(
            """INSERT OR IGNORE INTO entries (kind, agent, user, key, digest, at, file, place, body)
               VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)""",
            (*row, json.dumps(entry.data)),
        ).rowcount:
            return None
        return self.find(entry.kind, entry.owner, entry.key)

    def find(self, kind: str, owner: Owner, key: str | None) -> Staged | None:
        return next(self._select(kind, owner, "AND key = ?", key), None)

    def count(self, kind: str) -> int:
        return int(self._db.execute("SELECT count(*) FROM entries WHERE kind = ?", (kind,)).fetchone()[0])

    def counter(self) -> Callable[[str], int]:
        """A new count, which says how many times it has been given a digest."""
        file = next(self._files)
        query = """INSERT INTO occurrences VALUES (?, ?, 1)
                   ON CONFLICT DO UPDATE SET count = count + 1 RETURNING count"""
        return lambda digest: int(self._db.execute(query, (file, digest)).fetchall()[0][0])

    def owners(self, kind: str) -> Iterator[Owner]:
        query = "SELECT DISTINCT agent, user FROM entries WHERE kind = ? ORDER BY agent, user"
        return itertools.starmap(Owner, self._db.execute(query, (kind,)))

    def entries(self, kind: str, owner: Owner) -> Iterator[Staged]:
        """The oldest first."""
        return self._select(kind, owner, "ORDER BY at, id")

    def keys(self, kind: str, owner: Owner, *, after: str, limit: int) -> list[str]:
        query = f"SELECT key {_OF} AND key > ? ORDER BY key LIMIT ?"
        return [key for (key,) in self._db.execute(query, (kind, *owner, after, limit))]

    def mark_known(self, kind: str, owner: Owner, keys: Sequence[str]) -> None:
        query = "UPDATE entries SET known = 1 WHERE kind = ? AND agent = ? AND user = ? AND key = ?"
        self._db.executemany(query, [(kind, *owner, key) for key in keys])

    def times(self, kind: str, owner: Owner, *, known: bool = False) -> Iterator[int]:
        """In order. With `known`, only up to the newest entry that is marked so."""
        bound = f"AND at <= (SELECT max(at) {_OF} AND known)" if known else ""
        arguments = (kind, *owner) * (2 if known else 1)
        return (at for (at,) in self._db.execute(f"SELECT at {_OF} {bound} ORDER BY at", arguments))

    def close(self) -> None:
        self._db.close()

    def _select(self, kind: str, owner: Owner, clause: str, *arguments: object) -> Iterator[Staged]:
        query = f"SELECT body, file, place, key, digest, at, known {_OF} {clause}"
        for body, *rest in self._db.execute(query, (kind, *owner, *arguments)):
            yield Staged(kind, owner, json.loads(body), *rest)

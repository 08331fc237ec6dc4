"""What users said, as arrays that one passage can be compared with at once."""

import threading
from collections import OrderedDict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain
from sqlite3 import Connection
from typing import NamedTuple

import numpy as np
import orjson
from numpy.typing import NDArray

from resonance_worker.journal.memories import Memory
from resonance_worker.journal.passages import Matrix, unpack_vectors
from resonance_worker.journal.rows import AMONG, array, gathered

Ids = NDArray[np.int64]

MOST_MESSAGES = 8192
"""A memory of up to this many messages is held whole."""
_LAST_START = 8000
_LONGEST = 1000
_TERMS_READ = 2000
_MOST_ROWS = 12_000


class Place(NamedTuple):
    """Where a passage is. A message that has no vector has one place, which is its opening.

    `speaker` is a hash of whose memory it was said in and of their name, and `origin` one of its event's id
    there. A contribution has the same two as its original.
    """

    message: int
    start: int
    stop: int
    at: int
    submitted: int
    event: int
    position: int
    memory: int
    is_contributed: int
    speaker: int
    origin: int


@dataclass(frozen=True, slots=True)
class Statements:
    """A row for each passage. A vector that is missing is zero.

    `hashes` are those of the terms of each row's message, sorted, and `holders` are their rows.
    """

    places: Ids
    vectors: Matrix
    hashes: Ids
    holders: Ids

    def __len__(self) -> int:
        return len(self.places)

    def place(self, row: int) -> Place:
        return Place._make(self.places[row].tolist())

    def column(self, name: str) -> Ids:
        return self.places[:, Place._fields.index(name)]

    def holding(self, terms: list[str]) -> list[Ids]:
        """The rows that hold each term."""
        wanted = np.fromiter(map(hash, terms), np.int64, len(terms))
        starts, stops = self.hashes.searchsorted(wanted), self.hashes.searchsorted(wanted, "right")
        return [self.holders[start:stop] for start, stop in zip(starts.tolist(), stops.tolist(), strict=True)]

    def unrepeated(self) -> NDArray[np.bool_]:
        """Of an event that several memories hold, the rows that `contributions.repeated` spares."""
        rank = self.column("is_contributed") * self.column("memory")
        if not rank.any():
            return np.ones(len(self), bool)
        origins, group = np.unique(self.column("origin"), return_inverse=True)
        first = np.full(len(origins), rank.max())
        np.minimum.at(first, group, rank)
        spared: NDArray[np.bool_] = rank == first[group]
        return spared

    def joined(self, more: "Statements") -> "Statements":
        if not len(self) or not len(more):
            return self if len(self) else more
        width = max(self.vectors.shape[1], more.vectors.shape[1])
        vectors = np.zeros((len(self) + len(more), width), np.float32)
        vectors[: len(self), : self.vectors.shape[1]] = self.vectors
        vectors[len(self) :, : more.vectors.shape[1]] = more.vectors
        between = self.hashes.searchsorted(more.hashes)
        return Statements(
            np.concatenate([self.places, more.places]),
            vectors,
            np.insert(self.hashes, between, more.hashes),
            np.insert(self.holders, between, more.holders + len(self)),
        )


def among(db: Connection, memory_ids: Iterable[int], messages: Iterable[int]) -> Statements:
    return _read(db, f"m.id {AMONG} AND +m.memory {AMONG}", array(messages), array(memory_ids))


def texts(db: Connection, places: Iterable[Place]) -> list[str]:
    places = list(places)
    query = f"""SELECT json_group_array(json_array(id, substr(content, 1, {_LAST_START + _LONGEST})))
                FROM messages WHERE id {AMONG}"""
    found = dict(gathered(db, query, (array(place.message for place in places),)))
    return [(found.get(place.message) or "")[place.start : place.stop] for place in places]


def _read(db: Connection, selection: str, *arguments: int | str) -> Statements:
    listed, packed = db.execute(
        f"""SELECT json_group_array(json_array(id, coalesce(start, 0), coalesce(stop, {_LONGEST}), at,
                       submitted, event, position, memory, author IS NOT NULL, terms, vector IS NOT NULL,
                       coalesce(author, user), name, iif(author IS NULL, key, sent_as))),
                   CAST(group_concat(vector, '') AS BLOB)
            FROM (SELECT m.id, start, stop, at, submitted, event, position, name, vector,
                         e.memory, author, user, e.key, sent_as,
                         substr(m.terms, 1, {_TERMS_READ}) AS terms
                  FROM messages m CROSS JOIN events e ON e.id = m.event
                  CROSS JOIN memories ON memories.id = e.memory
                  LEFT JOIN passages p ON p.message = m.id AND start < {_LAST_START}
                  WHERE {selection} AND role = 'user' AND content != ''
                  ORDER BY m.id DESC LIMIT {_MOST_ROWS})""",
        arguments,
    ).fetchone()
    rows = orjson.loads(listed)
    places = np.array(
        [(*row[:9], hash((row[11], row[12])), hash((row[11], row[13]))) for row in rows], np.int64
    )
    embedded = np.array([row[10] for row in rows], bool)
    stored = unpack_vectors(packed, int(embedded.sum()))
    vectors = np.zeros((len(rows), stored.shape[1]), np.float32)
    vectors[embedded] = stored
    held = [set(row[9].split()) for row in rows]
    hashes = np.fromiter(map(hash, chain.from_iterable(held)), np.int64)
    holders = np.repeat(np.arange(len(rows)), np.fromiter(map(len, held), np.int64))
    order = np.argsort(hashes)
    return Statements(places.reshape(-1, len(Place._fields)), vectors, hashes[order], holders[order])


class _Held(NamedTuple):
    erasures: int
    messages: int
    passages: int
    statements: Statements


class RecentStatements:
    """The statements of the memories that were asked last. New messages are added to what is held."""

    def __init__(self) -> None:
        self._recent: OrderedDict[int, _Held] = OrderedDict()
        self._rows = 0
        self._lock = threading.Lock()

    def of(self, db: Connection, memory: Memory) -> Statements:
        state = memory.erasures, memory.messages, memory.passages
        with self._lock:
            held = self._recent.get(memory.id)
            if held and held[:3] == state:
                self._recent.move_to_end(memory.id)
                return held.statements
        # A reader with an older snapshot must not be given what was stored since.
        usable = held and held.erasures == memory.erasures and held.messages < memory.messages
        known = held.statements if held and usable and len(held.statements) < _MOST_ROWS else None
        newest = int(known.column("message").max()) if known else 0
        added = _read(db, "m.memory = ? AND m.id > ?", memory.id, newest)
        statements = known.joined(added) if known else added
        self._keep(memory.id, _Held(*state, statements))
        return statements

    def _keep(self, memory: int, held: _Held) -> None:
        with self._lock:
            if replaced := self._recent.pop(memory, None):
                self._rows -= len(replaced.statements) + 1
            self._recent[memory] = held
            self._rows += len(held.statements) + 1
            while self._rows > _MOST_ROWS and len(self._recent) > 1:
                self._rows -= len(self._recent.popitem(last=False)[1].statements) + 1

"""The journal's vectors, and exact search over them."""

import threading
from collections import OrderedDict
from collections.abc import Iterable
from sqlite3 import Connection
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from resonance_worker.journal.memories import Memory
from resonance_worker.journal.rows import array, gathered

Matrix = NDArray[np.float32]
_CACHED_ROWS = 12_000
_MOST_SCANNED = 50_000


class VectorBatch(NamedTuple):
    ids: list[int]
    memories: list[int]
    vectors: Matrix


def unpack_vectors(packed: bytes | None, rows: int) -> Matrix:
    if not packed:
        return np.empty((0, 0), np.float32)
    return np.frombuffer(packed, "<f2").astype(np.float32).reshape(rows, -1)


def _block(db: Connection, selection: str, arguments: tuple[int, ...]) -> VectorBatch:
    # Concatenating in SQLite makes one row of it, whatever the number of vectors.
    ids, memories, packed = db.execute(
        f"""SELECT group_concat(id), group_concat(memory), CAST(group_concat(vector, '') AS BLOB)
            FROM (SELECT id, memory, vector FROM passages WHERE {selection})""",
        arguments,
    ).fetchone()
    if ids is None:
        return VectorBatch([], [], np.empty((0, 0), np.float32))
    rows = [int(one) for one in ids.split(",")]
    vectors = unpack_vectors(packed, len(rows))
    return VectorBatch(rows, [int(one) for one in memories.split(",")], vectors)


def following(db: Connection, memory: int | None, after: int, limit: int) -> VectorBatch:
    """Of one memory, or of all."""
    return _block(db, *_following(memory, after, limit))


def count_following(db: Connection, memory: int | None, after: int, limit: int) -> int:
    selection, arguments = _following(memory, after, limit)
    query = f"SELECT count(*) FROM (SELECT 1 FROM passages WHERE {selection})"
    return int(db.execute(query, arguments).fetchone()[0])


def _following(memory: int | None, after: int, limit: int) -> tuple[str, tuple[int, ...]]:
    selection = "id > ? ORDER BY id LIMIT ?"
    return (f"memory = ? AND {selection}", (memory, after, limit)) if memory else (selection, (after, limit))


def memories_above(db: Connection, count: int) -> list[int]:
    return gathered(db, "SELECT json_group_array(id) FROM memories WHERE passages > ?", (count,))


def owned(db: Connection, memory: int, ids: Iterable[int]) -> set[int]:
    """Those of `ids` that still exist and are this memory's."""
    query = """SELECT json_group_array(passages.id) FROM json_each(?) AS wanted
               CROSS JOIN passages INDEXED BY passages_of_memory
               ON memory = ? AND passages.id = wanted.value"""
    return set(gathered(db, query, (array(ids), memory)))


class _Scanned(NamedTuple):
    erasures: int
    passages: int
    after: int
    ids: NDArray[np.int64]
    vectors: Matrix


class ExactSearch:
    """Scans a memory's vectors, keeping those of recently asked memories at hand."""

    def __init__(self) -> None:
        self._recent: OrderedDict[int, _Scanned] = OrderedDict()
        self._rows = 0
        self._lock = threading.Lock()

    def nearest(
        self, db: Connection, memory: Memory, vector: Matrix, k: int, *, after: int
    ) -> dict[int, float]:
        """Similarity by passage id, among the passages past `after`."""
        scanned = self._load(db, memory, after)
        if not len(scanned.ids):
            return {}
        scores = scanned.vectors @ vector
        best = np.argpartition(-scores, k)[:k] if k < len(scores) else np.arange(len(scores))
        return dict(zip(scanned.ids[best].tolist(), scores[best].tolist(), strict=True))

    def _load(self, db: Connection, memory: Memory, after: int) -> _Scanned:
        with self._lock:
            known = self._recent.get(memory.id)
            if known and (known.erasures, known.passages, known.after) == (
                memory.erasures,
                memory.passages,
                after,
            ):
                self._recent.move_to_end(memory.id)
                return known
        if known and not (known.erasures == memory.erasures and known.passages <= memory.passages):
            known = None
        return self._keep(memory.id, _extended(db, memory, after, known))

    def _keep(self, memory: int, scanned: _Scanned) -> _Scanned:
        with self._lock:
            if replaced := self._recent.pop(memory, None):
                self._rows -= len(replaced.ids) + 1
            self._recent[memory] = scanned
            self._rows += len(scanned.ids) + 1
            while self._rows > _CACHED_ROWS and len(self._recent) > 1:
                self._rows -= len(self._recent.popitem(last=False)[1].ids) + 1
        return scanned


def _extended(db: Connection, memory: Memory, after: int, known: _Scanned | None) -> _Scanned:
    ids, vectors = np.empty(0, np.int64), np.empty((0, 0), np.float32)
    if known and known.after <= after:
        start = int(np.searchsorted(known.ids, after, side="right"))
        ids, vectors = known.ids[start:], known.vectors[start:]
    newest = int(ids[-1]) if len(ids) else after
    new = _block(db, "memory = ? AND id > ? ORDER BY id DESC LIMIT ?", (memory.id, newest, _MOST_SCANNED))
    if new.ids:
        vectors = np.concatenate([vectors, new.vectors[::-1]] if len(ids) else [new.vectors[::-1]])
        ids = np.concatenate([ids, np.array(new.ids[::-1], np.int64)])
    return _Scanned(memory.erasures, memory.passages, after, ids[-_MOST_SCANNED:], vectors[-_MOST_SCANNED:])

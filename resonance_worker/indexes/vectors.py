"""The vector index: Chroma for large memories, written behind the journal, and an exact scan of the rest."""

import logging
import math
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from sqlite3 import Connection
from typing import ClassVar

import numpy as np

from producer.contract.errors import UnavailableError
from resonance_worker.indexes.chroma import VectorFolder, VectorHome
from resonance_worker.journal import meta, passages
from resonance_worker.journal.database import Journal
from resonance_worker.journal.memories import Memory
from resonance_worker.journal.passages import ExactSearch, Matrix, VectorBatch
from resonance_worker.journal.rows import last_id

logger = logging.getLogger(__name__)

EXACT_LIMIT = 4096
"""Up to this many passages, scanning a memory is faster than asking Chroma, and misses nothing.
Such a memory's vectors are in the journal alone."""

_DUE_ROWS = 1024
_MOST_COUNTED = 2 * _DUE_ROWS
_QUIET_SECONDS = 30.0
_MOST_FETCHED = 1000
# Chroma holds the interpreter lock for a whole call, so a larger batch would stall recall.
_BATCH = 32
_IDLE_BATCH = 512
_RECENT_SEARCH_SECONDS = 10.0


def most_similar(found: dict[int, float], k: int) -> list[int]:
    """Passage ids, best first. Ties go to the latest."""
    return sorted(sorted(found, reverse=True), key=found.__getitem__, reverse=True)[:k]


class Vectors:
    # Shared by all agents, as the interpreter lock is.
    _searched_at: ClassVar[float] = -math.inf

    def __init__(self, home: VectorHome, journal: Journal) -> None:
        self._home = home
        self._journal = journal
        self._exact = ExactSearch()
        self._serving: VectorFolder | None = None
        self._next: VectorFolder | None = None
        self._dropped_before_next = 0
        self._behind_since: float | None = None
        self._large_at: tuple[int, list[int]] = (0, [])
        self._flushing = threading.RLock()
        self._searching = threading.Lock()
        with journal.read() as db:
            record, writing = meta.get(db, "vectors"), meta.get(db, "vectors_writing")
            self._replace: bool = meta.get(db, "vectors_replace", False)
            self._holds_all: bool = home.is_chosen or meta.get(db, "vectors_of_all", False)
            is_large = bool(self._large(db))
        if record and writing != record["name"]:
            self._serving = VectorFolder.resumed(home, record)
        self.damaged = False
        if record and not (is_large or self._holds_all):
            self._replace = True  # Nothing would ask this index, so the next flush removes it.
        elif record and not self._serving:
            self._mark_damaged(planned="left_behind" in record)
        if record or writing:
            home.clear(keep=self._serving.name if self._serving else None)
        if is_large and self._serving:
            self._open_serving(self._serving)

    def _large(self, db: Connection) -> list[int]:
        """Looked up again only after new passages, since an agent may have very many memories."""
        newest, (known, large) = last_id(db, "passages"), self._large_at
        if newest != known:
            large = passages.memories_above(db, EXACT_LIMIT)
            self._large_at = newest, large
        return large

    def _indexed(self, db: Connection) -> Sequence[int | None]:
        """The memories that Chroma should hold. None stands for all."""
        return [None] if self._holds_all else self._large(db)

    def _open_serving(self, serving: VectorFolder) -> None:
        try:
            with self._marked(serving):
                serving.open()
        except UnavailableError as error:
            logger.warning("Searching vectors without Chroma: %s", error)

    def nearest(self, db: Connection, memory: Memory, vector: Matrix, k: int) -> list[int]:
        return most_similar(self.similarities(db, memory, vector, k), k)

    def similarities(self, db: Connection, memory: Memory, vector: Matrix, k: int) -> dict[int, float]:
        """By passage id, of the `k` nearest at least."""
        Vectors._searched_at = time.monotonic()
        found, after = self._ask_chroma(db, memory, vector, k) if memory.passages > EXACT_LIMIT else ({}, 0)
        return found | self._exact.nearest(db, memory, vector, k, after=after)

    def _ask_chroma(
        self, db: Connection, memory: Memory, vector: Matrix, k: int
    ) -> tuple[dict[int, float], int]:
        with self._searching:
            serving = self._serving
            if self.damaged or serving is None or serving.index is None:
                return {}, 0
            through = serving.reach(memory.id)
            # Up to a point, fetching extra and dropping other users' rows is cheaper than Chroma's filter.
            share = min(1.0, memory.passages / max(1, serving.index.count))
            wanted = k if share > 0.95 else math.ceil(1.5 * k / share)
            try:
                found = serving.index.nearest(vector, wanted) if wanted <= max(k, _MOST_FETCHED) else {}
                ours = passages.owned(db, memory.id, found)
                if len(ours) < k / 2:
                    found = serving.index.nearest(vector, k, memory=memory.id)
                    ours = passages.owned(db, memory.id, found)
            except Exception:
                self._mark_damaged()
                return {}, 0
        return {passage: found[passage] for passage in ours}, through

    def _mark_damaged(self, *, planned: bool = False) -> None:
        if not planned:
            logger.warning(
                "The vector index in %s is missing or damaged, and will be rebuilt", self._home.parent
            )
        self.damaged = True

    def replace(self, *, unusable: bool = False) -> None:
        """Have a new index built. The old one answers meanwhile, unless it is `unusable`."""
        with self._flushing:
            with self._journal.write() as db:
                meta.put(db, "vectors_replace", True)
                if unusable and self._serving:
                    meta.put(db, "vectors_writing", self._serving.name)
            self._discard_next()
            self._replace = True
            self.damaged |= unusable

    @property
    def urgent(self) -> bool:
        return self.damaged or self._replace

    @property
    def behind(self) -> int:
        """How many passages wait for a flush. A long backlog is not counted to its end."""
        serving = self._serving
        with self._journal.read() as db:
            return sum(
                passages.count_following(db, memory, serving.reach(memory) if serving else 0, _MOST_COUNTED)
                for memory in self._indexed(db)
            )

    def is_due(self) -> bool:
        behind = self.behind
        self._behind_since = (self._behind_since or time.monotonic()) if behind else None
        waited = time.monotonic() - self._behind_since if self._behind_since else 0
        return self.urgent or behind >= _DUE_ROWS or waited > _QUIET_SECONDS

    def flush(self, seconds: float = math.inf) -> bool:
        """Work for about `seconds` at most. True once Chroma holds all that it should."""
        with self._flushing:
            if not self.urgent and not self.behind:
                return True
            target = self._target()
            with self._marked(target):
                done = self._fill(target, time.monotonic() + seconds)
            if done and target is self._next:
                self._promote(target)
            return done

    def _target(self) -> VectorFolder:
        if self._serving and not self.urgent:
            return self._serving
        if self._next is None:
            self._next = VectorFolder(self._home, self._home.new_name())
            with self._journal.read() as db:
                self._dropped_before_next = meta.get(db, "vectors_dropped", 0)
        return self._next

    def _fill(self, target: VectorFolder, deadline: float) -> bool:
        with self._journal.read() as db:
            end, indexed = last_id(db, "passages"), self._indexed(db)
        for memory in indexed:
            while target.reach(memory) < end and (block := self._next_block(target, memory)).ids:
                if time.monotonic() >= deadline:
                    return False
                target.add(memory, block)
        return True

    def _next_block(self, target: VectorFolder, memory: int | None) -> VectorBatch:
        is_asked = time.monotonic() - self._searched_at < _RECENT_SEARCH_SECONDS
        with self._journal.read() as db:
            return passages.following(db, memory, target.reach(memory), _BATCH if is_asked else _IDLE_BATCH)

    @contextmanager
    def _marked(self, folder: VectorFolder) -> Iterator[None]:
        """A kill inside leaves the mark, and the next start discards the index without opening it."""
        with self._journal.write() as db:
            if self.damaged and self._serving:
                meta.put(db, "vectors", {"name": self._serving.name, "through": 0, "files": None})
            meta.put(db, "vectors_writing", folder.name)
        try:
            yield
        except Exception as error:
            if folder is self._next:
                self._discard_next()
            else:
                self._mark_damaged()
            raise UnavailableError(f"Chroma failed with {type(error).__name__}. Check the disk.") from error
        with self._journal.write() as db:
            if folder is self._serving:
                meta.put(db, "vectors", folder.record())
            meta.drop(db, "vectors_writing")

    def _promote(self, new: VectorFolder) -> None:
        with self._journal.write() as db:
            if new.index:
                meta.put(db, "vectors", new.record())
            else:
                meta.drop(db, "vectors")
            meta.increase(db, "vectors_dropped", -self._dropped_before_next)
            meta.drop(db, "vectors_replace")
        with self._searching:
            old, self._serving, self._next = self._serving, new if new.index else None, None
            self.damaged = self._replace = False
        if old:
            old.discard()

    def _discard_next(self) -> None:
        abandoned, self._next = self._next, None
        if abandoned:
            abandoned.discard()

    def differences(self) -> int:
        """How many of the journal's vectors Chroma lacks or holds wrongly, after a flush."""
        with self._flushing:
            self.flush()
            serving = self._serving
            if serving is None:
                return 0
            with self._journal.read() as db:
                intact = meta.get(db, "vectors") == serving.record()
                indexed = self._indexed(db)
            if intact:
                wrong = sum(self._count_wrong(serving, memory) for memory in indexed)
            else:
                wrong = max([1, *map(serving.reach, indexed)])
            if wrong:
                self._mark_damaged()
            return wrong

    def _count_wrong(self, serving: VectorFolder, memory: int | None) -> int:
        with self._marked(serving):
            index = serving.open()
        after = wrong = 0
        while True:
            with self._journal.read() as db:
                block = passages.following(db, memory, after, 256)
            expected = {
                one: vector
                for one, vector in zip(block.ids, block.vectors, strict=True)
                if one <= serving.reach(memory)
            }
            if not expected:
                return wrong
            held = index.vectors(expected)
            wrong += sum(
                one not in held or not np.allclose(held[one], expected[one], atol=1e-3) for one in expected
            )
            after = block.ids[-1]

    def delete(self) -> None:
        self.close()
        self._home.clear()

    def close(self) -> None:
        with self._flushing, self._searching:
            self._discard_next()
            if self._serving:
                self._serving.close()

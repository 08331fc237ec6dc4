"""The association graph: a graph file, written behind the journal, with the changes since laid over it."""

import logging
import secrets
import shutil
import threading
import time
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from sqlite3 import Connection
from typing import get_args

from producer.contract.errors import UnavailableError
from resonance_worker.indexes.graph_file import GraphFile, stage_graph, write_graph
from resonance_worker.indexes.overlay import POOL, EdgeFilter, Overlay, RankedEdge
from resonance_worker.journal import concepts, edges, meta
from resonance_worker.journal.database import Journal
from resonance_worker.journal.edges import Counts
from resonance_worker.journal.files import checksum, move_into_place
from resonance_worker.journal.memories import Memory
from resonance_worker.rules.parameters import Parameters
from resonance_worker.rules.strength import Curve, Neighbour, rank
from resonance_worker.settings import GraphEngine

logger = logging.getLogger(__name__)

_SCRATCH = "graph-draft-"
_FEWEST_CHANGES = 50_000
_MOST_CHANGES = 400_000
_QUIET_SECONDS = 30.0


class Graph:
    def __init__(self, folder: Path, journal: Journal, engine: GraphEngine, parameters: Parameters) -> None:
        self.path = folder / f"graph.{engine}"
        self.curve = Curve.of(parameters)
        self.damaged = False
        self._least = parameters.min_strength
        self._journal = journal
        self._engine = engine
        self._overlay = Overlay()
        self._file: GraphFile | None = None
        self._stale: dict[int | None, int] = {}
        self._urgent = False
        self._changed_at: float | None = None
        self._flush_seconds = 0.0
        # Always taken in this order.
        self._flushing = threading.Lock()
        self._reading = threading.Lock()
        self._state = threading.Lock()
        with journal.read() as db:
            self._flushed = meta.get(db, "graph", {"revision": 0, "edges": 0})
            self._resume(db)

    def _resume(self, db: Connection) -> None:
        revision = meta.get(db, "edge_revision", 0)
        if self._flushed["revision"] and not self._is_intact():
            self._mark_damaged(planned="left_behind" in self._flushed)
        elif meta.get(db, "graph_stale", 0) > self._flushed["revision"]:
            self._mark_stale(None, revision)
        elif revision > self._flushed["revision"]:
            self._add(edges.changed_since(db, self._flushed["revision"]))
        self._urgent |= meta.get(db, "graph_writing", False)

    def _is_intact(self) -> bool:
        # A damaged file can crash the process that opens it, so it is checked first.
        return self.path.is_file() and checksum(self.path) == self._flushed["checksum"]

    def neighbours(
        self, db: Connection, memory: Memory, concept_id: int, depth: int = POOL
    ) -> list[Neighbour]:
        """The strongest live neighbours whose base strength reaches `min_strength`, strongest first."""
        edge_filter, depth = EdgeFilter(memory.generation, self.curve, self._least), max(depth, POOL)
        with self._state:
            usable = self._serves(memory)
            links = self._overlay.cached(concept_id, edge_filter) if usable and depth == POOL else None
        if links is None and usable:
            links = self._look_up(memory, concept_id, edge_filter, depth)
        if links is None:
            links = edge_filter.strongest(edges.around(db, memory, concept_id), depth)
        # A concept that has no name here is newer than the caller's snapshot.
        names = concepts.names(db, [link[2] for link in links]) if links else {}
        found = [
            Neighbour(names[concept], strength, edge_filter.curve.at(activations)[0], activations, last)
            for strength, activations, concept, last in links
            if concept in names
        ]
        return sorted(found, key=rank)

    def _serves(self, memory: Memory) -> bool:
        return not (self.damaged or None in self._stale or memory.id in self._stale)

    def _look_up(
        self, memory: Memory, concept: int, edge_filter: EdgeFilter, depth: int
    ) -> list[RankedEdge] | None:
        with self._reading:
            try:
                flushed = (
                    self._open().strongest(concept, edge_filter, depth) if self._flushed["edges"] else {}
                )
            except RuntimeError:
                self._mark_damaged()
                return None
            with self._state:
                if not self._serves(memory):
                    return None
                links = edge_filter.strongest(self._overlay.laid_over(concept, flushed), depth)
                self._overlay.keep(concept, edge_filter, links)
                return links

    def _open(self) -> GraphFile:
        if self._file is None:
            if not self._is_intact():
                raise RuntimeError("The graph file has changed.")
            self._file = GraphFile(self.path, self._engine)
        return self._file

    def strengthened(self, changes: Counts) -> None:
        """Inside the journal's transaction."""
        if changes:
            self._journal.on_commit(lambda: self._add(changes))

    def _add(self, changes: Counts) -> None:
        with self._state:
            self._overlay.add(changes)
            self._changed_at = self._changed_at or time.monotonic()

    def weakened(self, db: Connection, memory: int | None) -> None:
        """Inside the journal's transaction. Until the next flush, lookups read the journal instead."""
        revision = meta.increase(db, "edge_revision")
        meta.put(db, "graph_stale", revision)
        self._journal.on_commit(lambda: self._mark_stale(memory, revision))

    def pruned(self, db: Connection) -> None:
        """Inside the journal's transaction. Lookups hide faded edges already, so only the file is behind."""
        meta.increase(db, "edge_revision")
        self._journal.on_commit(lambda: setattr(self, "_urgent", True))

    def follow(self, parameters: Parameters) -> None:
        with self._state:
            self.curve, self._least = Curve.of(parameters), parameters.min_strength
            self._overlay.drop_pools()

    def _mark_stale(self, memory: int | None, revision: int) -> None:
        with self._state:
            self._stale[memory] = revision
            self._overlay.drop_pools()
            self._urgent = True

    def _mark_damaged(self, *, planned: bool = False) -> None:
        if not planned:
            logger.warning("%s is missing or damaged, and will be rebuilt from the journal", self.path)
        self.damaged = self._urgent = True

    @property
    def behind(self) -> int:
        """How many edges wait for a flush."""
        return self._overlay.changes

    @property
    def urgent(self) -> bool:
        return self._urgent

    def is_due(self) -> bool:
        """A flush costs as much as the graph is large, so a larger graph waits for more changes."""
        if self._urgent or self.behind >= min(
            _MOST_CHANGES, max(_FEWEST_CHANGES, self._flushed["edges"] // 2)
        ):
            return True
        patience = max(_QUIET_SECONDS, 100 * self._flush_seconds)
        return self._changed_at is not None and time.monotonic() - self._changed_at > patience

    def flush(self, *, force: bool = False) -> None:
        """Bring the file up to the journal. Writes and lookups go on meanwhile."""
        with self._flushing:
            with self._journal.read() as db:
                current = meta.get(db, "edge_revision", 0) == self._flushed["revision"]
            if current and not (force or self._urgent):
                return
            # The name is new each time, since the writer of a killed store may outlive it for a moment.
            began, scratch = time.monotonic(), self.path.with_name(f"{_SCRATCH}{secrets.token_hex(4)}")
            try:
                scratch.mkdir(mode=0o700)
                self._swap(scratch / self.path.name, *self._write(scratch / self.path.name))
            except BaseException as error:
                self._urgent = True
                if isinstance(error, OSError):
                    raise UnavailableError(
                        f"The graph cannot be written: {error}. Check the disk."
                    ) from error
                raise
            finally:
                for leftover in scratch.parent.glob(f"{_SCRATCH}*"):
                    shutil.rmtree(leftover, ignore_errors=True)
            self._flush_seconds = time.monotonic() - began

    def _write(self, draft: Path) -> tuple[int, int]:
        with ExitStack() as snapshot:
            # With the writer held, the snapshot and the overlay's new layer begin at the same revision.
            with self._journal.writing:
                with self._journal.write() as db:
                    meta.put(db, "graph_writing", True)
                db = snapshot.enter_context(self._journal.read())
                revision = meta.get(db, "edge_revision", 0)
                with self._state:
                    self._overlay.begin_flush()
                    self._urgent, self._changed_at = False, None
            count = stage_graph(draft, edges.concepts_csv(db), edges.edges_csv(db))
        # An open snapshot would make the journal's log grow, and a purge wait.
        write_graph(draft, self._engine, count)
        return revision, count

    def _swap(self, draft: Path, revision: int, count: int) -> None:
        draft.chmod(0o600)
        flushed = {"revision": revision, "edges": count, "checksum": checksum(draft)}
        with self._reading:
            was_open = self._close_file()
            move_into_place(draft, self.path)
            self._flushed = flushed
            with self._state:
                self._overlay.end_flush()
                self._stale = {memory: since for memory, since in self._stale.items() if since > revision}
                if self.damaged:
                    self._overlay.drop_pools()
                self.damaged = False
            if was_open:
                self._file = GraphFile(self.path, self._engine)
        with self._journal.write() as db:
            meta.put(db, "graph", flushed)
            meta.drop(db, "graph_writing")
        for other in set(get_args(GraphEngine)) - {self._engine}:
            self.path.with_suffix(f".{other}").unlink(missing_ok=True)

    def differences(self) -> int:
        """How many edges differ between the journal and the graph, after a flush."""
        for _ in range(5):
            self.flush()
            with self._flushing, self._journal.read() as db:
                with self._journal.writing:
                    meta.get(db, "edge_revision")  # Takes the snapshot at a moment that `_urgent` describes.
                    comparable = not self._urgent
                if comparable:
                    return self._compare(db)
        raise UnavailableError("Erasures or prunes keep changing the graph. Verify it when they have ended.")

    def _compare(self, db: Connection) -> int:
        changed = edges.changed_since(db, self._flushed["revision"])

        def settled(rows: Iterable[tuple[int, int, float, int, int]]) -> set[tuple[float, ...]]:
            return {(a, b, round(base, 9), *rest) for a, b, base, *rest in rows if (a, b) not in changed}

        with self._reading:
            if self._flushed["revision"] and not self._is_intact():
                self._mark_damaged()
                return max(1, int(self._flushed["edges"]))
            held = settled(self._open().edges()) if self._flushed["edges"] else set()
        return len({edge[:2] for edge in held ^ settled(edges.in_graph(db))})

    def _close_file(self) -> bool:
        file, self._file = self._file, None
        if file:
            file.close()
        return file is not None

    def close(self) -> None:
        with self._flushing, self._reading:
            self._close_file()

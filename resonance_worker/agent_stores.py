"""One agent's folder, open: its lock, journal, graph and vector index."""

import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from sqlite3 import Connection
from typing import Any

from producer.contract.errors import MismatchError
from resonance_worker.indexes.chroma import VectorHome
from resonance_worker.indexes.graph import Graph
from resonance_worker.indexes.vectors import Vectors
from resonance_worker.journal import contributions, edges, events, memories, meta
from resonance_worker.journal.database import JOURNAL_FILE, Journal
from resonance_worker.journal.lock import FolderLock
from resonance_worker.journal.passages import Matrix
from resonance_worker.journal.points import Points
from resonance_worker.journal.tombstones import Tombstones
from resonance_worker.rules.parameters import Parameters
from resonance_worker.rules.strength import Curve
from resonance_worker.settings import GraphEngine


@dataclass(frozen=True)
class ChromaPlace:
    """With no parent, Chroma's folder is inside the agent's."""

    parent: Path | None = None
    collection: str = "resonance"


class AgentStores:
    def __init__(
        self,
        folder: Path | None,
        defaults: Parameters,
        *,
        engine: GraphEngine = "kuzu",
        chroma: ChromaPlace | None = None,
        wait: float = 0.0,
    ) -> None:
        """With no folder, these are the stores of an agent that does not exist: empty, and not on disk."""
        self.folder = folder.resolve() if folder else Path("/nonexistent")
        self.points = Points()
        """What recall has awarded. It is lost unless it is written to the journal before closing."""
        self.centres: dict[tuple[int, int, int, str], Matrix] = {}
        """Recall's mean vectors, by memory, its erasures and the passages sampled. They can be made again."""
        self.purging = threading.Lock()
        self._defaults = defaults
        self._changed = threading.Condition()
        self._changes = 0
        with ExitStack() as opened:
            self._lock = FolderLock(folder, wait=wait) if folder else None
            if self._lock:
                opened.callback(self._lock.release)
            self.journal = Journal(self.folder / JOURNAL_FILE if folder else None)
            opened.callback(self.journal.close)
            self._open_indexes(opened, engine, chroma)
            self._opened = opened.pop_all()

    def _open_indexes(self, opened: ExitStack, engine: GraphEngine, chroma: ChromaPlace | None) -> None:
        with self.journal.read() as db:
            self.overrides: dict[str, Any] = meta.get(db, "parameters", {})
            self.embedder: dict[str, Any] | None = meta.get(db, "embedder")
            self.parameters = self._defaults.overridden(self.overrides)
            settled = meta.get(db, "curve") == _curve_key(self.parameters) and not meta.get(db, "recount")
        self.graph = Graph(self.folder, self.journal, engine, self.parameters)
        opened.callback(self.graph.close)
        self.vectors = Vectors(self._vector_home(chroma), self.journal)
        opened.callback(self.vectors.close)
        if not settled:
            with self.journal.write() as db:
                self._follow(db, self.parameters)
                self.recount(db)

    def _vector_home(self, wanted: ChromaPlace | None) -> VectorHome:
        """Chroma stays where it was, unless another place is asked for or this folder has moved."""
        with self.journal.read() as db:
            owner, parent, collection = stored = meta.get(db, "chroma", [None, None, ChromaPlace.collection])
        ours = parent is not None and owner == str(self.folder)
        before = VectorHome.of(self.folder, Path(parent) if ours else None, collection)
        if wanted is None:
            return before
        home = VectorHome.of(self.folder, wanted.parent, wanted.collection)
        place = [str(self.folder), wanted.parent and str(wanted.parent), wanted.collection]
        if home != before:
            before.clear()
        if place != stored:
            with self.journal.write() as db:
                meta.put(db, "chroma", place)
        return home

    def configure(self, overrides: Mapping[str, Any]) -> None:
        """Replace the agent's own parameters."""
        parameters = self._defaults.overridden(overrides)
        own = parameters.model_dump(mode="json", include=set(overrides))
        with self.journal.write() as db:
            meta.put(db, "parameters", own)
            self._follow(db, parameters)

            def adopt() -> None:
                self.overrides, self.parameters = own, parameters
                self.graph.follow(parameters)

            self.journal.on_commit(adopt)

    def _follow(self, db: Connection, parameters: Parameters) -> None:
        if meta.get(db, "curve") != _curve_key(parameters):
            meta.put(db, "curve", _curve_key(parameters))
            if meta.get(db, "edge_revision", 0):
                edges.follow(db, Curve.of(parameters))
                self.graph.weakened(db, None)

    def recount(self, db: Connection) -> None:
        """Finish a re-extraction, even one that was cut short, by making the edges agree with the events."""
        if meta.get(db, "recount"):
            for memory in memories.page(db):
                edges.recount(db, memory.id, self.graph.curve)
            self.graph.weakened(db, None)
            meta.drop(db, "recount")

    def check_embedder(self, name: str, dimensions: int | None = None) -> None:
        """Vectors of two models cannot be compared."""
        held = self.embedder
        if held and (held["name"] != name or dimensions not in (None, held["dimensions"])):
            size = f" ({dimensions} dimensions)" if dimensions else ""
            raise MismatchError(
                f"{self.folder} holds vectors made by {held['name']} ({held['dimensions']} dimensions), "
                f"but the embedder is now {name}{size}. Go back to the first, or run "
                "`resonance rebuild --extract` (or open a ResonanceMemory with `rebuild=True`)."
            )

    def record_embedder(self, db: Connection, name: str, dimensions: int) -> None:
        record = {"name": name, "dimensions": dimensions}
        if record != self.embedder:
            meta.put(db, "embedder", record)
            self.journal.on_commit(lambda: setattr(self, "embedder", record))

    @property
    def degraded(self) -> str | None:
        damaged = [name for name, index in (("graph", self.graph), ("vector", self.vectors)) if index.damaged]
        return f"rebuilding the {' and '.join(damaged)} index from the journal" if damaged else None

    @property
    def intact(self) -> bool:
        return self._lock is not None and self._lock.intact

    def notify(self) -> None:
        """Events have been stored or erased."""
        with self._changed:
            self._changes += 1
            self._changed.notify_all()

    def wait_for_events(
        self,
        user: str,
        ids: Sequence[str],
        timeout: float,
        *,
        erased_since: int | None = None,
        shared: Sequence[str] = (),
        version: int | None = None,
    ) -> list[str]:
        """Returns those that neither the user's memory nor one of the `shared` has.

        An erasure at or after `erased_since` ends the wait for its event. One that was submitted before
        `version` is still to be replaced, and does not count.
        """
        deadline, missing = time.monotonic() + timeout, list(ids)
        while True:
            seen = self._changes
            with self.journal.read() as db:
                missing = _missing(db, [user, *shared], missing, erased_since, version)
            if not missing:
                return missing
            with self._changed:
                remaining = deadline - time.monotonic()
                if remaining <= 0 or not (self._changes != seen or self._changed.wait(remaining)):
                    return missing

    def close(self) -> None:
        """Nothing needs flushing first: the indexes catch up from the journal when next opened."""
        self.centres.clear()
        self._opened.close()


def _missing(
    db: Connection, users: list[str], ids: list[str], erased_since: int | None, version: int | None
) -> list[str]:
    stored: set[str] = set()
    for memory in filter(None, (memories.find(db, user) for user in users)):
        held = [(key, event.submitted) for key, event in events.held(db, memory.id, ids).items()]
        held += contributions.submitted_as(db, memory.id, ids).items()
        stored.update(key for key, submitted in held if version is None or submitted >= version)
    missing = [one for one in ids if one not in stored]
    if erased_since is None:
        return missing
    tombstones = Tombstones(db, users[0])
    missing = [one for one in missing if not tombstones.has("event", one, erased_since)]
    return [one for one in missing if not tombstones.has("moved", one, erased_since)]


def _curve_key(parameters: Parameters) -> list[Any]:
    return [parameters.growth, parameters.max_strength, parameters.decay_rate, parameters.prune_below]

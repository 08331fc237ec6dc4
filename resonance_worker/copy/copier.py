"""A store's work on its copy: which agents to send and when, and how far behind it is."""

import logging
import sqlite3
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress

from redis import RedisError

from producer.contract.errors import MismatchError, ResonanceError, UnavailableError
from resonance_worker.agent_stores import AgentStores
from resonance_worker.copy.claim import BEAT_SECONDS, Claim
from resonance_worker.copy.destination import Destination
from resonance_worker.copy.lineages import AGENTS, Lineages
from resonance_worker.copy.litestream import Litestream, find_litestream
from resonance_worker.copy.stream import Stream
from resonance_worker.engine.folders import NAME_FILE, folder_name
from resonance_worker.jobs.kept import KeptJobs
from resonance_worker.jobs.shards import CopyState
from resonance_worker.journal.database import JOURNAL_FILE
from resonance_worker.logs import describe_safely
from resonance_worker.settings import Settings

logger = logging.getLogger(__name__)

ERASING = frozenset({"forget", "merge", "purge", "expire", "notes/delete", "notes/cleanup"})
"""The operations that answer only once the copy has their effect, so that no restore can undo them."""

ROUND_SECONDS = 1.0
SCAN_SECONDS = 10.0
RETRY_SECONDS = 3.0
CONFIRM_SECONDS = 600.0
_AT_ONCE = 4


class Copier:
    """Agents are known here by the names of their folders."""

    def __init__(self, settings: Settings) -> None:
        self.kept: KeptJobs | None = None
        self._root = settings.agents_dir
        self._destination = Destination(settings)
        self._claim = Claim(settings, self._destination)
        self._litestream = Litestream(find_litestream(settings.cache_dir))
        self._streams: dict[str, Stream] = {}
        self._watched: set[str] = set()
        self._sending: dict[str, Future[None]] = {}
        self._next_at: dict[str, float] = {}
        self._failures: dict[str, str] = {}
        self._outage: str | None = None
        self._is_listed = False
        self._lock = threading.Lock()
        self._pool = ThreadPoolExecutor(_AT_ONCE, "resonance-copy")

    def begin(self) -> None:
        """Refuse a copy that is another folder's. One that has been ours may be out of reach for now."""
        if not self._claim.was_made:
            self._claim.renew()
        self.beat()
        self.scan()

    def open(self, agent: str, opening: Callable[[], AgentStores]) -> AgentStores:
        return self._stream(folder_name(agent)).log.open(opening)

    def close(self, agent: str, stores: AgentStores) -> None:
        self._stream(folder_name(agent)).log.close(stores)
        self._watched.add(folder_name(agent))

    def confirm(self, agent: str) -> None:
        """Return once the copy has the agent as it is now."""
        name = folder_name(agent)
        try:
            if (self._root / name / JOURNAL_FILE).exists() and not self._send(name, patience=CONFIRM_SECONDS):
                raise UnavailableError("Its journal is being purged or replaced.")
        except (UnavailableError, MismatchError, OSError) as error:
            raise UnavailableError(
                f"It is erased here, but not yet in the copy. Call again. {describe_safely(error)}"
            ) from None

    @property
    def state(self) -> CopyState:
        now = time.monotonic()
        oldest = min((stream.behind_since or now for stream in list(self._streams.values())), default=now)
        problem = self._outage or next(iter(self._failures.copy().values()), None)
        return CopyState(round(max(0.0, now - oldest), 1), problem)

    def hold_claim(self, stopping: threading.Event) -> None:
        """Raises when the copy is no longer this folder's, which stops the store."""
        while not stopping.wait(BEAT_SECONDS):
            self.beat()

    def beat(self) -> None:
        try:
            if self._claim.renew() or not self._is_listed:
                self._compare()
            self._claim.beat()
        except UnavailableError as error:
            if self._outage is None:
                logger.warning("%s Redis keeps the events meanwhile.", error)
            self._outage = str(error)
        else:
            if self._outage:
                logger.info("The copy can be used again.")
            self._outage = None

    def _compare(self) -> None:
        """The copy may hold agents that have been deleted, and lack what our positions say it has."""
        self._is_listed = False
        for name in {*self._destination.children(AGENTS), *list(self._streams)}:
            self._stream(name).is_verified = False
            self._watched.add(name)
        self._is_listed = True

    def run(self, stopping: threading.Event) -> None:
        scanned = time.monotonic()
        while not stopping.wait(ROUND_SECONDS):
            self._claim.check_folder()
            if time.monotonic() - scanned > SCAN_SECONDS:
                self.scan()
                scanned = time.monotonic()
            self.start_round()

    def scan(self) -> None:
        """Commands add, replace and delete agents behind the store's back."""
        present = {file.parent.name for file in self._root.glob(f"*/{NAME_FILE}")}
        self._watched.update(
            name for name in {*present, *list(self._streams)} if self._stream(name).is_behind()
        )

    def start_round(self, *, hurry: bool = False) -> list[Future[None]]:
        """Begin to send every agent that is due. Returns all that are under way."""
        self._sending = {name: work for name, work in self._sending.items() if not work.done()}
        keeping: set[str] = set()
        with suppress(RedisError):
            keeping = self.kept.folders() if self.kept else set()
        opened = {name for name, stream in list(self._streams.items()) if stream.log.is_open}
        for name in (self._watched | keeping | opened) - self._sending.keys():
            self._watched.discard(name)
            if self._stream(name).is_behind() or name in keeping:
                self._watched.add(name)
                if hurry or time.monotonic() >= self._next_at.get(name, 0):
                    self._sending[name] = self._pool.submit(self._send_in_turn, name)
        return list(self._sending.values())

    def finish(self, seconds: float) -> None:
        """Send what is left, for about `seconds`. Redis still has the events that there is no time for."""
        deadline = time.monotonic() + seconds
        for _ in range(2):  # What is under way may have begun before the last write.
            wait(self.start_round(hurry=True), max(0, deadline - time.monotonic()))
        self.abandon()
        if not self._outage:
            with suppress(UnavailableError, MismatchError):
                self._claim.leave()

    def abandon(self) -> None:
        self._pool.shutdown(wait=False, cancel_futures=True)
        self._litestream.stop()

    def _send_in_turn(self, name: str) -> None:
        stream, began = self._stream(name), time.monotonic()
        try:
            self._next_at[name] = began + stream.pause
            if self._outage:
                stream.tidy()
            else:
                self._send(name)
        except Exception as error:
            failure = f"{name} is not being copied. {describe_safely(error)}"
            if name not in self._failures:
                logger.warning("%s", failure)
            self._failures[name] = failure
            self._next_at[name] = time.monotonic() + RETRY_SECONDS
            with suppress(ResonanceError, OSError, sqlite3.Error):
                stream.tidy()

    def _send(self, name: str, patience: float = 0) -> bool:
        # A job is kept only after its commit, so those that are kept now are in whatever is sent next.
        jobs: list[str] | None = None
        with suppress(RedisError):
            jobs = self.kept.ids(name) if self.kept else None
        if not self._stream(name).send(wait=patience):
            return False
        self._failures.pop(name, None)
        if self.kept and jobs is not None:
            with suppress(RedisError):
                self.kept.release(name, jobs)
        return True

    def _stream(self, name: str) -> Stream:
        with self._lock:
            if name not in self._streams:
                lineages = Lineages(self._destination, name)
                self._streams[name] = Stream(self._root / name, lineages, self._claim, self._litestream)
            return self._streams[name]

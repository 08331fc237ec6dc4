"""An in-process memory's folder, shared by everything in the process that opens it."""

import atexit
import logging
import os
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from producer.contract import times
from producer.contract.errors import FolderLockedError, InvalidInputError, ResonanceError
from resonance_worker.agent_stores import AgentStores
from resonance_worker.engine import upkeep
from resonance_worker.engine.forget import purge
from resonance_worker.engine.tick import tidy
from resonance_worker.engine.upkeep import UpkeepThread
from resonance_worker.journal.files import make_private_folder

logger = logging.getLogger(__name__)

_TIDY_SECONDS = 3600.0
_CLOSE_SECONDS = 60.0
# The process has one of each, because the folder's lock belongs to the process.
_open_folders: dict[tuple[int, Path], "_Shared"] = {}
_registry_locks: dict[tuple[int, int], "threading.RLock"] = {}
_LOCKS_PER_PROCESS = 256


def _registry_lock(key: tuple[int, Path]) -> "threading.RLock":
    """Closing one folder should not hold up others, and a forked child may inherit a held lock."""
    process, path = key
    return _registry_locks.setdefault((process, hash(path) % _LOCKS_PER_PROCESS), threading.RLock())


class _Shared:
    def __init__(self, key: tuple[int, Path], stores: AgentStores) -> None:
        self.key = key
        self.stores = stores
        self._registry = _registry_lock(key)
        self.handles: set[object] = set()
        self.abandoned: deque[object] = deque()
        self._tidied_at = time.monotonic()
        self._upkeep = UpkeepThread(self._round)
        self._upkeep.start()
        atexit.register(self.close)

    def _round(self) -> bool:
        # Whoever holds the registry may be waiting for this thread to end.
        if self.abandoned and self._registry.acquire(blocking=False):
            try:
                while self.abandoned:
                    self.release(self.abandoned.pop())
            finally:
                self._registry.release()
        if not self.handles or not self.stores.intact:
            return False
        # At every round, so that a jump of the clock is seen to end or to last.
        present = times.surely_past()
        if time.monotonic() - self._tidied_at > _TIDY_SECONDS:
            self._tidied_at = time.monotonic()
            tidy(self.stores, now=present)
            purge(self.stores, seconds=0)
        return upkeep.step(self.stores)

    def release(self, handle: object) -> None:
        with self._registry:
            if handle in self.handles:
                self.handles.remove(handle)
                if not self.handles:
                    self.close()

    def close(self) -> None:
        if self.key[0] != os.getpid():
            return
        with self._registry:
            if _open_folders.get(self.key) is not self:
                return
            del _open_folders[self.key]
            self.handles.clear()
            atexit.unregister(self.close)
            self._upkeep.stop()
            self._finish()

    def _finish(self) -> None:
        try:
            if self.stores.intact:
                try:
                    # A script may never stay open for as long as the hourly round needs.
                    if self.stores.parameters.retention_days:
                        tidy(self.stores, now=times.surely_past())
                finally:
                    purge(self.stores, seconds=_CLOSE_SECONDS)
                upkeep.flush(self.stores, _CLOSE_SECONDS)
        except Exception as error:
            logger.warning("The indexes will catch up when next opened: %s", upkeep.describe(error))
        finally:
            self.stores.close()


class Folder:
    """One hold on a folder. It stands where a store's agents would, and every agent's name leads to it."""

    def __init__(self, path: Path, opener: Callable[[Path], AgentStores]) -> None:
        """`opener` is called only if the folder is not open in this process yet."""
        self._token = object()
        key = os.getpid(), path.expanduser().resolve()
        with _registry_lock(key):
            self._shared = _share(key, opener)
            self._shared.handles.add(self._token)

    @property
    def stores(self) -> AgentStores:
        shared = self._shared
        if shared.key[0] != os.getpid():
            raise FolderLockedError(
                f"{shared.key[1]} was opened in process {shared.key[0]}, before a fork. "
                "Processes can share a memory with `resonance up` and Producer."
            )
        if self._token not in shared.handles:
            raise ResonanceError("This memory is closed. Open it again.")
        return shared.stores

    @contextmanager
    def open(self, name: str, create: bool = False, wait: float = 0.0) -> Iterator[AgentStores]:
        yield self.stores

    def names(self) -> list[str]:
        return ["default"]

    def close(self) -> None:
        if self._shared.key[0] == os.getpid():
            self._shared.release(self._token)

    def abandon(self) -> None:
        """For the garbage collector, which may run under any lock: the upkeep thread does the closing."""
        self._shared.abandoned.append(self._token)


def _share(key: tuple[int, Path], opener: Callable[[Path], AgentStores]) -> _Shared:
    _, path = key
    if (shared := _open_folders.get(key)) and not shared.stores.intact:
        shared.close()
    if key not in _open_folders:
        try:
            make_private_folder(path)
            _open_folders[key] = _Shared(key, opener(path))
        except OSError as error:
            raise InvalidInputError(
                f"{path} cannot hold a memory: {error.strerror}. Name a folder."
            ) from error
    return _open_folders[key]

"""A store's agents: opened on demand, kept up in the background, closed when idle."""

import logging
import math
import shutil
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import Protocol

from producer.contract.errors import FolderLockedError, UnavailableError
from resonance_worker.agent_stores import AgentStores
from resonance_worker.engine import upkeep
from resonance_worker.engine.folders import COPY_FOLDER, agent_folders, folder_name, make_agent_folder
from resonance_worker.engine.upkeep import UpkeepThread
from resonance_worker.journal.database import JOURNAL_FILE
from resonance_worker.journal.lock import is_wanted
from resonance_worker.settings import Settings

__all__ = ["Agents", "agent_folders", "folder_name"]

logger = logging.getLogger(__name__)

_RETRY_SECONDS = 5.0


@dataclass
class _Slot:
    """`users` is guarded by the registry's lock, and the opening and closing of `stores` by `lock`."""

    name: str
    stores: AgentStores | None = None
    users: int = 0
    used_at: float = -math.inf
    retry_at: float = 0.0
    lock: threading.Lock = field(default_factory=threading.Lock)


class Opener(Protocol):
    """Opens and closes agents for a store that copies their journals."""

    def open(self, agent: str, opening: Callable[[], AgentStores]) -> AgentStores: ...

    def close(self, agent: str, stores: AgentStores) -> None: ...

    def confirm(self, agent: str) -> None: ...


class _WithoutCopy:
    def open(self, agent: str, opening: Callable[[], AgentStores]) -> AgentStores:
        stores = opening()
        # An earlier copy's files hold text that no purge would reach, and the log that they follow will go.
        shutil.rmtree(stores.folder / COPY_FOLDER, ignore_errors=True)
        return stores

    def close(self, agent: str, stores: AgentStores) -> None:
        stores.close()

    def confirm(self, agent: str) -> None:
        pass


class Agents:
    def __init__(self, settings: Settings, root: Path | None = None, opener: Opener | None = None) -> None:
        self._opener = opener or _WithoutCopy()
        self._settings = settings
        self._defaults = settings.parameters
        self._root = root or settings.agents_dir
        self._slots: dict[str, _Slot] = {}
        self._lock = threading.Lock()
        self._upkeep = UpkeepThread(self._round)
        self._closed = False

    @cached_property
    def _empty(self) -> AgentStores:
        return AgentStores(None, self._defaults)

    def names(self) -> list[str]:
        return list(agent_folders(self._root))

    def confirm_copy(self, name: str) -> None:
        """Return once the copy, if there is one, has the agent as it is now."""
        self._opener.confirm(name)

    @contextmanager
    def open(
        self, name: str, create: bool = False, wait: float = 0.0, *, sweep: bool = False
    ) -> Iterator[AgentStores]:
        """Without `create`, an agent that has no folder reads as empty.

        A `sweep` over all agents does not count as use, or it would push the busy ones out.
        """
        folder = self._root / folder_name(name)
        if not create and name not in self._slots and not (folder / JOURNAL_FILE).exists():
            yield self._empty
            return
        with self._held(name) as slot:
            if not sweep:
                slot.used_at = time.monotonic()
            yield self._opened(slot, folder, wait)
        # Writers make room at once. Readers leave it to upkeep, unless that falls far behind.
        self._make_room(self._settings.max_open_agents * (1 if create else 2))

    @contextmanager
    def _held(self, name: str) -> Iterator[_Slot]:
        with self._lock:
            slot = self._slots.get(name) or self._slots.setdefault(name, _Slot(name))
            slot.users += 1
        try:
            yield slot
        finally:
            with self._lock:
                slot.users -= 1
                if not slot.users and slot.stores is None:
                    del self._slots[name]

    def _opened(self, slot: _Slot, folder: Path, wait: float) -> AgentStores:
        with slot.lock:
            if self._closed:
                raise UnavailableError("The store is shutting down.")
            if not wait and is_wanted(folder):
                raise FolderLockedError(f"A command is working on {folder}. Try again when it ends.")
            if slot.stores is None:
                try:
                    make_agent_folder(self._root, slot.name)
                    engine = self._settings.graph_engine
                    opening = partial(AgentStores, folder, self._defaults, engine=engine, wait=wait)
                    slot.stores = self._opener.open(slot.name, opening)
                except OSError as error:
                    raise UnavailableError(f"{folder} cannot be opened: {error.strerror}.") from error
            return slot.stores

    def start(self) -> None:
        self._upkeep.start()

    def _round(self) -> bool:
        more = False
        for name in list(self._slots):
            with self._held(name) as slot:
                more |= not self._closed and self._keep_up(slot)
        self._make_room(self._settings.max_open_agents)
        return more

    def _keep_up(self, slot: _Slot) -> bool:
        stores = slot.stores
        if stores is None:
            return False
        if is_wanted(stores.folder) or not stores.intact:
            self._close(slot)
        elif time.monotonic() - slot.used_at <= self._settings.idle_seconds:
            return bool(self._attempt(slot, upkeep.step))
        elif self._attempt(slot, lambda idle: upkeep.flush(idle, 1.0)) is False:
            return True
        else:
            self._close(slot)
        return False

    def _attempt(self, slot: _Slot, work: Callable[[AgentStores], bool | None]) -> bool | None:
        """Upkeep that fails loses nothing, because the journal has it all. It is tried again later."""
        if slot.stores is None or time.monotonic() < slot.retry_at or not slot.stores.intact:
            return None
        try:
            return work(slot.stores)
        except Exception as error:
            logger.error("Upkeep of %s failed with %s", slot.stores.folder, upkeep.describe(error))
            slot.retry_at = time.monotonic() + _RETRY_SECONDS
            return None

    def _make_room(self, limit: int) -> None:
        if len(self._slots) <= limit:
            return
        with self._lock:
            unused = [slot for slot in self._slots.values() if not slot.users and slot.stores]
            # Closing an agent in the middle of a rebuild would start that again from nothing.
            unused.sort(key=lambda slot: (bool(slot.stores and slot.stores.vectors.urgent), slot.used_at))
            surplus = unused[: max(0, len(self._slots) - limit)]
        for name in [slot.name for slot in surplus]:
            with self._held(name) as slot:
                self._attempt(slot, upkeep.make_way)
                self._close(slot)

    def _close(self, slot: _Slot) -> None:
        """By the slot's only user. With another, it stays open."""
        self._attempt(slot, lambda stores: stores.points.flush(stores.journal))
        with slot.lock:
            with self._lock:
                if slot.users > 1 or slot.stores is None:
                    return
                stores, slot.stores = slot.stores, None
            self._opener.close(slot.name, stores)

    def close(self, seconds: float = 2.0) -> None:
        """Flush for about `seconds`, then let go of every folder."""
        self._closed = True
        deadline = time.monotonic() + seconds
        self._upkeep.stop()
        for name in list(self._slots):
            with self._held(name) as slot:
                if (left := deadline - time.monotonic()) > 0:
                    self._attempt(slot, lambda stores: upkeep.flush(stores, left))
                self._close(slot)
        if empty := self.__dict__.pop("_empty", None):
            empty.close()

"""A journal's write-ahead log, kept whole until Litestream has read it.

SQLite starts the log afresh after a checkpoint, and deletes it when the last connection closes. Litestream
would then have to send the whole journal again, and it does not always notice.
"""

import sqlite3
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from producer.contract.errors import FolderLockedError, UnavailableError
from resonance_worker.agent_stores import AgentStores
from resonance_worker.journal.database import JOURNAL_FILE, check_format
from resonance_worker.journal.lock import FolderLock

_WRITER_SECONDS = 1.0
_READER_SECONDS = 0.2
_SALT = slice(16, 24)


class Stamp(NamedTuple):
    """It changes with every write. `salt` changes only when the log starts afresh, as after a purge."""

    salt: str = ""
    size: int = 0
    written: int = 0


class JournalLog:
    def __init__(self, folder: Path) -> None:
        self.journal = folder / JOURNAL_FILE
        self.purging = threading.Lock()
        """The agent's own while it is open. A purge empties the log, and Litestream would be in its way."""
        self._stores: AgentStores | None = None
        self._keeper: sqlite3.Connection | None = None
        self._is_read = False
        self._lock = threading.Lock()

    @property
    def is_open(self) -> bool:
        return self._stores is not None

    def stamp(self) -> Stamp:
        log = Path(f"{self.journal}-wal")
        with suppress(FileNotFoundError), log.open("rb", buffering=0) as file:
            status = log.stat()
            return Stamp(file.read(_SALT.stop)[_SALT].hex(), status.st_size, status.st_mtime_ns)
        return Stamp()

    def open(self, opening: Callable[[], AgentStores]) -> AgentStores:
        with self._lock:
            stores = opening()
            stores.purging = self.purging
            with suppress(UnavailableError), stores.journal.write() as db:
                db.execute("PRAGMA wal_autocheckpoint = 0")
            self._stores = stores
            self._follow()
            return stores

    def close(self, stores: AgentStores) -> None:
        with self._lock:
            self._stores = None
            try:
                stores.close()
            finally:
                # A purge opens the file itself, and closing that drops the keeper's locks too.
                self._let_go()
                self._follow()

    @contextmanager
    def being_read(self) -> Iterator[None]:
        """Litestream's connection must not be the last to close either."""
        try:
            with self._lock:
                self._is_read = True
                self._follow()
                self._check_format()
            yield
        finally:
            with self._lock:
                self._is_read = False
                self._follow()

    @contextmanager
    def without_writes(self) -> Iterator[bool]:
        """False if they cannot be held back just now."""
        with self._lock, ExitStack() as held:
            yield self._hold_writes(held)

    def empty(self) -> None:
        """For a log that Litestream cannot go on from anyway."""
        with suppress(sqlite3.Error), closing(sqlite3.connect(self.journal, timeout=_READER_SECONDS)) as db:
            db.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def _check_format(self) -> None:
        """Litestream adds tables, and a journal that a crash left empty would then seem another program's."""
        with suppress(sqlite3.Error):
            if self._keeper and check_format(self._keeper, self.journal):
                return
        raise UnavailableError("Its journal is empty, or cannot be read.")

    def _hold_writes(self, held: ExitStack) -> bool:
        if self._stores is None:
            with suppress(FolderLockedError):
                held.callback(FolderLock(self.journal.parent).release)
                return True
        elif self._stores.journal.writing.acquire(timeout=_WRITER_SECONDS):
            held.callback(self._stores.journal.writing.release)
            return True
        return False

    def _follow(self) -> None:
        """The keeper is a connection that may only read, and so leaves the log alone when it closes last."""
        if not (self._stores or self._is_read):
            self._let_go()
        elif self._keeper is None:
            with suppress(sqlite3.Error):  # `_check_format` reports it.
                uri = f"{self.journal.as_uri()}?mode=ro"
                self._keeper = sqlite3.connect(uri, uri=True, check_same_thread=False)
                self._keeper.execute("PRAGMA user_version").fetchall()

    def _let_go(self) -> None:
        if self._keeper:
            self._keeper.close()
            self._keeper = None

"""An agent's SQLite file: its format, its one writer and its readers."""

import sqlite3
import threading
import time
import uuid
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path

from producer.contract.errors import MismatchError, UnavailableError
from resonance_worker.journal import leftovers, meta, migrations

JOURNAL_FILE = "journal.sqlite"
OLDEST_SQLITE = (3, 37)
"""Before it, `group_concat` garbles blobs."""
_IDLE_READERS = 4
_BUSY_SECONDS = 30
_TRUNCATE_MILLISECONDS = 400
_PAGES_A_STEP = 2000
_WRITERS_TURN = 0.01
"""Seconds between the steps of a long job. The writer's lock would otherwise go straight back to that job."""
_ZEROING = "zeroes_deleted"
_DAMAGE = ("SQLITE_CORRUPT", "SQLITE_NOTADB")
_OUTAGES = (
    "SQLITE_FULL",
    "SQLITE_IOERR",
    "SQLITE_BUSY",
    "SQLITE_CANTOPEN",
    "SQLITE_READONLY",
    "SQLITE_NOMEM",
)


class Journal:
    """Opening one brings it to the latest format.

    With no path, the journal lives in memory and stands for an agent that does not exist.
    """

    def __init__(self, path: Path | None) -> None:
        check_sqlite()
        self._uri = path.absolute().as_uri() if path else f"file:/{uuid.uuid4().hex}?vfs=memdb"
        self._path = path
        self._pages: leftovers.Pages | None = None
        self._readers: deque[sqlite3.Connection] = deque()
        self._on_commit: list[Callable[[], None]] = []
        self.writing = threading.RLock()
        with _outages():
            if path and not path.exists():
                path.touch(mode=0o600)
            self._writer = self._connect()
            try:
                self._prepare(path)
            except BaseException:
                self._writer.close()
                raise

    def _connect(self) -> sqlite3.Connection:
        return sqlite3.connect(
            self._uri, uri=True, isolation_level=None, check_same_thread=False, timeout=_BUSY_SECONDS
        )

    def _prepare(self, path: Path | None) -> None:
        held_format = check_format(self._writer, path)
        self._writer.executescript(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA cache_size = -16384;"
            "PRAGMA wal_autocheckpoint = 4096; PRAGMA journal_size_limit = 33554432;"
            "PRAGMA fullfsync = ON; PRAGMA secure_delete = ON;"
        )
        try:
            with _outages():
                migrations.migrate(self._writer, held_format)
                if not held_format and check_format(self._writer, path):
                    meta.put(self._writer, _ZEROING, True)
        except sqlite3.Error as error:
            raise MismatchError(
                f"{path} could not be upgraded from journal format {check_format(self._writer, path)} "
                f"({error}). Nothing in it is lost. Please report this."
            ) from error

    @contextmanager
    def read(self) -> Iterator[sqlite3.Connection]:
        """A snapshot, taken at its first query. It never waits for the writer."""
        with _outages():
            try:
                db = self._readers.pop()
            except IndexError:
                db = self._connect()
                db.execute("PRAGMA query_only = ON")
            db.execute("BEGIN")
            try:
                yield db
            finally:
                db.rollback()
                if len(self._readers) < _IDLE_READERS:
                    self._readers.append(db)
                else:
                    db.close()

    @contextmanager
    def write(self) -> Iterator[sqlite3.Connection]:
        """One transaction, on disk when the block ends. A nested block joins the outer one."""
        with self.writing, _outages():
            if self._writer.in_transaction:
                yield self._writer
                return
            self._on_commit = []
            committing = False
            try:
                self._writer.execute("BEGIN IMMEDIATE")
                yield self._writer
                committing = True
                self._writer.execute("COMMIT")
            except BaseException as error:
                # Ctrl-C during the wait for the disk is raised once the commit has succeeded.
                if not committing or self._writer.in_transaction or isinstance(error, sqlite3.Error):
                    self._on_commit = []
                    self._writer.rollback()
                raise
            finally:
                for callback in self._on_commit:
                    callback()

    def on_commit(self, callback: Callable[[], None]) -> None:
        """Inside `write`: run `callback` if the transaction commits, before the next one begins."""
        self._on_commit.append(callback)

    def is_sound(self) -> bool:
        with self.read() as db:
            try:
                return bool(db.execute("PRAGMA quick_check(1)").fetchone()[0] == "ok")
            except sqlite3.DatabaseError:
                return False

    def wipe_deleted(self) -> None:
        """Leave no bytes of deleted rows in the file or its log. Writes go on between its short steps."""
        with self.read() as db:
            size, pages, has_maps = db.execute(
                "SELECT * FROM pragma_page_size, pragma_page_count, pragma_auto_vacuum"
            ).fetchone()
            is_zeroing = meta.get(db, _ZEROING)
        if not (self._path and is_zeroing) or has_maps or pages >= leftovers.MOST_PAGES:
            self._rewrite()
            return
        self._pages = self._pages or leftovers.Pages(self._path, size)
        self._with_empty_log(lambda: None)
        numbers = list(self._pages.with_leftovers())
        for start in range(0, len(numbers), _PAGES_A_STEP):
            self._with_empty_log(partial(self._pages.clear, numbers[start : start + _PAGES_A_STEP]))
            time.sleep(_WRITERS_TURN)

    def _rewrite(self) -> None:
        with self.writing, _outages():
            self._writer.execute("VACUUM")
            meta.put(self._writer, _ZEROING, True)
        self._with_empty_log(lambda: None)

    def _with_empty_log(self, work: Callable[[], None]) -> None:
        """No process writes to the file while `work` runs, and afterwards no page comes from the cache."""
        deadline = time.monotonic() + _BUSY_SECONDS
        while time.monotonic() < deadline:
            if self._truncate_log() and self._ran_with_empty_log(work):
                return
            time.sleep(0.1)
        raise UnavailableError("A long read is holding the journal's log. Try again when it ends.")

    def _ran_with_empty_log(self, work: Callable[[], None]) -> bool:
        with self.writing:
            self._truncate_log()  # Of what was written while the lock was free.
            with self.write():
                if self._log_size():
                    return False
                work()
            self._writer.execute("PRAGMA shrink_memory")
            return True

    def _log_size(self) -> int:
        return Path(f"{self._path}-wal").stat().st_size if self._path else 0

    def _truncate_log(self) -> bool:
        """Writes stand still while this waits for readers, so it gives up soon."""
        with self.writing, _outages():
            self._writer.execute(f"PRAGMA busy_timeout = {_TRUNCATE_MILLISECONDS}")
            try:
                return not self._writer.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]
            finally:
                self._writer.execute(f"PRAGMA busy_timeout = {1000 * _BUSY_SECONDS}")

    def close(self) -> None:
        with self.writing:
            while self._readers:
                self._readers.pop().close()
            self._writer.close()
            if self._pages:
                self._pages.close()


def check_sqlite() -> None:
    if sqlite3.sqlite_version_info < OLDEST_SQLITE:
        raise MismatchError(
            f"SQLite must be {'.'.join(map(str, OLDEST_SQLITE))} or newer, and this Python has "
            f"{sqlite3.sqlite_version}. Use a newer build of Python."
        )


def check_format(db: sqlite3.Connection, path: Path | None) -> int:
    """The journal's format version, or 0 for an empty file."""
    try:
        application, version, tables = db.execute(
            "SELECT *, (SELECT count(*) FROM sqlite_master) FROM pragma_application_id, pragma_user_version"
        ).fetchone()
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorname.startswith(_OUTAGES):
            raise
        raise MismatchError(f"{path} is damaged or is no journal. Use `resonance restore`.") from error
    if tables and application != migrations.APPLICATION_ID:
        raise MismatchError(f"{path} belongs to another program. Choose another folder.")
    if version > (latest := migrations.latest_format()):
        raise MismatchError(
            f"{path} has journal format {version}, and this release reads up to format {latest}. "
            "Upgrade Resonance."
        )
    return int(version)


def copy_journal(source: Path, destination: Path) -> None:
    """A consistent copy, without deleted bytes, even while another process writes to `source`."""
    with _outages(), closing(sqlite3.connect(f"{source.absolute().as_uri()}?mode=ro", uri=True)) as db:
        check_format(db, source)
        destination.unlink(missing_ok=True)
        destination.touch(mode=0o600)
        db.execute("VACUUM INTO ?", (str(destination),))


@contextmanager
def _outages() -> Iterator[None]:
    """A full disk or a damaged file is nobody's bad input: callers keep the work and try again."""
    try:
        yield
    except sqlite3.DatabaseError as error:
        kind = getattr(error, "sqlite_errorname", "")
        if kind.startswith(_DAMAGE):
            raise MismatchError("The journal's file is damaged. Use `resonance restore`.") from error
        if not kind.startswith(_OUTAGES):
            raise
        raise UnavailableError(
            f"The journal cannot be used ({error}). Check the disk's free space."
        ) from error

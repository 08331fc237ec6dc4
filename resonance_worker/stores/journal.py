"""An agent's SQLite file: its format, its one writer and its readers."""

import sqlite3
import threading
import uuid
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from producer.errors import MismatchError, UnavailableError

JOURNAL_FILE = "journal.sqlite"
FORMAT = 1
_APPLICATION_ID = int.from_bytes(b"RSNC")
_IDLE_READERS = 4
_OUTAGES = (
    "SQLITE_FULL",
    "SQLITE_IOERR",
    "SQLITE_BUSY",
    "SQLITE_CANTOPEN",
    "SQLITE_READONLY",
    "SQLITE_NOMEM",
)


class Journal:
    """With no path, the journal lives in memory and stands for an agent that does not exist."""

    def __init__(self, path: Path | None) -> None:
        self._uri = path.absolute().as_uri() if path else f"file:/{uuid.uuid4().hex}?vfs=memdb"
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
        return sqlite3.connect(self._uri, uri=True, isolation_level=None, check_same_thread=False, timeout=30)

    def _prepare(self, path: Path | None) -> None:
        is_new = check_format(self._writer, path) == 0
        self._writer.executescript(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA cache_size = -16384;"
            "PRAGMA wal_autocheckpoint = 4096; PRAGMA journal_size_limit = 33554432;"
        )
        if is_new:
            tables = ";\n".join(
                file.read_text("utf-8") for file in sorted(Path(__file__).parent.glob("*.sql"))
            )
            self._writer.executescript(
                f"BEGIN; {tables};\nINSERT INTO meta VALUES ('salt', json_quote(hex(randomblob(16))));"
                f"PRAGMA application_id = {_APPLICATION_ID}; PRAGMA user_version = {FORMAT}; COMMIT;"
            )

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
            self._writer.execute("BEGIN IMMEDIATE")
            try:
                yield self._writer
                self._writer.execute("COMMIT")
            except BaseException:
                self._writer.rollback()
                raise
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

    def compact(self) -> None:
        """Rewrite the file, so that neither it nor its log keeps the bytes of deleted rows."""
        with self.writing, _outages():
            self._writer.execute("VACUUM")
            if self._writer.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
                raise UnavailableError("A long read is holding the journal's log. Try again when it ends.")

    def close(self) -> None:
        with self.writing:
            while self._readers:
                self._readers.pop().close()
            self._writer.close()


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
    if tables and application != _APPLICATION_ID:
        raise MismatchError(f"{path} belongs to another program. Choose another folder.")
    if version > FORMAT:
        raise MismatchError(
            f"{path} has journal format {version}, and this release reads up to format {FORMAT}. "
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
    """A full or failing disk is nobody's bad input: callers keep the work and try again."""
    try:
        yield
    except sqlite3.OperationalError as error:
        if not getattr(error, "sqlite_errorname", "").startswith(_OUTAGES):
            raise
        raise UnavailableError(
            f"The journal cannot be used ({error}). Check the disk's free space."
        ) from error

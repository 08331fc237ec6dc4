"""One agent's journal on its way to the copy."""

import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from pydantic import BaseModel, ValidationError

from producer.contract.errors import UnavailableError
from resonance_worker.copy.claim import Claim
from resonance_worker.copy.journal_log import JournalLog, Stamp
from resonance_worker.copy.lineages import Lineages
from resonance_worker.copy.litestream import LOCAL_FILES, Litestream, file_number
from resonance_worker.engine.folders import COPY_FOLDER, NAME_FILE, copy_lock

DOUBT_SECONDS = 10.0
"""How long a journal must be gone before the copy follows. The whole shard may be going, folder by folder."""

# A lineage ends when its changes would make a restore slow, or far outweigh the journal.
MOST_FILES = 1000
_MOST_JOURNALS = 4
_ATTEMPTS = 3
_SMALL_BYTES = 16 << 20

# Writes wait for a checkpoint, so a busy journal's log is left to grow further than a quiet one's.
QUIET_LOG_BYTES = 4 << 20
BUSY_LOG_BYTES = 64 << 20

_BYTES_FOR_A_SECOND = 50_000_000
_LONGEST_PAUSE = 30.0


class Position(BaseModel):
    """What the copy has: `files` of a lineage, `bytes` in all, and the log as far as `stamp`."""

    lineage: str
    stamp: Stamp = Stamp()
    files: int = 0
    bytes: int = 0


class Stream:
    def __init__(self, folder: Path, lineages: Lineages, claim: Claim, litestream: Litestream) -> None:
        self.log = JournalLog(folder)
        self.behind_since: float | None = None
        self.is_verified = False
        """Whether the copy has been seen to hold the lineage that the position names."""
        self._folder, self._lineages, self._claim, self._litestream = folder, lineages, claim, litestream
        self._file = folder / COPY_FOLDER / "position.json"
        self._position = self._read_position()
        self._lost_at: float | None = None
        self._is_deleted = False
        self._attempts = 0

    def is_behind(self) -> bool:
        if self._is_deleted:
            behind = self.log.journal.exists()
        else:
            position = self._position
            behind = not (self.is_verified and position and position.stamp == self.log.stamp())
        if behind and self.behind_since is None:
            self.behind_since = time.monotonic()
        return behind

    @property
    def pause(self) -> float:
        """Seconds between rounds. A large journal takes longer over `MOST_FILES`, and so is resent seldom."""
        return min(self._size() / _BYTES_FOR_A_SECOND, _LONGEST_PAUSE)

    def send(self, *, wait: float = 0) -> bool:
        """True once the copy has all that was committed before this. False during a purge, or in doubt."""
        if not self.log.purging.acquire(timeout=wait):
            return False
        try:
            began = time.monotonic()
            if self._is_in_doubt():
                return False
            if self.log.journal.exists():
                self._send()
            else:
                self._delete()
            self.behind_since = None
            if self.is_behind():
                self.behind_since = began
            return True
        finally:
            self.log.purging.release()

    def tidy(self) -> None:
        """While the copy is out of reach, the log would grow without end, and purged text would stay here."""
        if self.log.purging.acquire(blocking=False):
            try:
                self._drop_broken_position()
                if self.log.stamp().size > BUSY_LOG_BYTES:
                    with self._reading() as lock:
                        self._checkpoint(lock)
            finally:
                self.log.purging.release()

    def _drop_broken_position(self) -> None:
        """Every purge empties the log, and Litestream's local files may hold what it removed."""
        if self._position is None or self._position.stamp.salt != self.log.stamp().salt:
            self._forget_position()

    def _is_in_doubt(self) -> bool:
        is_replaced = self._position is not None and not self._file.exists()
        if self._is_deleted or (self.log.journal.exists() and not is_replaced):
            self._lost_at = None
            return False
        self._lost_at = self._lost_at or time.monotonic()
        return time.monotonic() - self._lost_at < DOUBT_SECONDS

    def _delete(self) -> None:
        self._claim.check()
        self._lineages.delete_all(self._claim.epoch)
        self._position, self._is_deleted = None, True

    def _send(self) -> None:
        self._is_deleted = False
        if not self.is_behind():
            return
        self._drop_broken_position()
        self._claim.check()
        with self._reading() as lock:
            before, position = self.log.stamp(), self._verified()
            if position and position.stamp == before:
                return
            if position and position.stamp.salt == before.salt and not self._is_spent(position):
                self._extend(position, before, lock)
            else:
                self._begin(before, lock)
            after = self.log.stamp()
            # Not straight after a whole journal, when all the writes of that time would be read first.
            if position and after.size > (QUIET_LOG_BYTES if after == before else BUSY_LOG_BYTES):
                self._checkpoint(lock)

    @contextmanager
    def _reading(self) -> Iterator[int]:
        with copy_lock(self._folder) as lock, self.log.being_read():
            self._position = self._read_position()
            yield lock

    def _verified(self) -> Position | None:
        if self._position and not self.is_verified and not self._lineages.can_restore(self._position.lineage):
            self._forget_position()
        self.is_verified = True
        return self._position

    def _is_spent(self, position: Position) -> bool:
        """Each attempt follows an answer from the copy, so after a few the fault may lie in this lineage."""
        is_heavy = position.bytes > _MOST_JOURNALS * max(self._size(), _SMALL_BYTES)
        return is_heavy or position.files >= MOST_FILES or self._attempts >= _ATTEMPTS

    def _begin(self, before: Stamp, lock: int) -> None:
        """The older lineages may hold what a purge has since removed."""
        self._forget_position()
        name = self._lineages.begin(self._claim.epoch, (self._folder / NAME_FILE).read_bytes())
        position = self._replicate(Position(lineage=name), before, lock)
        self._lineages.delete_before(name)
        self._save(position)

    def _extend(self, position: Position, before: Stamp, lock: int) -> None:
        self._attempts += 1
        self._save(self._replicate(position, before, lock))
        self._attempts = 0

    def _replicate(self, position: Position, before: Stamp, lock: int) -> Position:
        state = self._state(position)
        self._litestream.replicate(
            self.log.journal, state, self._lineages.replica(position.lineage), lock=lock
        )
        salt = self.log.stamp().salt
        files = {file_number(file.name): file for file in (state / LOCAL_FILES).glob("*.ltx")}
        # Litestream also succeeds when it finds no journal.
        if not (salt and files) or before.salt not in ("", salt):
            raise UnavailableError("Another process changed the journal while it was being copied.")
        self._claim.check()
        sent = sum(file.stat().st_size for number, file in files.items() if number > position.files)
        for number in sorted(files)[:-1]:  # Litestream goes on from the last.
            files[number].unlink()
        stamp, size = before._replace(salt=salt), position.bytes + sent
        return Position(lineage=position.lineage, stamp=stamp, files=max(files), bytes=size)

    def _checkpoint(self, lock: int) -> None:
        with self.log.without_writes() as is_still:
            position = self._position
            if is_still and position and position.stamp.salt == self.log.stamp().salt:
                self._litestream.checkpoint(self.log.journal, self._state(position), lock=lock)
                self._save(position.model_copy(update={"stamp": Stamp(self.log.stamp().salt)}))
            elif is_still:
                self.log.empty()

    def _state(self, position: Position) -> Path:
        return self._file.parent / position.lineage

    def _size(self) -> int:
        with suppress(FileNotFoundError):
            return self.log.journal.stat().st_size
        return 0

    def _read_position(self) -> Position | None:
        with suppress(FileNotFoundError, ValidationError):
            return Position.model_validate_json(self._file.read_bytes())
        return None

    def _save(self, position: Position) -> None:
        """It is not synced: one that is lost or out of date costs only a new lineage."""
        draft = self._file.with_suffix(".new")
        draft.write_text(position.model_dump_json())
        draft.replace(self._file)
        self._position = position

    def _forget_position(self) -> None:
        self._position, self._attempts = None, 0
        with suppress(FileNotFoundError):
            shutil.rmtree(self._file.parent)

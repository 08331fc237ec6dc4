"""Events kept on disk through an outage, in a folder that any number of processes may share.

The folder holds segments: files of event JSON Lines, named `<time>-<random>-<agent's digest>.v1.jsonl`.
A process appends to a segment of its own making, and any process may send one and delete it. Both happen
under `flock`, which the kernel drops when its holder dies. A crash can only tear a segment's last line,
and the worst that a race can do is send an event twice, which changes nothing.
"""

import errno
import fcntl
import hashlib
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

from producer.contract.arguments import new_id
from producer.contract.errors import InvalidInputError
from producer.contract.times import stamp

FORMAT = 1
SEGMENT_BYTES = 2**20
_SEGMENT = re.compile(r"\d{20}-[0-9a-f]{8}-(?P<agent>[0-9a-f]{12})\.v(?P<format>\d+)\.jsonl")


class Spool:
    """With `own_agent_only`, other agents' segments are left to producers whose keys reach them."""

    def __init__(self, folder: Path, agent: str, *, max_bytes: int, own_agent_only: bool) -> None:
        self.folder = folder
        self._agent = hashlib.sha256(agent.encode()).hexdigest()[:12]
        self._max_bytes = max_bytes
        self._own_agent_only = own_agent_only
        self._growing: Path | None = None

    def prepare(self) -> None:
        try:
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise InvalidInputError(f"spool_dir {self.folder} cannot be made: {error.strerror}.") from None
        if not os.access(self.folder, os.R_OK | os.W_OK | os.X_OK):
            raise InvalidInputError(f"spool_dir {self.folder} is not writable by this user.")

    def append(self, lines: Sequence[bytes]) -> None:
        """Write events durably. Raises `OSError`, and leaves none, if the disk or the spool is full."""
        data = b"\n".join(lines) + b"\n"
        segment, self._growing = self._growing, None
        if segment is None or not _extend(segment, data):
            segment = self._begin(data)
        self._growing = segment

    def segments(self) -> list[Path]:
        """The segments that this producer may send, oldest first."""
        return sorted(
            self.folder / name[0]
            for name in self._names()
            if int(name["format"]) == FORMAT and (name["agent"] == self._agent or not self._own_agent_only)
        )

    def newer_formats(self) -> set[int]:
        return {int(name["format"]) for name in self._names() if int(name["format"]) > FORMAT}

    @contextmanager
    def claim(self, segment: Path) -> Iterator[list[bytes] | None]:
        """A segment's lines, or `None` if it is gone or taken. It is deleted unless the block raises."""
        with _locked(segment, os.O_RDWR) as descriptor:
            if descriptor is None:
                yield None
                return
            yield [line for line in segment.read_bytes().split(b"\n") if line]
            segment.unlink(missing_ok=True)

    def _begin(self, data: bytes) -> Path:
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if self._size() + len(data) > self._max_bytes:
            raise OSError(errno.ENOSPC, f"The spool is at its limit of {self._max_bytes} bytes")
        # Another process can take the new, empty segment before it is locked.
        for _ in range(5):
            segment = self.folder / f"{stamp():020d}-{new_id()[:8]}-{self._agent}.v{FORMAT}.jsonl"
            if _extend(segment, data, os.O_CREAT | os.O_EXCL):
                _sync_folder(self.folder)
                return segment
        raise OSError(errno.EAGAIN, "No new segment could be locked")

    def _size(self) -> int:
        total = 0
        for name in self._names():
            with suppress(FileNotFoundError):
                total += (self.folder / name[0]).stat().st_size
        return total

    def _names(self) -> list[re.Match[str]]:
        try:
            return [name for path in self.folder.iterdir() if (name := _SEGMENT.fullmatch(path.name))]
        except FileNotFoundError:
            return []


def _extend(segment: Path, data: bytes, flags: int = 0) -> bool:
    with _locked(segment, os.O_WRONLY | os.O_APPEND | flags) as descriptor:
        if descriptor is None:
            return False
        size = os.fstat(descriptor).st_size
        if size and size + len(data) > SEGMENT_BYTES:
            return False
        try:
            _write_durably(descriptor, data)
        except OSError:
            os.ftruncate(descriptor, size) if size else segment.unlink()
            raise
        return True


def _write_durably(descriptor: int, data: bytes) -> None:
    unwritten = memoryview(data)
    while unwritten:
        unwritten = unwritten[os.write(descriptor, unwritten) :]
    os.fsync(descriptor)


def _sync_folder(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


@contextmanager
def _locked(segment: Path, flags: int) -> Iterator[int | None]:
    try:
        descriptor = os.open(segment, flags, 0o600)
    except FileNotFoundError:
        yield None
        return
    _open_descriptors().add(descriptor)
    try:
        # A segment may have been sent and deleted between its opening and its locking.
        yield descriptor if _try_lock(descriptor) and segment.exists() else None
    finally:
        _open_descriptors().discard(descriptor)
        with suppress(OSError):
            fcntl.flock(descriptor, fcntl.LOCK_UN)
        os.close(descriptor)


def _try_lock(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


@cache
def _open_descriptors() -> set[int]:
    """A forked child closes these. It would otherwise keep a lock alive after its parent's death."""
    descriptors: set[int] = set()

    def close_all() -> None:
        while descriptors:
            os.close(descriptors.pop())

    os.register_at_fork(after_in_child=close_all)
    return descriptors

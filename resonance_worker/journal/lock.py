"""One process at a time in an agent's folder: Kuzu refuses a second, and Chroma silently loses vectors."""

import contextlib
import fcntl
import os
import time
from pathlib import Path

from producer.contract.errors import FolderLockedError

LOCK_FILE = "resonance.lock"
_WANTED_FILE = "resonance.wanted"
_WANTED_SECONDS = 1.0


class FolderLock:
    """Held until released, or until the process ends in any way."""

    def __init__(self, folder: Path, *, wait: float = 0.0, ask: bool = False) -> None:
        """With `ask`, a store that holds the folder is asked to let go of it."""
        self._folder = folder
        self._descriptor = os.open(folder / LOCK_FILE, os.O_RDWR | os.O_CREAT, 0o600)
        try:
            self._acquire(time.monotonic() + wait, ask)
        except BaseException:
            os.close(self._descriptor)
            raise
        finally:
            if ask:
                (folder / _WANTED_FILE).unlink(missing_ok=True)
        # The holder's id only improves an error message, so a full disk must not stop recall here.
        with contextlib.suppress(OSError):
            os.pwrite(self._descriptor, f"{os.getpid():<12}".encode(), 0)

    def _acquire(self, deadline: float, ask: bool) -> None:
        while True:
            try:
                return fcntl.flock(self._descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                if time.monotonic() >= deadline:
                    raise self._refusal() from None
            if ask:
                (self._folder / _WANTED_FILE).touch()
            time.sleep(0.02)

    def _refusal(self) -> FolderLockedError:
        holder = os.pread(self._descriptor, 12, 0).decode(errors="replace").strip()
        return FolderLockedError(
            f"{self._folder} is open in {f'process {holder}' if holder else 'another process'}. "
            "Stop it, or share it with `resonance up` and use Producer."
        )

    @property
    def intact(self) -> bool:
        """False once the folder has been deleted or replaced, when its path is no longer ours to write."""
        try:
            return os.path.samestat(os.fstat(self._descriptor), (self._folder / LOCK_FILE).stat())
        except OSError:
            return False

    def release(self) -> None:
        # Closing alone would leave the lock with any forked child.
        fcntl.flock(self._descriptor, fcntl.LOCK_UN)
        os.close(self._descriptor)


def is_wanted(folder: Path) -> bool:
    """Whether a command is waiting for this folder now."""
    try:
        return abs(time.time() - (folder / _WANTED_FILE).stat().st_mtime) < _WANTED_SECONDS
    except OSError:
        return False

"""One process at a time owns a shard's folder, or the private Redis's."""

import fcntl
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from producer.contract.errors import FolderLockedError


@contextmanager
def own(folder: Path) -> Iterator[str]:
    """Hold the folder's lock. Gives the folder's identity, which lasts across restarts and moves."""
    folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    folder.mkdir(mode=0o700, exist_ok=True)
    with open(folder / "owner.lock", "a+", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise FolderLockedError(
                f"Resonance is already running on {folder}. Stop it first, or set another RESONANCE_DATA_DIR."
            ) from None
        file.seek(0)
        if not (identity := file.read().strip()):
            identity = secrets.token_hex(8)
            print(identity, file=file, flush=True)
        yield identity

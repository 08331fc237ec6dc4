"""One process at a time owns a shard's folder, or the private Redis's."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from producer.contract.errors import FolderLockedError
from resonance_worker.engine.folders import lock_within


@contextmanager
def own(folder: Path, *, wait: float = 0) -> Iterator[str]:
    """Hold the folder's lock. Gives the folder's identity, which lasts across restarts and moves."""
    folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    folder.mkdir(mode=0o700, exist_ok=True)
    with open(folder / "owner.lock", "a+", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
        if not lock_within(file.fileno(), wait):
            raise FolderLockedError(
                f"Resonance is already running on {folder}. Stop it first, or set another RESONANCE_DATA_DIR."
            )
        file.seek(0)
        if not (identity := file.read().strip()):
            identity = secrets.token_hex(8)
            print(identity, file=file, flush=True)
        yield identity

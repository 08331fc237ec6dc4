"""Files that must be whole after a crash, and private."""

import fcntl
import os
import zlib
from contextlib import suppress
from pathlib import Path


def make_private_folder(folder: Path) -> None:
    """Folders that exist already keep their permissions."""
    if not folder.is_dir():
        make_private_folder(folder.parent)
        folder.mkdir(mode=0o700, exist_ok=True)
        sync(folder.parent)


def sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        # On macOS, fsync stops at the drive's cache.
        if full := getattr(fcntl, "F_FULLFSYNC", None):
            with suppress(OSError):  # Network and FUSE file systems lack it.
                fcntl.fcntl(descriptor, full)
                return
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def move_into_place(finished: Path, path: Path) -> None:
    sync(finished)
    finished.replace(path)
    sync(path.parent)


def write_whole(path: Path, text: str) -> None:
    draft = path.with_name(f"{path.name}.{os.getpid()}.new")
    draft.touch(mode=0o600)
    draft.write_text(text, "utf-8")
    move_into_place(draft, path)


def checksum(path: Path) -> int:
    total = 0
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            total = zlib.crc32(block, total)
    return total

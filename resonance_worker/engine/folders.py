"""Agents' folders. A name is arbitrary text, so a folder is named by its hash and says inside whose it is."""

import fcntl
import hashlib
import json
import os
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from producer.contract.errors import FolderLockedError
from resonance_worker.journal.files import make_private_folder, write_whole

NAME_FILE = "agent.json"
COPY_FOLDER = "copy"
"""In an agent's folder: how far its journal has been copied off the machine."""
CLAIM_FILE = "copy.claim"
"""Beside the agents' folders: what shows that the copy is theirs."""

_COPY_LOCK_SECONDS = 120


def folder_name(agent: str) -> str:
    hint = re.sub("[^a-z0-9]+", "-", agent.lower()).strip("-")[:24] or "agent"
    return f"{hint}-{hashlib.sha256(agent.encode(errors='surrogatepass')).hexdigest()[:24]}"


def make_agent_folder(root: Path, agent: str) -> Path:
    folder = root / folder_name(agent)
    if not (folder / NAME_FILE).exists():
        make_private_folder(folder)
        name_folder(folder, agent)
    return folder


def name_folder(folder: Path, agent: str) -> None:
    write_whole(folder / NAME_FILE, json.dumps({"name": agent}))


@contextmanager
def copy_lock(folder: Path) -> Iterator[int]:
    """Held to copy the journal off the machine, or to replace it. A child that inherits it holds it too."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        if not lock_within(descriptor, _COPY_LOCK_SECONDS):
            raise FolderLockedError(f"Litestream is still copying {folder}. Try again when it ends.")
        yield descriptor
    finally:
        os.close(descriptor)


def lock_within(descriptor: int, seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while True:
        with suppress(BlockingIOError):
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return True
        if time.monotonic() >= deadline:
            return False
        time.sleep(0.05)


def agent_folders(root: Path) -> dict[str, Path]:
    found = {}
    for file in root.glob(f"*/{NAME_FILE}"):
        try:
            name = json.loads(file.read_text("utf-8"))["name"]
        except (FileNotFoundError, ValueError):
            continue
        if file.parent.name == folder_name(name):
            found[name] = file.parent
    return dict(sorted(found.items()))

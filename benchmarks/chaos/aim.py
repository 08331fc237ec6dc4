"""Killing a store while it writes an index, which its journal marks."""

import sqlite3
import threading
import time
from contextlib import closing, suppress
from pathlib import Path

import psutil

from tests.support.deployment import all_gone
from tests.support.service import wait_until

MARKS = {"graph flush": "graph_writing", "Chroma flush": "vectors_writing"}


def marked(agents_dir: Path, mark: str) -> set[Path]:
    found = set()
    for journal in agents_dir.glob("*/journal.sqlite"):
        with suppress(sqlite3.Error), closing(sqlite3.connect(f"{journal.as_uri()}?mode=ro", uri=True)) as db:
            if db.execute("SELECT 1 FROM meta WHERE key = ?", [mark]).fetchone():
                found.add(journal)
    return found


class Aim(threading.Thread):
    """Kills the store `delay` seconds after a new mark appears. It is a `hit` if the mark then stays."""

    def __init__(
        self, store: psutil.Process, agents_dir: Path, mark: str, *, delay: float, patience: float
    ) -> None:
        super().__init__(daemon=True)
        self.fired = self.hit = False
        self._store, self._agents_dir, self._mark, self._delay = store, agents_dir, mark, delay
        self._deadline = time.monotonic() + patience
        self._old = marked(agents_dir, mark)

    def run(self) -> None:
        while time.monotonic() < self._deadline:
            now = marked(self._agents_dir, self._mark)
            self._old &= now  # A mark that an earlier kill left is no sign of a write in progress.
            if new := now - self._old:
                time.sleep(self._delay)
                self._store.kill()
                wait_until(lambda: all_gone([self._store]))
                self.fired, self.hit = True, bool(new & marked(self._agents_dir, self._mark))
                return
            time.sleep(0.005)

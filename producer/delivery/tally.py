"""Counts of what became of events, and warnings that cannot flood the agent's log."""

import logging
import threading
import time
from collections import Counter
from typing import Literal

log = logging.getLogger("resonance.producer")

Loss = Literal["invalid", "over_limit", "buffer_full", "closed", "rejected", "unsent", "spool_damaged"]
Progress = Literal["sent", "spooled", "drained"]

_QUIET_SECONDS = 10.0
_REMEMBERED_WARNINGS = 100


class Tally:
    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._progress: Counter[str] = Counter()
        self._lost: Counter[str] = Counter()
        self._warned: dict[str, float] = {}

    def add(self, progress: Progress, events: int) -> None:
        with self._lock:
            self._progress[progress] += events

    def lose(self, reason: Loss, detail: str, events: int = 1) -> None:
        with self._lock:
            self._lost[reason] += events
            total = self._lost[reason]
        self.warn(detail, f"{events} event(s) not remembered ({reason}; {total} so far)")

    def warn(self, detail: str, heading: str) -> None:
        """Log a warning, unless the same detail was logged a moment ago."""
        present = time.monotonic()
        with self._lock:
            if present < self._warned.get(detail, present):
                return
            if len(self._warned) >= _REMEMBERED_WARNINGS:
                self._warned.clear()
            self._warned[detail] = present + _QUIET_SECONDS
        log.warning("%s: %s", heading, detail)

    def count(self, progress: Progress) -> int:
        return self._progress[progress]

    def lost(self) -> dict[str, int]:
        with self._lock:
            return dict(self._lost)

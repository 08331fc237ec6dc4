"""Points that recall has awarded and the journal has not yet been told of."""

import logging
import threading
import time
from collections import Counter
from collections.abc import Iterable

from resonance_worker.journal import marks
from resonance_worker.journal.database import Journal

logger = logging.getLogger(__name__)

LIMIT = 100_000
_SECONDS_APART = 3.0
"""Each write waits for the disk, and empties the page cache of every connection that reads the journal."""


class Points:
    """They are lost in a crash, which costs at most a few seconds' worth of points."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._messages: Counter[int] = Counter()
        self._notes: Counter[tuple[int, str]] = Counter()
        self._dropped = 0
        self._due = time.monotonic() + _SECONDS_APART

    def award(self, messages: Iterable[int], notes: Iterable[tuple[int, str]]) -> None:
        with self._lock:
            if len(self._messages) + len(self._notes) >= LIMIT:
                self._dropped += 1
                return
            self._messages.update(set(messages))
            self._notes.update(set(notes))

    def for_message(self, row: int) -> int:
        return self._messages[row]

    def for_note(self, memory: int, key: str) -> int:
        return self._notes[memory, key]

    def is_due(self) -> bool:
        return time.monotonic() >= self._due

    def flush(self, journal: Journal) -> None:
        if self._messages or self._notes:
            self._due = time.monotonic() + _SECONDS_APART
            with journal.write() as db:
                messages, notes = self._take()
                marks.award_messages(db, messages)
                marks.award_notes(db, notes)

    def _take(self) -> tuple[Counter[int], Counter[tuple[int, str]]]:
        with self._lock:
            taken = self._messages, self._notes
            self._messages, self._notes, dropped, self._dropped = Counter(), Counter(), self._dropped, 0
        if dropped:
            logger.warning(
                "%d recalls earned no points, because the journal was not written in time.", dropped
            )
        return taken

"""The bounded queue between the agent's threads and the sender."""

import threading
from collections import deque
from itertools import islice
from typing import NamedTuple


class Batch(NamedTuple):
    """Serialised events, and how many events the buffer had taken in up to the last of them."""

    lines: list[bytes]
    end: int


class Buffer:
    """An event stays, and counts against the bounds, until it is settled. So one in flight is never lost."""

    def __init__(self, max_events: int, max_bytes: int) -> None:
        self._max_events = max_events
        self._max_bytes = max_bytes
        self._lines: deque[bytes] = deque()
        self._bytes = 0
        # Reentrant, because a signal handler may remember something while its thread is in here.
        self._lock = threading.RLock()
        self._progress = threading.Condition(self._lock)
        self.accepted = 0
        self.settled = 0
        self.closed = False

    def __len__(self) -> int:
        return len(self._lines)

    def put(self, line: bytes, timeout: float = 0.0) -> bool:
        size = len(line)
        with self._lock:
            if timeout and size <= self._max_bytes:
                self._progress.wait_for(lambda: self.closed or self._fits(size), timeout)
            if self.closed or not self._fits(size):
                return False
            self._bytes += size
            self.accepted += 1
            self._lines.append(line)
        return True

    def peek(self, max_events: int, max_bytes: int) -> Batch:
        """The oldest events: at least one if there is any, whatever its size."""
        with self._lock:
            lines, start = list(islice(self._lines, max_events)), self.settled
        total = 0
        for position, line in enumerate(lines):
            total += len(line)
            if position and total > max_bytes:
                return Batch(lines[:position], start + position)
        return Batch(lines, start + len(lines))

    def settle(self, end: int) -> int:
        """Drop the events up to a batch's end, and say how many were still here."""
        with self._lock:
            dropped = [self._lines.popleft() for _ in range(end - self.settled)]
            self._bytes -= sum(map(len, dropped))
            self.settled += len(dropped)
            self._progress.notify_all()
        return len(dropped)

    def wait_until_settled(self, end: int, timeout: float) -> bool:
        with self._lock:
            return self._progress.wait_for(lambda: self.settled >= end, timeout)

    def close(self) -> None:
        with self._lock:
            self.closed = True
            self._progress.notify_all()

    def _fits(self, size: int) -> bool:
        return len(self._lines) < self._max_events and self._bytes + size <= self._max_bytes

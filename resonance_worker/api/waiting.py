"""Waiting for events to land, without holding a thread or an agent's folder."""

import asyncio
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager

from starlette.requests import Request

from producer.contract.errors import UnavailableError

MAX_WAITERS = 1024
SHORTEST_PAUSE = 0.004
LONGEST_PAUSE = 0.5
PAUSE_SHARE = 1 / 8
"""A pause is this share of the time waited so far, so polling makes no wait much longer than it had to be."""


class Waiters:
    def __init__(self, capacity: int = MAX_WAITERS) -> None:
        self._capacity = capacity
        self.count = 0

    @contextmanager
    def place(self) -> Iterator[None]:
        if self.count >= self._capacity:
            raise UnavailableError(f"{self._capacity} callers already wait for events. Retry shortly.")
        self.count += 1
        try:
            yield
        finally:
            self.count -= 1


async def polls(request: Request, seconds: float) -> AsyncIterator[float]:
    """Yields the time waited: at once, then ever less often, until the deadline or the caller leaves."""
    started = time.monotonic()
    yield 0.0
    while (waited := time.monotonic() - started) < seconds and not await request.is_disconnected():
        pause = min(max(SHORTEST_PAUSE, waited * PAUSE_SHARE), LONGEST_PAUSE)
        await asyncio.sleep(min(pause, seconds - waited))
        yield time.monotonic() - started

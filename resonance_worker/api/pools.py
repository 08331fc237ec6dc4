"""Bounds on the work in progress: a thread pool for each kind, so that none holds up recall, and waiters."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import copy_context
from typing import Any, TypeVar

from starlette.requests import Request

from producer.contract.errors import UnavailableError

T = TypeVar("T")
MAX_WAITERS = 1024
SHORTEST_PAUSE = 0.004
LONGEST_PAUSE = 0.5
PAUSE_SHARE = 1 / 8
"""A pause is this share of the time waited so far, so polling makes no wait much longer than it had to be."""


class Pool:
    """A few threads behind a bounded queue. Use it from the event loop only."""

    def __init__(self, work: str, *, threads: int, capacity: int) -> None:
        self._work = work
        self._capacity = capacity
        self._admitted = 0
        self._threads = asyncio.Semaphore(threads)
        self._executor = ThreadPoolExecutor(threads, thread_name_prefix=f"api-{work.replace(' ', '-')}")

    async def run(self, function: Callable[..., T], *arguments: Any, caller: Request | None = None) -> T:
        """Work whose `caller` left while it was queued is dropped, or an overload would feed on itself."""
        if self._admitted >= self._capacity:
            raise UnavailableError(f"The store already holds {self._capacity} {self._work}. Retry shortly.")
        self._admitted += 1
        try:
            queued = self._threads.locked()
            async with self._threads:
                if queued and caller is not None and await caller.is_disconnected():
                    raise UnavailableError("The caller left before its turn.")
                loop = asyncio.get_running_loop()
                return await loop.run_in_executor(self._executor, copy_context().run, function, *arguments)
        finally:
            self._admitted -= 1

    def close(self) -> None:
        self._executor.shutdown(wait=False, cancel_futures=True)


class Pools:
    """`recall`, `reads` and `polls` never wait for Redis or for a write."""

    def __init__(self, *, remote_embedder: bool) -> None:
        # Recall is bound by the processor, unless it spends its time waiting for another server.
        self.recall = Pool("recalls", threads=16 if remote_embedder else 4, capacity=1024)
        self.reads = Pool("reads", threads=4, capacity=256)
        self.writes = Pool("writes", threads=8, capacity=256)
        self.maintenance = Pool("maintenance calls", threads=2, capacity=32)
        self.polls = Pool("waiting calls", threads=2, capacity=1024)
        self.events = Pool("batches of events", threads=4, capacity=256)
        self.reports = Pool("status reports", threads=2, capacity=64)
        self.parsing = Pool("large bodies", threads=1, capacity=256)
        self.copies = Pool("erasures that wait for the copy", threads=4, capacity=256)
        self.redis = Pool("calls to Redis", threads=4, capacity=256)

    def close(self) -> None:
        for pool in vars(self).values():
            pool.close()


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

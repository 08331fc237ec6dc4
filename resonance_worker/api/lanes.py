"""Separate threads for separate kinds of work, so that a slow kind cannot hold up recall."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from starlette.requests import Request

from producer.contract.errors import UnavailableError

T = TypeVar("T")


class Lane:
    """A few threads behind a bounded queue. Use it from the event loop only."""

    def __init__(self, work: str, *, threads: int, capacity: int) -> None:
        self._work = work
        self._capacity = capacity
        self._admitted = 0
        self._threads = asyncio.Semaphore(threads)
        self._pool = ThreadPoolExecutor(threads, thread_name_prefix=f"api-{work.replace(' ', '-')}")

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
                return await asyncio.get_running_loop().run_in_executor(self._pool, function, *arguments)
        finally:
            self._admitted -= 1

    def close(self) -> None:
        self._pool.shutdown(wait=False, cancel_futures=True)


class Lanes:
    """`recall`, `reads` and `polls` never wait for Redis or for a write."""

    def __init__(self, *, remote_embedder: bool) -> None:
        # Recall is bound by the processor, unless it spends its time waiting for another server.
        self.recall = Lane("recalls", threads=16 if remote_embedder else 4, capacity=1024)
        self.reads = Lane("reads", threads=4, capacity=256)
        self.writes = Lane("writes", threads=8, capacity=256)
        self.chores = Lane("maintenance calls", threads=2, capacity=32)
        self.polls = Lane("waiting calls", threads=2, capacity=1024)
        self.events = Lane("batches of events", threads=4, capacity=256)
        self.reports = Lane("status reports", threads=2, capacity=64)
        self.parsing = Lane("large bodies", threads=1, capacity=256)
        self.redis = Lane("calls to Redis", threads=4, capacity=256)

    def close(self) -> None:
        for lane in vars(self).values():
            lane.close()

"""An RQ worker that takes jobs in batches, and loses none when it is killed.

It keeps RQ's queues, jobs, work loop and worker registry. It replaces RQ's handling of a job in progress,
which costs twenty round trips, runs whatever function a job names, and takes minutes to notice a death.
"""

import logging
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, Protocol

from redis import Redis, RedisError, exceptions

from producer.contract.errors import InvalidInputError, MismatchError
from resonance_worker.jobs import messages
from resonance_worker.jobs.claims import BatchSize, Claimed, Claims
from resonance_worker.jobs.members import Member, Members, OutageLog
from resonance_worker.jobs.messages import QueueMessage
from resonance_worker.jobs.rq_adapter import BareWorker
from resonance_worker.jobs.settlement import NEWER_FORMAT, ParkedJobs, ParkReason, Settlement
from resonance_worker.jobs.transaction import Command

logger = logging.getLogger(__name__)

PAUSE_SECONDS = 0.2
PROBE_SECONDS = 1.0


class Handler(Protocol):
    """Runs the jobs of one function. It may be given the same jobs again, if Redis fails meanwhile."""

    @property
    def function(self) -> str: ...

    def handle(self, batch: Sequence[QueueMessage], settlement: Settlement) -> None: ...


class Worker(BareWorker):
    """Works on one queue, in any thread, until `stopping` is set. It needs a `Heartbeat` beside it."""

    def __init__(
        self,
        redis: Redis,
        member: Member,
        handler: Handler,
        *,
        size: BatchSize,
        stopping: threading.Event,
        paused: Callable[[], bool] = lambda: False,
    ) -> None:
        super().__init__(redis, member.queue, member.name, member.host, member.pid)
        self.member = member
        self.busy_since: float | None = None
        self._handler = handler
        self._claims = Claims(redis, member, size)
        self._parking = ParkedJobs(redis, member.queue)
        self._stopping = stopping
        self._paused = paused
        self._refusals = OutageLog(member.role)
        self._parked: set[str] = set()
        self._probed_at: float | None = None

    def registration(self) -> list[Command]:
        return self.registry_entry(busy=self.busy_since is not None)

    def leave(self, *, died: bool = False) -> None:
        """Hand back unfinished jobs. Without Redis, they are recovered as if this worker had died."""
        members = Members(self.connection)
        with suppress(RedisError):
            (members.recover if died else members.leave)(self.member)

    def dequeue_job_and_maintain_ttl(self, timeout: int | None, max_idle_time: int | None = None) -> Any:
        """The next batch, or None when it is time to stop. Without a `timeout`, RQ is in burst mode."""
        while not self._stopping.is_set():
            with self._riding_out_failures():
                self._probe_parked()
                claimed = None if self._paused() else self._claims.take()
                if claimed:
                    return claimed, self.queues[0]
                if timeout and claimed is not None and self._claims.wait():
                    continue
            if not timeout:
                break
            self._stopping.wait(PAUSE_SECONDS)
        return None

    def execute_job(self, job: Any, queue: Any) -> None:
        claimed: Claimed = job
        with self._riding_out_failures():
            self._settle(claimed, self._run(claimed))
            return
        self._stopping.wait(PAUSE_SECONDS)  # The jobs are still held, so the next claim returns them.

    @contextmanager
    def _riding_out_failures(self) -> Iterator[None]:
        try:
            yield
        except (exceptions.ConnectionError, exceptions.TimeoutError):
            pass  # The heartbeat meets the same outage, and reports it.
        except RedisError as error:
            self._refusals.met(error)

    def _run(self, claimed: Claimed) -> Settlement:
        settlement, self.busy_since = Settlement(self.connection), time.monotonic()
        try:
            read = (self._read(job_id, fields, settlement) for job_id, fields in claimed.items() if fields)
            self._handler.handle([message for message in read if message], settlement)
        finally:
            self.busy_since = None
        return settlement

    def _read(self, job_id: str, fields: dict[bytes, bytes], settlement: Settlement) -> QueueMessage | None:
        try:
            return messages.read(self.connection, job_id, fields, function=self._handler.function)
        except MismatchError as error:
            if NEWER_FORMAT not in self._parked:
                logger.error("%s", error)
            settlement.park_job(self.member.queue, NEWER_FORMAT, job_id, ParkReason(str(error)))
        except InvalidInputError as error:
            logger.error("Discarded job %r on %s: %s.", job_id, self.member.queue, error)
            settlement.count("refused")
        return None

    def _settle(self, claimed: Claimed, settlement: Settlement) -> None:
        """Keeps trying, so that an outage does not cost the work that has been done."""
        while True:
            with self._riding_out_failures():
                self.successful_job_count += len(claimed) * self._claims.settle(claimed, settlement)
                self._refusals.ended()
                for agent in settlement.served & self._parked:
                    self._parking.release_all(agent)
                    self._parked.discard(agent)
                return
            if self._stopping.wait(PAUSE_SECONDS):
                return

    def _probe_parked(self) -> None:
        if self._probed_at is not None and time.monotonic() - self._probed_at < PROBE_SECONDS:
            return
        # A new worker may be the upgrade or the repair that all of them were waiting for.
        release = self._parking.release_all if self._probed_at is None else self._parking.release_one
        self._parked = set(self._parking.obstacles())
        for agent in self._parked:
            release(agent)
        self._probed_at = time.monotonic()

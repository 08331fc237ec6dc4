"""An RQ worker that takes jobs in batches, and loses none when it is killed.

It keeps RQ's queues, jobs, work loop and worker registry. It replaces RQ's handling of a job in progress,
which costs twenty round trips, runs whatever function a job names, and takes minutes to notice a death.
"""

import logging
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple, Protocol

from redis import Redis, RedisError, ResponseError, exceptions

from producer.contract.errors import InvalidInputError, MismatchError
from resonance_worker.jobs import keys, messages
from resonance_worker.jobs.members import Member, Members, OutageLog
from resonance_worker.jobs.messages import QueueMessage
from resonance_worker.jobs.rq_adapter import BareWorker
from resonance_worker.jobs.settlement import NEWER_FORMAT, ParkedJobs, ParkReason, Settlement
from resonance_worker.jobs.transaction import Command, commit, evaluate

logger = logging.getLogger(__name__)

PAUSE_SECONDS = 0.2
PROBE_SECONDS = 1.0

WAIT_SECONDS = 1

# Only a known member may claim, or nobody would look for its list. What it already holds comes first, which
# makes a claim whose reply was lost safe to repeat. A job whose worker died is claimed alone.
_CLAIM = """
local waiting, held, heartbeats, suspended = unpack(KEYS)
local name, job_prefix, most_jobs, most_bytes = ARGV[1], ARGV[2], tonumber(ARGV[3]), tonumber(ARGV[4])
if not redis.call('ZSCORE', heartbeats, name) or redis.call('EXISTS', suspended) == 1 then return false end
local ids, bytes = redis.call('LRANGE', held, 0, -1), 0
if #ids == 0 then
    repeat
        local id = redis.call('LINDEX', waiting, 0)
        if not id then break end
        local suspect = redis.call('HEXISTS', job_prefix .. id, 'deaths') == 1
        bytes = bytes + redis.call('HSTRLEN', job_prefix .. id, 'data')
        if #ids > 0 and (suspect or bytes > most_bytes) then break end
        redis.call('RPUSH', held, redis.call('LPOP', waiting))
        ids[#ids + 1] = id
    until suspect or #ids == most_jobs
end
local jobs = {}
for at, id in ipairs(ids) do jobs[at] = {id, redis.call('HGETALL', job_prefix .. id)} end
return jobs
"""

# A request that timed out can still arrive when a partition heals, after its worker has claimed other jobs.
_IF_STILL_HELD = """
local held, settled = redis.call('LRANGE', KEYS[1], 0, -1), {}
if #held == 0 then return 0 end
for at = 2, tonumber(ARGV[1]) + 1 do settled[ARGV[at]] = true end
for _, id in ipairs(held) do
    if not settled[id] then return 0 end
end
"""

Claimed = dict[str, dict[bytes, bytes]]
"""The fields of each claimed job, by id."""


class BatchSize(NamedTuple):
    """The most to claim at once. `bytes` counts compressed arguments, and one job may exceed it."""

    jobs: int
    bytes: int


class Claims:
    """Takes jobs off a queue so that no death, at any moment, can lose one.

    A claimed job's id moves to its worker's own list in one step, and leaves it in the step that records
    the outcome. If the worker stops beating in between, `Members.recover` puts the list back on the queue.
    """

    def __init__(self, redis: Redis, member: Member, size: BatchSize) -> None:
        self._redis = redis
        self._name = member.name
        self._waiting = keys.waiting(member.queue)
        self._held = keys.held(member.name)
        self._size = size

    def take(self) -> Claimed | None:
        """The next jobs, if any wait. None while this member may not claim."""
        names = [self._waiting, self._held, keys.HEARTBEATS, keys.SUSPENDED]
        jobs = evaluate(self._redis, _CLAIM, names, [self._name, keys.job(""), *self._size])
        if jobs is None:
            return None
        return {keys.text(job_id): dict(zip(flat[::2], flat[1::2], strict=True)) for job_id, flat in jobs}

    def wait(self) -> bool:
        """Block until a job waits, or briefly. False if Redis is too full, or too old, to let us block."""
        try:
            # This moves the head to where it is. A pop could go to a connection that has been cut off.
            self._redis.blmove(self._waiting, self._waiting, WAIT_SECONDS, "LEFT", "LEFT")
        except ResponseError:
            return False
        return True

    def settle(self, claimed: Claimed, settlement: Settlement) -> bool:
        """False, with nothing done, if the jobs are no longer ours. So it is safe to repeat."""
        # The removals come last, because Redis does not undo a script that fails half-way.
        finished = [keys.job(job_id) for job_id in claimed if job_id not in settlement.kept]
        commands = [*settlement.commands, ("DEL", self._held, *finished)]
        return commit(self._redis, commands, guard=_IF_STILL_HELD, keys=[self._held], arguments=list(claimed))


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

"""What becomes of a job once it has run: new jobs, parking, and the service's totals."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal, NamedTuple

from redis import Redis

from producer.contract import event_traces
from producer.contract.wire import EXTRACT_JOB, EXTRACT_QUEUE
from resonance_worker.jobs import keys, messages
from resonance_worker.jobs.messages import QueuedEvent
from resonance_worker.jobs.transaction import Command, evaluate

Counter = Literal[
    "extracted",  # events that an extract worker passed on
    "stored",
    "repeat",  # events that the store already had
    "erased",  # events dropped on arrival, because an erasure covers them
    "retried",  # further attempts at events that had failed by themselves
    "dead",  # events that became dead letters
    "dropped",  # dead letters that were dropped or erased
    "recovered",  # jobs taken back from dead workers
    "refused",  # jobs that were unreadable, or not ours
    "ticks",
    "edges_pruned",
    "concepts_pruned",
]

NEWER_FORMAT = ""
"""Stands in for the agent of a job that this release cannot read."""

# It goes to the back, so that attempts that are slow to fail cannot starve the jobs that would succeed.
_RELEASE_ONE = """
local id = redis.call('LPOP', KEYS[2])
if id then redis.call('RPUSH', KEYS[3], id) else redis.call('HDEL', KEYS[1], ARGV[1]) end
"""

_RELEASE_ALL = """
redis.call('HDEL', KEYS[1], ARGV[1])
while redis.call('RPOPLPUSH', KEYS[2], KEYS[3]) do end
"""


def increase(counter: Counter, amount: int = 1) -> Command:
    return ("HINCRBY", keys.COUNTERS, counter, amount)


class ParkReason(NamedTuple):
    """`outage` marks what stops every agent, such as a full disk."""

    reason: str
    outage: bool = False


def park(queue: str, agent: str, job_id: str, obstacle: ParkReason) -> list[Command]:
    return [
        ("HSET", keys.parking(queue), agent, json.dumps(obstacle._asdict())),
        ("RPUSH", keys.parked(queue, agent), job_id),
    ]


class ParkedJobs:
    """Jobs that wait, at no cost to their retries, for something that is not their fault.

    Each agent's jobs are parked apart, so a locked folder holds up nobody else. Every so often one of them
    is let out to try again, and when anything of that agent's succeeds the rest follow.
    """

    def __init__(self, redis: Redis, queue: str) -> None:
        self._redis = redis
        self._queue = queue

    def obstacles(self) -> dict[str, ParkReason]:
        entries = self._redis.hgetall(keys.parking(self._queue))
        return {keys.text(agent): ParkReason(**json.loads(entry)) for agent, entry in entries.items()}

    def release_one(self, agent: str) -> None:
        self._release(_RELEASE_ONE, agent)

    def release_all(self, agent: str) -> None:
        self._release(_RELEASE_ALL, agent)

    def _release(self, script: str, agent: str) -> None:
        names = [keys.parking(self._queue), keys.parked(self._queue, agent), keys.waiting(self._queue)]
        evaluate(self._redis, script, names, [agent])


@dataclass
class Settlement:
    """What follows from a batch of jobs. It takes effect together with their removal, or not at all.

    `kept` names the jobs that live on, and `served` the agents for which something succeeded. A task is
    told the `lane` that its events came by.
    """

    redis: Redis
    commands: list[Command] = field(default_factory=list)
    kept: set[str] = field(default_factory=set)
    served: set[str] = field(default_factory=set)
    lane: str | None = None

    def enqueue(
        self,
        queue: str,
        items: Sequence[QueuedEvent],
        *,
        since: datetime,
        front: bool = False,
        deaths: int = 0,
        lane: str | None = None,
    ) -> None:
        job_id = self.save(queue, items, since=since, deaths=deaths)
        if lane:
            self.commands.append(("HSET", keys.job(job_id), "lane", lane))
        self.commands.append(("LPUSH" if front else "RPUSH", keys.waiting(queue), job_id))

    def park(
        self, queue: str, agent: str, items: Sequence[QueuedEvent], obstacle: ParkReason, *, since: datetime
    ) -> None:
        self.commands += park(queue, agent, self.save(queue, items, since=since), obstacle)

    def park_job(self, queue: str, agent: str, job_id: str, obstacle: ParkReason) -> None:
        self.kept.add(job_id)
        self.commands += park(queue, agent, job_id, obstacle)

    def put_back(self, queue: str, job_id: str) -> None:
        self.kept.add(job_id)
        self.commands.append(("LPUSH", keys.waiting(queue), job_id))

    def count(self, counter: Counter, amount: int = 1) -> None:
        if amount:
            self.commands.append(increase(counter, amount))

    def save(self, queue: str, items: Sequence[QueuedEvent], *, since: datetime, deaths: int = 0) -> str:
        """The id of a new job, which is on no list yet."""
        function = EXTRACT_JOB if queue == EXTRACT_QUEUE else messages.APPLY_JOB
        body = {"events": items, **event_traces.job_fields(items)}
        job_id, save = messages.write(self.redis, queue, function, body, since=since, deaths=deaths)
        self.commands += [save, ("SADD", keys.QUEUES, keys.waiting(queue))]
        return job_id

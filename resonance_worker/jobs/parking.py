"""Jobs that wait, at no cost to their retries, for something that is not their fault.

Each agent's jobs are parked apart, so a locked folder holds up nobody else. Every so often one of them
is let out to try again, and when anything of that agent's succeeds the rest follow.
"""

import json
from typing import NamedTuple

from redis import Redis

from resonance_worker.jobs import keys
from resonance_worker.jobs.transaction import Command, evaluate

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


class Obstacle(NamedTuple):
    """`outage` marks what stops every agent, such as a full disk."""

    reason: str
    outage: bool = False


def park(queue: str, agent: str, job_id: str, obstacle: Obstacle) -> list[Command]:
    return [
        ("HSET", keys.parking(queue), agent, json.dumps(obstacle._asdict())),
        ("RPUSH", keys.parked(queue, agent), job_id),
    ]


class Parking:
    def __init__(self, redis: Redis, queue: str) -> None:
        self._redis = redis
        self._queue = queue

    def obstacles(self) -> dict[str, Obstacle]:
        entries = self._redis.hgetall(keys.parking(self._queue))
        return {keys.text(agent): Obstacle(**json.loads(entry)) for agent, entry in entries.items()}

    def release_one(self, agent: str) -> None:
        self._release(_RELEASE_ONE, agent)

    def release_all(self, agent: str) -> None:
        self._release(_RELEASE_ALL, agent)

    def _release(self, script: str, agent: str) -> None:
        names = [keys.parking(self._queue), keys.parked(self._queue, agent), keys.waiting(self._queue)]
        evaluate(self._redis, script, names, [agent])

"""Giving each shard one tick an interval, however many schedulers run."""

import logging
import threading
from datetime import UTC, datetime

from redis import Redis, RedisError

from producer.contract.times import SECOND, SKEW
from resonance_worker.jobs import keys, messages, skew
from resonance_worker.jobs.members import BEAT_SECONDS, Member
from resonance_worker.jobs.shards import shard_count
from resonance_worker.jobs.transaction import Command, commit

logger = logging.getLogger(__name__)

# The first slot that is ever seen gets no tick, since no interval has ended. A tick that is still
# waiting gives way to the new one, so a store that was down finds one, and not thousands.
_IF_NEW_SLOT = """
local last = redis.call('GET', KEYS[1])
if last and tonumber(last) >= tonumber(ARGV[2]) then return 0 end
redis.call('DEL', KEYS[1])
redis.call('SET', KEYS[1], ARGV[2])
if not last then return 0 end
for at = 2, #KEYS do
    for _, id in ipairs(redis.call('LRANGE', KEYS[at], 0, -1)) do redis.call('DEL', ARGV[3] .. id) end
    redis.call('DEL', KEYS[at])
end
"""

_IF_STILL = """
if redis.call('GET', KEYS[1]) ~= ARGV[2] then return 0 end
"""


class Scheduler:
    def __init__(self, redis: Redis, *, interval: float, shards: int) -> None:
        self.member = Member.here("scheduler")
        self._redis = redis
        self._interval = round(interval * 1e6)
        self._shards = shards

    def registration(self) -> list[Command]:
        return []

    def run(self, stopping: threading.Event) -> None:
        while not stopping.is_set():
            try:
                # Redis's clock is the one that every scheduler shares.
                seconds, microseconds = self._redis.time()
                now = seconds * 10**6 + microseconds
                self.schedule(now)
                pause = (self._interval - now % self._interval) / 1e6
            except RedisError:  # The heartbeat reports outages.
                pause = BEAT_SECONDS / 4
            stopping.wait(min(pause, BEAT_SECONDS))

    def schedule(self, now: int) -> bool:
        """Queue the ticks of the interval that holds `now`, in microseconds. False if that has been done."""
        slot = now - now % self._interval
        last = int(self._redis.get(keys.SLOT) or -1)
        if last - now > SKEW:
            self._rewind(last, slot, (last - now) / SECOND)
        if last >= slot:
            return False
        queues = [keys.tick_queue(shard) for shard in range(shard_count(self._redis, self._shards))]
        return commit(
            self._redis,
            [command for queue in queues for command in self._enqueue(queue, slot)],
            guard=_IF_NEW_SLOT,
            keys=[keys.SLOT, *map(keys.waiting, queues)],
            arguments=[slot, keys.job("")],
        )

    def _rewind(self, last: int, slot: int, seconds: float) -> None:
        """The clock was set back. Ticks resume when this interval ends, not when it reaches `last` again."""
        commands = [("SET", keys.SLOT, slot), skew.note("jump", seconds)]
        if commit(self._redis, commands, guard=_IF_STILL, keys=[keys.SLOT], arguments=[last]):
            logger.warning("Redis's clock went back by at least %s. Ticks follow it.", skew.in_words(seconds))

    def _enqueue(self, queue: str, slot: int) -> list[Command]:
        job_id, save = messages.write(
            self._redis, queue, messages.TICK_JOB, {"slot": slot}, since=datetime.now(UTC)
        )
        return [save, ("RPUSH", keys.waiting(queue), job_id), ("SADD", keys.QUEUES, keys.waiting(queue))]

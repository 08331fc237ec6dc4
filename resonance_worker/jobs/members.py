"""The processes of the service: their heartbeats in Redis, and recovering the jobs of those that die."""

import json
import logging
import math
import os
import secrets
import socket
import threading
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass, fields
from typing import Literal, Protocol, Self

from redis import Redis, RedisError

from producer.contract import times
from producer.contract.redis_connection import explain
from resonance_worker.jobs import keys, skew
from resonance_worker.jobs.rq_adapter import worker_keys
from resonance_worker.jobs.transaction import Command, commit, evaluate

logger = logging.getLogger(__name__)

BEAT_SECONDS = 2.0
DEAD_AFTER_SECONDS = 10.0

Role = Literal["worker", "store", "ticker", "scheduler"]

# Heartbeats are on Redis's clock, so that machines whose clocks disagree do not take each other for dead.
_BEAT = """
local now = redis.call('TIME')
redis.call('ZREM', KEYS[1], ARGV[2])
redis.call('ZADD', KEYS[1], now[1] .. '.' .. string.format('%06d', now[2]), ARGV[2])
"""

# A job that has outlived two workers goes to the back, so that it holds up nothing if it is what kills them.
_REMOVE = """
local heartbeats, members, held, waiting, counters, worker, workers, queue_workers = unpack(KEYS)
local name, job_prefix, died, silence = ARGV[1], ARGV[2], ARGV[3] == '1', tonumber(ARGV[4])
local last = tonumber(redis.call('ZSCORE', heartbeats, name) or 0)
if silence > 0 and math.abs(tonumber(redis.call('TIME')[1]) - last) + 1 < silence then return 0 end
redis.call('ZREM', heartbeats, name)
redis.call('HDEL', members, name)
redis.call('DEL', worker)
redis.call('SREM', workers, worker)
redis.call('SREM', queue_workers, worker)
local ids = redis.call('LRANGE', held, 0, -1)
redis.call('DEL', held)
for at = #ids, 1, -1 do
    local job = job_prefix .. ids[at]
    if redis.call('EXISTS', job) == 1 then
        local deaths = died and redis.call('HINCRBY', job, 'deaths', 1) or 0
        redis.call(deaths > 1 and 'RPUSH' or 'LPUSH', waiting, ids[at])
    end
end
if died then redis.call('HINCRBY', counters, 'recovered', #ids) end
return #ids
"""

REDIS_SECONDS = 5
"""How long the service's own processes wait for an answer from Redis before they connect afresh."""

# After an outage, a sleep or a clock's jump everyone looks dead, so all get this long to be heard again.
PATIENCE_SECONDS = 3 * BEAT_SECONDS


@dataclass(frozen=True)
class Member:
    """A worker or a scheduler. A store is two members: its write worker ("store") and its "ticker".

    `folder` identifies a store's shard folder, wherever that is mounted.
    """

    name: str
    role: Role
    host: str
    pid: int
    queue: str = ""
    shard: int | None = None
    address: str | None = None
    folder: str | None = None

    @classmethod
    def here(cls, role: Role, queue: str = "") -> Self:
        return cls(f"{role}-{secrets.token_hex(6)}", role, socket.gethostname(), os.getpid(), queue)

    @classmethod
    def from_json(cls, text: bytes | str) -> Self:
        known = {field.name for field in fields(cls)}
        return cls(**{name: value for name, value in json.loads(text).items() if name in known})

    @property
    def is_local(self) -> bool:
        return self.host == socket.gethostname()


class Members:
    def __init__(self, redis: Redis) -> None:
        self._redis = redis

    def beat(self, member: Member, also: Iterable[Command] = ()) -> None:
        entry = json.dumps(asdict(member) | {"clock": time.time()})
        commands = [("HSET", keys.MEMBERS, member.name, entry), *also]
        commit(self._redis, commands, guard=_BEAT, keys=[keys.HEARTBEATS], arguments=[member.name])

    def silences(self) -> dict[Member, float]:
        """Every member, alive or not, with the seconds since its last heartbeat."""
        # A beat from the future was given before the clock was set back, and must not keep the dead alive.
        beats, now = self._beats()
        return {Member.from_json(entry): abs(now - at) for entry, at in beats}

    def leads(self) -> dict[Member, float]:
        """By how many seconds each living member's clock is ahead of Redis's."""
        beats, now = self._beats()
        return {
            Member.from_json(entry): json.loads(entry).get("clock", at) - at
            for entry, at in beats
            if abs(now - at) < DEAD_AFTER_SECONDS
        }

    def _beats(self) -> tuple[list[tuple[bytes, float]], float]:
        pipeline = self._redis.pipeline(transaction=False)
        pipeline.hgetall(keys.MEMBERS)
        pipeline.zrange(keys.HEARTBEATS, 0, -1, withscores=True)
        pipeline.time()
        members, beats, (seconds, microseconds) = pipeline.execute()
        return [(members[name], at) for name, at in beats if name in members], seconds + microseconds / 1e6

    def alive(self) -> list[Member]:
        return [member for member, silence in self.silences().items() if silence < DEAD_AFTER_SECONDS]

    def local_pids(self) -> set[int]:
        return {member.pid for member in self.alive() if member.is_local}

    def leave(self, member: Member) -> None:
        """Give back the jobs that a member still holds, with no mark against them."""
        self._remove(member, died=False, silence=0)

    def recover(self, member: Member, *, silence: float = 0) -> None:
        """Requeue a dead member's jobs, unless it has been heard from in the last `silence` seconds."""
        if recovered := self._remove(member, died=True, silence=silence):
            logger.warning("Requeued %d jobs of %s, which died on %s.", recovered, member.name, member.host)

    def recover_silent(self) -> None:
        for member, silence in self.silences().items():
            if silence >= DEAD_AFTER_SECONDS:
                self.recover(member, silence=DEAD_AFTER_SECONDS)

    def _remove(self, member: Member, *, died: bool, silence: float) -> int:
        lists = [keys.held(member.name), keys.waiting(member.queue)]
        names = [
            keys.HEARTBEATS,
            keys.MEMBERS,
            *lists,
            keys.COUNTERS,
            *worker_keys(member.name, member.queue),
        ]
        return int(evaluate(self._redis, _REMOVE, names, [member.name, keys.job(""), int(died), silence]))


def clock_warnings(redis: Redis) -> list[str]:
    """For the status: clocks that jumped in the last hour, and hosts whose clocks differ from Redis's now."""
    leads = {member.host: lead for member, lead in Members(redis).leads().items()}
    return [*skew.noted(redis), *skew.differences(leads)]


class OutageLog:
    """Logs an outage of Redis once, however often it is met."""

    def __init__(self, who: str) -> None:
        self._who = who
        self.ongoing = False

    def met(self, error: Exception) -> None:
        if not self.ongoing:
            logger.warning("The %s will keep trying: %s", self._who, explain(error))
        self.ongoing = True

    def ended(self) -> None:
        if self.ongoing:
            logger.info("The %s has Redis again.", self._who)
        self.ongoing = False


class HeartbeatSource(Protocol):
    member: Member

    def registration(self) -> list[Command]: ...


class Heartbeat:
    """`check` runs before every beat. If it raises, this process has no place in the service."""

    def __init__(
        self,
        redis: Redis,
        sources: Sequence[HeartbeatSource],
        *,
        check: Callable[[], None] = lambda: None,
        clock: Callable[[], float] = time.time,
    ) -> None:
        self._redis = redis
        self._members = Members(redis)
        self._sources = sources
        self._check = check
        self._clock = clock
        self._outage = OutageLog(sources[-1].member.role)
        self._last_beat = -math.inf
        self._in_touch_since = math.inf
        self._settings: tuple[float, float] | None = None

    def run(self, stopping: threading.Event) -> None:
        while not stopping.is_set():
            self.beat()
            stopping.wait(BEAT_SECONDS / 4 if self._outage.ongoing else BEAT_SECONDS)

    def beat(self) -> None:
        times.steady()  # So that it sees a jump end or last, even with no work or no Redis.
        try:
            self._check()
            for one in self._sources:
                self._members.beat(one.member, one.registration())
            if jump := self._jump():
                logger.warning("The clock of this machine or of Redis jumped by %s.", skew.in_words(jump))
                commit(self._redis, [skew.note("jump", jump)])
            if self._has_stayed_in_touch(has_jumped=bool(jump)):
                self._members.recover_silent()
        except RedisError as error:
            self._outage.met(error)
        else:
            self._outage.ended()

    def _jump(self) -> float:
        """The seconds by which our clock or Redis's was set since the last beat, or 0."""
        theirs, running = self._redis.time()[0], times.uptime() / times.SECOND
        before, self._settings = self._settings, (time.time() - running, theirs - running)
        jump = max(abs(new - old) for new, old in zip(self._settings, before or self._settings, strict=True))
        return jump if jump > times.SKEW / times.SECOND else 0.0

    def _has_stayed_in_touch(self, *, has_jumped: bool) -> bool:
        now = self._clock()
        if has_jumped or self._outage.ongoing or not 0 <= now - self._last_beat <= PATIENCE_SECONDS:
            self._in_touch_since = now
        self._last_beat = now
        return now - self._in_touch_since >= PATIENCE_SECONDS

"""The state of the whole service, as Redis knows it."""

from collections.abc import Iterable, Iterator, Mapping
from datetime import UTC, datetime
from typing import NamedTuple, NotRequired, get_args

from redis import Redis, RedisError
from typing_extensions import TypedDict

from producer.contract.redis_connection import explain
from producer.contract.wire import ADMIT_BELOW, EXTRACT_QUEUE, memory_share
from resonance_worker.jobs import keys, redis_fitness
from resonance_worker.jobs.dead_letters import DeadLetters
from resonance_worker.jobs.members import DEAD_AFTER_SECONDS, Member, Members, clock_warnings
from resonance_worker.jobs.settlement import NEWER_FORMAT, Counter, ParkedJobs, ParkReason
from resonance_worker.jobs.shards import CopyState, published_copies, shard_count
from resonance_worker.jobs.sorting import MOST_LIVE_EVENTS
from resonance_worker.jobs.transaction import evaluate
from resonance_worker.settings import Settings

MOST_OBSTACLES_SHOWN = 5

SAMPLE_JOBS = 1000
LATE_COPY_SECONDS = 120
LATE_LIVE_SECONDS = 20

# A job's description gives its number of events, so no arguments are read. Until a job has been sorted,
# that number is all that tells whether it is live.
_MEASURE = """
local job_prefix, sample, live_prefix, most_live = ARGV[1], tonumber(ARGV[2]), ARGV[3], tonumber(ARGV[4])
local events, oldest, oldest_live = 0, false, false

local function measure(list)
    local ids, sampled = redis.call('LRANGE', list, 0, sample - 1), 0
    for _, id in ipairs(ids) do
        local job = redis.call('HMGET', job_prefix .. id, 'description', 'created_at', 'lane')
        local count, since, lane = tonumber(string.match(job[1] or '', '(%d+) events$') or 1), job[2], job[3]
        local is_live = count <= most_live
        if lane then is_live = string.sub(lane, 1, #live_prefix) == live_prefix end
        sampled = sampled + count
        if since and (not oldest or since < oldest) then oldest = since end
        if since and is_live and (not oldest_live or since < oldest_live) then oldest_live = since end
    end
    if #ids > 0 then events = events + math.floor(sampled * redis.call('LLEN', list) / #ids) end
end

for _, key in ipairs(KEYS) do
    if redis.call('TYPE', key).ok == 'zset' then
        for _, lane in ipairs(redis.call('ZRANGE', key, 0, -1)) do measure(key .. ':' .. lane) end
    else
        measure(key)
    end
end
return {events, oldest, oldest_live}
"""


class StatusReport(TypedDict):
    """`ready` says that events flow. `problems` gives the reasons if not, and warnings either way.

    `backlog` counts events accepted and not yet stored, and `parked` those of them that wait for a
    repair. `oldest_age` is the seconds that the oldest has waited, and `live_wait` the same without bulk
    and parked events. `unfinished` counts the stored messages of long events that still lack vectors or
    notes. `persistent` is null when Redis does not say. With a copy off the machine, `copy_lag` is the
    age in seconds of the oldest change that it lacks.
    """

    ready: bool
    problems: list[str]
    backlog: int
    parked: int
    oldest_age: float | None
    live_wait: float | None
    unfinished: int
    workers: int
    stores: int
    shards: int
    schedulers: int
    dead_letters: int
    persistent: bool | None
    counters: dict[str, int]
    copy_lag: NotRequired[float]


def report(redis: Redis, settings: Settings) -> StatusReport:
    """A Redis that cannot be reached is a problem in the report, not an error."""
    try:
        status = _report(redis, settings)
        if copies := published_copies(redis, status["shards"]):
            status["copy_lag"] = max(copy.lag for copy in copies.values())
            status["problems"] += _copy_warnings(copies)
        return status
    except RedisError as error:
        return StatusReport(
            ready=False,
            problems=[explain(error)],
            backlog=0,
            parked=0,
            oldest_age=None,
            live_wait=None,
            unfinished=0,
            workers=0,
            stores=0,
            shards=settings.shards,
            schedulers=0,
            dead_letters=0,
            persistent=None,
            counters={},
        )


def _report(redis: Redis, settings: Settings) -> StatusReport:
    shards = shard_count(redis, settings.shards)
    silences = Members(redis).silences()
    alive = [member for member, silence in silences.items() if silence < DEAD_AFTER_SECONDS]
    roles = [member.role for member in alive]
    obstacles = _obstacles(redis, shards)
    parked = [keys.parked(queue, agent) for queue, agent in obstacles]
    moving = moving_lists(shards, silences)
    backlog = measure_backlog(redis, [*moving, *parked])
    live_wait = (measure_backlog(redis, moving) if parked else backlog).live_age
    fitness, dead = redis_fitness.examine(redis), len(DeadLetters(redis))
    stoppages = list(_stoppages(redis, alive, shards))
    return StatusReport(
        ready=not stoppages and not any(obstacle.outage for obstacle in obstacles.values()),
        problems=[
            *(stoppages or _lateness(live_wait)),
            *_waits(obstacles),
            *_warnings(roles.count("scheduler"), dead),
            *fitness.warnings,
            *clock_warnings(redis),
        ],
        backlog=backlog.events,
        parked=measure_backlog(redis, parked).events if parked else 0,
        oldest_age=backlog.age,
        live_wait=live_wait,
        unfinished=sum(map(int, redis.hvals(keys.UNFINISHED))),
        workers=roles.count("worker"),
        stores=roles.count("store"),
        shards=shards,
        schedulers=roles.count("scheduler"),
        dead_letters=dead,
        persistent=fitness.persistent,
        counters=read_counters(redis),
    )


def moving_lists(shards: int, members: Mapping[Member, float]) -> list[str]:
    """The lists of the jobs of events that are queued or in progress. A set of lanes stands for its lists."""
    held = [keys.held(member.name) for member in members if member.role in ("worker", "store")]
    return [*map(keys.waiting, _queues(shards)), *map(keys.lanes, _queues(shards)), *held]


def _queues(shards: int) -> list[str]:
    return [EXTRACT_QUEUE, *map(keys.apply_queue, range(shards))]


def _obstacles(redis: Redis, shards: int) -> dict[tuple[str, str], ParkReason]:
    return {
        (queue, agent): obstacle
        for queue in _queues(shards)
        for agent, obstacle in ParkedJobs(redis, queue).obstacles().items()
    }


def _copy_warnings(copies: Mapping[int, CopyState]) -> Iterator[str]:
    for shard, (lag, problem) in copies.items():
        if problem or lag > LATE_COPY_SECONDS:
            advice = problem or "Check the speed of the way to RESONANCE_COPY_TO."
            yield f"The copy of shard {shard} is {lag:.0f} s behind, and Redis keeps its events. {advice}"


def _stoppages(redis: Redis, alive: list[Member], shards: int) -> Iterator[str]:
    if not any(member.role == "worker" for member in alive):
        yield "No extract worker is running. Start one with `resonance worker`."
    served = {member.shard for member in alive if member.role == "store"}
    if missing := [str(shard) for shard in range(shards) if shard not in served]:
        yield f"No store is running for shard {', '.join(missing)}. Start it with `resonance store`."
    if (share := memory_share(redis)) >= ADMIT_BELOW:
        yield f"Redis is at {share:.0%} of its maxmemory and admits no events. Add workers, or raise it."
    if redis.exists(keys.SUSPENDED):
        yield "The workers are suspended. Run `rq resume`."


def _lateness(live_wait: float | None) -> Iterator[str]:
    if live_wait and live_wait > LATE_LIVE_SECONDS:
        yield f"A live event has waited {live_wait:.0f} s. If that lasts, start another `resonance worker`."


def _waits(obstacles: Mapping[tuple[str, str], ParkReason]) -> Iterator[str]:
    for (_, agent), obstacle in sorted(obstacles.items())[:MOST_OBSTACLES_SHOWN]:
        whose = "" if agent == NEWER_FORMAT else f"Events of agent {agent!r} are waiting. "
        yield whose + obstacle.reason
    if len(obstacles) > MOST_OBSTACLES_SHOWN:
        yield f"Events of {len(obstacles) - MOST_OBSTACLES_SHOWN} more agents are waiting."


def _warnings(schedulers: int, dead: int) -> Iterator[str]:
    if not schedulers:
        yield "No scheduler is running, so nothing fades or is purged. Start one with `resonance scheduler`."
    if dead:
        yield f"Dead letters: {dead}. See them with `resonance dead-letters list`."


class Backlog(NamedTuple):
    """`events` is exact up to `SAMPLE_JOBS` jobs a list, and estimated from those beyond."""

    events: int
    oldest: datetime | None
    oldest_live: datetime | None

    @property
    def age(self) -> float | None:
        return _age(self.oldest)

    @property
    def live_age(self) -> float | None:
        return _age(self.oldest_live)


def _age(since: datetime | None) -> float | None:
    return max(0.0, (datetime.now(UTC) - since).total_seconds()) if since else None


def measure_backlog(redis: Redis, lists: Iterable[str]) -> Backlog:
    """Over lists of job ids. It is one step in Redis, so a job that is moving between them is seen once."""
    arguments = (keys.job(""), SAMPLE_JOBS, keys.LIVE, MOST_LIVE_EVENTS)
    events, *times = evaluate(redis, _MEASURE, list(lists), arguments)
    return Backlog(events, *(datetime.fromisoformat(keys.text(one)) if one else None for one in times))


def read_counters(redis: Redis) -> dict[str, int]:
    names = get_args(Counter)
    return {
        name: int(value or 0) for name, value in zip(names, redis.hmget(keys.COUNTERS, names), strict=True)
    }

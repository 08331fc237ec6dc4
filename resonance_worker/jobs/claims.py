"""Taking jobs off a queue: losing none at a death, live events before bulk, and agents in turns.

A job that names a lane is moved from its queue to that lane, of which each agent has a live and a bulk one.
All of a claim is one script, so several lists are as safe as one. RQ's own pop from several is not.
"""

from typing import NamedTuple

from redis import Redis, ResponseError

from resonance_worker.jobs import keys
from resonance_worker.jobs.members import Member
from resonance_worker.jobs.settlement import Settlement
from resonance_worker.jobs.transaction import Word, commit, evaluate

WAIT_SECONDS = 1
BULK_WAITS = 16
"""The turns that a bulk lane lets pass when live events keep coming, before it has one."""

# Only a known member may claim, or nobody would look for its list. What it already holds comes first, which
# makes a claim whose reply was lost safe to repeat. A job whose worker died is claimed alone.
#
# A lane's score is the turn at which it is due. A live lane that was empty is due at once, and one that has
# had its turn is due after all others. Only live lanes that are due share a claim. Jobs with no lane come
# before any, but not twice running unless they are many, or a trickle could keep a worker from the lanes.
_CLAIM = """
local waiting, held, heartbeats, suspended, lanes, counters = unpack(KEYS)
local name, job_prefix, lane_prefix, bulk_prefix = ARGV[1], ARGV[2], ARGV[3], ARGV[4]
local most_jobs, most_bytes, most_weight = tonumber(ARGV[5]), tonumber(ARGV[6]), tonumber(ARGV[7])
local bulk_waits, lanes_first = tonumber(ARGV[8]), ARGV[9] == '1'
if not redis.call('ZSCORE', heartbeats, name) or redis.call('EXISTS', suspended) == 1 then return false end
local ids, load, full = redis.call('LRANGE', held, 0, -1), 0, false
local turn = tonumber(redis.call('HGET', counters, lanes) or 0)

local function is_bulk(lane) return string.sub(lane, 1, #bulk_prefix) == bulk_prefix end

local function due(lane, has_had_turn)
    local others = redis.call('ZCARD', lanes)
    return turn + (is_bulk(lane) and others + bulk_waits or has_had_turn and others or 0)
end

local function take(list, id, weight, most)
    local suspect = redis.call('HEXISTS', job_prefix .. id, 'deaths') == 1
    load = load + tonumber(weight or redis.call('HSTRLEN', job_prefix .. id, 'data'))
    full = #ids > 0 and (suspect or load > most)
    if full then return end
    redis.call('RPUSH', held, redis.call('LPOP', list))
    ids[#ids + 1] = id
    full = suspect or #ids == most_jobs
end

local function from_queue()
    while not full do
        local id = redis.call('LINDEX', waiting, 0)
        if not id then return end
        local lane, deaths = unpack(redis.call('HMGET', job_prefix .. id, 'lane', 'deaths'))
        if lane then
            redis.call(deaths == '1' and 'LPUSH' or 'RPUSH', lane_prefix .. lane, redis.call('LPOP', waiting))
            redis.call('ZADD', lanes, 'NX', due(lane, false), lane)
        elseif #ids == 0 and lanes_first and redis.call('EXISTS', lanes) == 1
            and redis.call('LLEN', waiting) < most_jobs then
            return
        else
            take(waiting, id, false, most_bytes)
        end
    end
end

local function from_lanes()
    local began = turn
    while not full do
        local lane, score = unpack(redis.call('ZRANGE', lanes, 0, 0, 'WITHSCORES'))
        if not lane or (#ids > 0 and (is_bulk(lane) or tonumber(score) > began)) then return end
        local list, before = lane_prefix .. lane, #ids
        while not full and redis.call('EXISTS', list) == 1 do
            local id = redis.call('LINDEX', list, 0)
            take(list, id, redis.call('HGET', job_prefix .. id, 'weight'), most_weight)
        end
        if #ids > before then turn = redis.call('HINCRBY', counters, lanes, 1) end
        if redis.call('EXISTS', list) == 0 then
            redis.call('ZREM', lanes, lane)
        elseif #ids > before then
            redis.call('ZADD', lanes, due(lane, true), lane)
        end
        full = full or (#ids > 0 and is_bulk(lane))
    end
end

if #ids == 0 then from_queue() end
if #ids == 0 then from_lanes() end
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
    """The most to claim at once, which one job may exceed. `bytes` counts compressed arguments.

    From lanes, `weight` takes its place if it is given.
    """

    jobs: int
    bytes: int
    weight: int | None = None


class Claims:
    """Takes jobs off a queue so that no death, at any moment, can lose one.

    A claimed job's id moves to its worker's own list in one step, and leaves it in the step that records
    the outcome. If the worker stops beating in between, `Members.recover` puts the list back on the queue.
    """

    def __init__(self, redis: Redis, member: Member, size: BatchSize) -> None:
        self._redis = redis
        self._name, self._queue = member.name, member.queue
        self._waiting = keys.waiting(member.queue)
        self._held = keys.held(member.name)
        self._limits = [size.jobs, size.bytes, size.weight or size.bytes, BULK_WAITS]
        self._lanes_first = False

    def take(self) -> Claimed | None:
        """The next jobs, if any wait. None while this member may not claim."""
        lanes = keys.lanes(self._queue)
        names = [self._waiting, self._held, keys.HEARTBEATS, keys.SUSPENDED, lanes, keys.COUNTERS]
        prefixes = [keys.job(""), keys.lane(self._queue, ""), keys.BULK]
        arguments: list[Word] = [self._name, *prefixes, *self._limits, int(self._lanes_first)]
        jobs = evaluate(self._redis, _CLAIM, names, arguments)
        if jobs is None:
            return None
        claimed = {keys.text(job_id): dict(zip(flat[::2], flat[1::2], strict=True)) for job_id, flat in jobs}
        self._lanes_first = any(b"lane" not in fields for fields in claimed.values())
        return claimed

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

"""Taking jobs off a queue so that no death, at any moment, can lose one.

A claimed job's id moves to its worker's own list in one step, and leaves it in the step that records
the outcome. If the worker stops beating in between, `Members.bury` puts the list back on the queue.
"""

from typing import NamedTuple

from redis import Redis, ResponseError

from resonance_worker.jobs import keys
from resonance_worker.jobs.members import Member
from resonance_worker.jobs.settlement import Settlement
from resonance_worker.jobs.transaction import commit, evaluate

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

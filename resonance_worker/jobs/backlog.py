"""How much is waiting in Redis, and since when."""

from collections.abc import Iterable
from datetime import UTC, datetime
from typing import NamedTuple

from redis import Redis
from rq.utils import utcparse

from resonance_worker.jobs import keys
from resonance_worker.jobs.transaction import evaluate

SAMPLE_JOBS = 1000

# A job's description gives its number of events, so no arguments are read.
_MEASURE = """
local events, oldest = 0, false
for _, list in ipairs(KEYS) do
    local ids, sampled = redis.call('LRANGE', list, 0, tonumber(ARGV[2]) - 1), 0
    for _, id in ipairs(ids) do
        local job = redis.call('HMGET', ARGV[1] .. id, 'description', 'created_at')
        sampled = sampled + tonumber(string.match(job[1] or '', '(%d+) events$') or 1)
        if job[2] and (not oldest or job[2] < oldest) then oldest = job[2] end
    end
    if #ids > 0 then events = events + math.floor(sampled * redis.call('LLEN', list) / #ids) end
end
return {events, oldest}
"""


class Backlog(NamedTuple):
    """`events` is exact up to `SAMPLE_JOBS` jobs a list, and estimated from those beyond."""

    events: int
    oldest: datetime | None

    @property
    def age(self) -> float | None:
        return max(0.0, (datetime.now(UTC) - self.oldest).total_seconds()) if self.oldest else None


def measure(redis: Redis, lists: Iterable[str]) -> Backlog:
    """Over lists of job ids. It is one step in Redis, so a job that is moving between them is seen once."""
    events, oldest = evaluate(redis, _MEASURE, list(lists), [keys.job(""), SAMPLE_JOBS])
    return Backlog(events, utcparse(keys.text(oldest)).replace(tzinfo=UTC) if oldest else None)

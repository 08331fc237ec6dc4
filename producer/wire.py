"""Events as RQ jobs: the only thing that producers and workers have to agree on."""

from collections.abc import Iterator, Sequence

from redis import Redis
from redis.exceptions import RedisError, ResponseError
from rq import Queue
from rq.serializers import JSONSerializer

from producer.errors import UnavailableError
from producer.events import Event, text_size
from producer.redis_connection import explain

FORMAT = 1
EXTRACT_QUEUE = "resonance-extract"
EXTRACT_JOB = "resonance_worker.jobs.tasks.extract"

# Either bound is about a second of a worker's time, so several workers share a burst.
JOB_EVENTS = 32
JOB_TEXT_BYTES = 16_000

ADMIT_BELOW = 0.6
"""The share of `maxmemory` above which no event is admitted. Extraction needs the rest for its output."""


def enqueue_events(redis: Redis, events: Sequence[Event], *, queue: str = EXTRACT_QUEUE) -> None:
    """Queue accepted events in one transaction. After `UnavailableError`, send the same events again."""
    jobs = [
        Queue.prepare_data(
            EXTRACT_JOB,
            args=({"format": FORMAT, "events": batch},),
            # RQ logs the description, and would otherwise make it from the arguments.
            description=f"extract {len(batch)} events",
            timeout=-1,
            result_ttl=0,
        )
        for batch in job_batches(events)
    ]
    try:
        _check_room(redis)
        Queue(queue, connection=redis, serializer=JSONSerializer).enqueue_many(jobs)
    except (RedisError, OSError) as error:
        raise UnavailableError(explain(error)) from None


def job_batches(events: Sequence[Event]) -> Iterator[list[Event]]:
    """Split events into jobs, in order. An event that is over the bound by itself gets its own job."""
    batch: list[Event] = []
    total = 0
    for event in events:
        size = text_size(event)
        if batch and (len(batch) == JOB_EVENTS or total + size > JOB_TEXT_BYTES):
            yield batch
            batch, total = [], 0
        batch.append(event)
        total += size
    if batch:
        yield batch


def memory_share(redis: Redis) -> float:
    """How much of its `maxmemory` Redis uses: 0 when it has no limit, or will not say."""
    try:
        memory = redis.info("memory")
    except ResponseError:
        return 0.0
    limit = memory.get("maxmemory")
    return (
        float((memory["used_memory"] - memory.get("mem_not_counted_for_evict", 0)) / limit) if limit else 0.0
    )


def _check_room(redis: Redis) -> None:
    if (share := memory_share(redis)) >= ADMIT_BELOW:
        raise UnavailableError(
            f"Redis is at {share:.0%} of its maxmemory and admits events below {ADMIT_BELOW:.0%}. "
            "Add workers, or raise maxmemory."
        )

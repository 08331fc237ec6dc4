"""Events as RQ jobs: the only thing that producers and workers have to agree on."""

import zlib
from collections.abc import Iterator, Sequence
from typing import Any

import orjson
from redis import Redis
from redis.client import Pipeline
from redis.exceptions import RedisError, ResponseError
from rq import Queue
from rq.job import Job
from rq.serializers import JSONSerializer

from producer.contract import event_traces
from producer.contract.errors import UnavailableError
from producer.contract.events import Event, text_size
from producer.contract.redis_connection import explain

FORMAT = 1
EXTRACT_QUEUE = "resonance-extract"
EXTRACT_JOB = "resonance_worker.jobs.tasks.extract"

# Either bound is about a second of a worker's time, so several workers share a burst.
JOB_EVENTS = 32
JOB_TEXT_BYTES = 16_000

# RQ requires zlib's framing. Real compression would cost the agent's process more than all else together.
_COMPRESSION = zlib.Z_NO_COMPRESSION

ADMIT_BELOW = 0.6
"""The share of `maxmemory` above which no event is admitted. Extraction needs the rest for its output."""


def enqueue_events(redis: Redis, events: Sequence[Event], *, queue: str = EXTRACT_QUEUE) -> None:
    """Queue accepted events in one transaction. After `UnavailableError`, send the same events again."""
    try:
        _check_room(redis)
        with redis.pipeline() as transaction:
            _add_jobs(transaction, Queue(queue, connection=redis, serializer=JSONSerializer), events)
            transaction.execute()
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


def _add_jobs(transaction: Pipeline, queue: Queue, events: Sequence[Event]) -> None:
    """What `Queue.enqueue_many` writes, only faster: RQ makes one job, and the rest are copies."""
    template = queue.create_job(EXTRACT_JOB, timeout=-1, result_ttl=0)
    template.enqueued_at = template.created_at
    fields: dict[Any, Any] = {name: value for name, value in template.to_dict().items() if value != ""}
    ids: list[str] = []
    for batch in job_batches(events):
        ids.append(f"{template.id}-{len(ids)}")
        message = {"format": FORMAT, "events": batch, **event_traces.job_fields(batch)}
        call = orjson.dumps([EXTRACT_JOB, None, [message], {}])
        # RQ logs the description, so it holds no text. The backlog is counted from it.
        own: dict[Any, Any] = {
            "data": zlib.compress(call, _COMPRESSION),
            "description": f"extract {len(batch)} events",
        }
        transaction.hset(Job.key_for(ids[-1]), mapping={**fields, **own})
    if ids:
        transaction.sadd(queue.redis_queues_keys, queue.key)
        transaction.rpush(queue.key, *ids)

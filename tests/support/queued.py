"""Reading what producers have put in Redis, through RQ, as any worker would."""

from typing import Any

from redis import Redis
from rq import Queue
from rq.job import Job
from rq.serializers import JSONSerializer

from producer.contract.redis_connection import connect
from producer.contract.wire import EXTRACT_QUEUE


def queued_jobs(redis: Redis) -> list[Job]:
    return Queue(EXTRACT_QUEUE, connection=redis, serializer=JSONSerializer).jobs


def queued_events(url: str) -> list[dict[str, Any]]:
    with connect(url, timeout=30) as redis:
        return [event for job in queued_jobs(redis) for event in job.args[0]["events"]]


def queued_ids(url: str) -> list[str]:
    return [event["id"] for event in queued_events(url)]

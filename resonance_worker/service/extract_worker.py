"""An extract worker's process."""

import logging
import threading
import time
from functools import partial

from redis import Redis

from producer.contract.redis_connection import connect, redact
from producer.contract.wire import EXTRACT_JOB, EXTRACT_QUEUE, memory_share
from resonance_worker.jobs import keys, tasks
from resonance_worker.jobs.claims import BatchSize
from resonance_worker.jobs.isolation import IsolatingHandler
from resonance_worker.jobs.members import REDIS_SECONDS, Heartbeat, Member
from resonance_worker.jobs.shards import shard_count
from resonance_worker.jobs.sorting import SortingHandler
from resonance_worker.jobs.worker import Worker
from resonance_worker.language.reader import Language
from resonance_worker.rules import effort
from resonance_worker.service.threads import ThreadGroup, exit_now
from resonance_worker.settings import Settings

logger = logging.getLogger(__name__)

SORTED_AT_ONCE = BatchSize(jobs=256, bytes=2_000_000)
REMOTE_TURN = effort.SECOND
"""An endpoint's time goes by the request more than by the text."""
PAUSE_ABOVE = 0.85
STUCK_SECONDS = 1800
GRACE_SECONDS = 2


def build_worker(redis: Redis, settings: Settings, language: Language, stopping: threading.Event) -> Worker:
    turn = REMOTE_TURN if settings.embedder_url else effort.TURN
    extracting = IsolatingHandler(EXTRACT_QUEUE, EXTRACT_JOB, partial(tasks.extract, language, settings))
    return Worker(
        redis,
        Member.here("worker", EXTRACT_QUEUE),
        SortingHandler(extracting, turn),
        size=SORTED_AT_ONCE._replace(weight=turn),
        stopping=stopping,
        paused=partial(_must_wait_for_stores, redis, settings),
    )


def _must_wait_for_stores(redis: Redis, settings: Settings) -> bool:
    """Extraction's output is larger than its input, so the stores must empty a nearly full Redis."""
    if memory_share(redis) < PAUSE_ABOVE:
        return False
    queues = [keys.apply_queue(shard) for shard in range(shard_count(redis, settings.shards))]
    return bool(
        redis.exists(*map(keys.waiting, queues), *map(keys.lanes, queues), *map(keys.parking, queues))
    )


def serve(settings: Settings) -> None:
    redis = connect(settings.redis_address, timeout=REDIS_SECONDS)
    language = Language.from_settings(settings)
    tasks.load_models(language, settings)
    threads = ThreadGroup()
    worker = build_worker(redis, settings, language, threads.stopping)
    threads.stop_on_signals()
    threads.start("heartbeat", partial(Heartbeat(redis, [worker]).run, threads.stopping))
    threads.start("worker", worker.work)
    logger.info("Worker %s takes events from %s.", worker.name, redact(settings.redis_address))
    while threads.goes_on():
        _exit_if_stuck(worker)
    finished = threads.finish(GRACE_SECONDS)
    worker.leave(died=threads.failed)
    threads.raise_failure()
    if not finished:
        exit_now(0)


def _exit_if_stuck(worker: Worker) -> None:
    """A thread cannot be killed, so the process dies in its place, and its events are isolated as usual."""
    since = worker.busy_since
    if since is not None and time.monotonic() - since > STUCK_SECONDS:
        logger.error("Worker %s has spent %d s on one batch, and exits.", worker.name, STUCK_SECONDS)
        exit_now(1)

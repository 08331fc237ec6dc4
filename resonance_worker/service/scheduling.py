"""The scheduler's process."""

import logging
from contextlib import suppress
from functools import partial

from redis import RedisError

from producer.redis_connection import connect, redact
from resonance_worker.jobs.heartbeat import REDIS_SECONDS, Heartbeat
from resonance_worker.jobs.members import Members
from resonance_worker.jobs.scheduler import Scheduler
from resonance_worker.service.lifetime import Lifetime
from resonance_worker.settings import Settings

logger = logging.getLogger(__name__)


def serve(settings: Settings) -> None:
    redis = connect(settings.redis_address, timeout=REDIS_SECONDS)
    scheduler = Scheduler(redis, interval=settings.generation_interval, shards=settings.shards)
    lifetime = Lifetime()
    lifetime.stop_on_signals()
    lifetime.start("scheduler", partial(scheduler.run, lifetime.stopping))
    lifetime.start("heartbeat", partial(Heartbeat(redis, [scheduler]).run, lifetime.stopping))
    logger.info(
        "The scheduler ticks every %g s, on %s.", settings.generation_interval, redact(settings.redis_address)
    )
    lifetime.wait()
    lifetime.finish(grace=1)
    with suppress(RedisError):
        Members(redis).leave(scheduler.member)
    lifetime.raise_failure()

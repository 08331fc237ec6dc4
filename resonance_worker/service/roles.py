"""The processes of the service. Each runs until SIGINT or SIGTERM, and imports only what it needs."""

import ctypes
import gc
import logging
import os
import platform
from contextlib import suppress
from functools import partial
from importlib import import_module

from redis import RedisError

from producer.contract.redis_connection import connect, redact
from resonance_worker.jobs.members import REDIS_SECONDS, Heartbeat, Members
from resonance_worker.jobs.scheduler import Scheduler
from resonance_worker.logs import configure_logging
from resonance_worker.service.span_export import export_spans
from resonance_worker.service.threads import ThreadGroup
from resonance_worker.settings import Settings

_M_ARENA_MAX = -8


def run_worker(settings: Settings) -> None:
    _prepare(settings)
    if settings.tracing:
        export_spans("worker")
    from resonance_worker.service.extract_worker import serve

    serve(settings)


def run_store(settings: Settings) -> None:
    _prepare(settings)
    if settings.tracing:
        export_spans("store")
    _share_one_heap()
    from resonance_worker.service.store import serve

    _freeze_modules()
    serve(settings)


def _freeze_modules() -> None:
    """A full collection stops every recall while it walks all objects, and most are those of modules.

    The models come later, and are not frozen, since a worn spaCy pipeline has to be freed.
    """
    import_module("spacy")
    gc.collect()
    gc.freeze()


def _prepare(settings: Settings) -> None:
    configure_logging(settings)
    # Each of these libraries would otherwise start a thread per core, in every process.
    for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "RAYON_NUM_THREADS"):
        os.environ.setdefault(variable, str(settings.model_threads))


def _share_one_heap() -> None:
    """glibc gives each thread a heap of its own, and a store's many threads would fill each to its peak."""
    if platform.libc_ver()[0] == "glibc" and "MALLOC_ARENA_MAX" not in os.environ:
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)


logger = logging.getLogger(__name__)


def run_scheduler(settings: Settings) -> None:
    _prepare(settings)
    redis = connect(settings.redis_address, timeout=REDIS_SECONDS)
    scheduler = Scheduler(redis, interval=settings.generation_interval, shards=settings.shards)
    threads = ThreadGroup()
    threads.stop_on_signals()
    threads.start("scheduler", partial(scheduler.run, threads.stopping))
    threads.start("heartbeat", partial(Heartbeat(redis, [scheduler]).run, threads.stopping))
    logger.info(
        "The scheduler ticks every %g s, on %s.", settings.generation_interval, redact(settings.redis_address)
    )
    threads.wait()
    threads.finish(grace=1)
    with suppress(RedisError):
        Members(redis).leave(scheduler.member)
    threads.raise_failure()

"""The processes of the service. Each runs until SIGINT or SIGTERM, and imports only what it needs."""

import ctypes
import os
import platform

from resonance_worker.logs import configure_logging
from resonance_worker.settings import Settings

_M_ARENA_MAX = -8


def run_worker(settings: Settings) -> None:
    _prepare(settings)
    from resonance_worker.service.extracting import serve

    serve(settings)


def run_store(settings: Settings) -> None:
    _prepare(settings)
    _share_one_heap()
    from resonance_worker.service.storing import serve

    serve(settings)


def run_scheduler(settings: Settings) -> None:
    _prepare(settings)
    from resonance_worker.service.scheduling import serve

    serve(settings)


def _prepare(settings: Settings) -> None:
    configure_logging(settings)
    # Each of these libraries would otherwise start a thread per core, in every process.
    for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "RAYON_NUM_THREADS"):
        os.environ.setdefault(variable, str(settings.model_threads))


def _share_one_heap() -> None:
    """glibc gives each thread a heap of its own, and a store's many threads would fill each to its peak."""
    if platform.libc_ver()[0] == "glibc" and "MALLOC_ARENA_MAX" not in os.environ:
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)

"""Running the whole service for the length of a `with` block."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import psutil
from redis import RedisError

from producer.contract.errors import UnavailableError
from producer.redis_connection import connect
from resonance_worker.jobs.members import Members
from resonance_worker.service.environment import environment, role_command
from resonance_worker.service.processes import Process, ProcessGroup, stop
from resonance_worker.settings import Settings

LOG = "service.log"
STOP_SECONDS = 20


@contextmanager
def running_service(settings: Settings, *, timeout: float = 600) -> Iterator[Process]:
    """`resonance up` as a child, ready on entry. Its output goes to `service.log` in the data folder.

    The first start on a machine downloads the models, which `timeout` must allow for.
    """
    settings.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    with (settings.data_dir / LOG).open("ab") as output, ProcessGroup() as group:
        process = group.start(role_command("up"), env=environment(settings), output=output)
        try:
            _wait_until_ready(process, settings, timeout)
            yield process
        finally:
            stop([process], grace=STOP_SECONDS)


def _wait_until_ready(process: Process, settings: Settings, timeout: float) -> None:
    deadline = time.monotonic() + timeout
    with connect(settings.redis_address, timeout=1) as redis:
        while process.poll() is None:
            with suppress(RedisError, psutil.Error):
                children = {child.pid for child in psutil.Process(process.pid).children()}
                if len(children & Members(redis).local_pids()) == settings.workers + settings.shards + 1:
                    return
            if time.monotonic() > deadline:
                raise _failure(f"The service was not ready after {timeout:g} seconds.", settings)
            time.sleep(0.2)
    raise _failure("The service stopped as it started.", settings)


def _failure(what: str, settings: Settings) -> UnavailableError:
    """The log is quoted because its folder may be temporary."""
    lines = (settings.data_dir / LOG).read_text(errors="replace").splitlines()[-20:]
    return UnavailableError("\n".join([f"{what} Its log ends:", *lines]))

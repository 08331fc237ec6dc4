"""The Redis that `resonance up` runs when no other is named."""

import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import psutil
from redis import Redis, RedisError

from producer.contract.errors import FolderLockedError, UnavailableError
from producer.contract.redis_connection import connect, explain
from resonance_worker.downloads import fetch_conda_program
from resonance_worker.service import folder_lock
from resonance_worker.service.ports import free_ports, listen
from resonance_worker.service.processes import Process, ProcessGroup, stop
from resonance_worker.settings import Settings

START_SECONDS = 120
STOP_SECONDS = 3

_OPTIONS = {
    "bind": "127.0.0.1",
    # An event is on disk before its producer is told that Redis has it, and is never evicted.
    "appendonly": "yes",
    "appendfsync": "always",
    "maxmemory-policy": "noeviction",
    # A snapshot would be a second copy of the text, which an erasure does not rewrite.
    "save": "",
    "loglevel": "warning",
}


def find_server(cache_dir: Path) -> Path:
    """The user's own Redis or Valkey, or else conda-forge's build, which is fetched once."""
    installed = shutil.which("redis-server") or shutil.which("valkey-server")
    return Path(installed) if installed else fetch_conda_program("redis-server", "redis-server", cache_dir)


@dataclass(frozen=True)
class PrivateRedis:
    program: Path
    folder: Path
    port: int

    @classmethod
    def of(cls, settings: Settings) -> Self:
        return cls(find_server(settings.cache_dir), settings.data_dir / "redis", settings.redis_port)

    @property
    def url(self) -> str:
        return f"redis://127.0.0.1:{self.port}/0"

    @property
    def log(self) -> Path:
        return self.folder / "redis.log"

    @property
    def command(self) -> list[str]:
        memory = psutil.virtual_memory().total // 4
        options = {
            **_OPTIONS,
            "port": self.port,
            "dir": self.folder,
            "logfile": self.log,
            "maxmemory": memory,
        }
        return [str(self.program), *(str(word) for name in options for word in (f"--{name}", options[name]))]

    @contextmanager
    def reserved(self) -> Iterator[None]:
        """Redis has no lock of its own, and two servers on one folder would ruin its files."""
        listen("127.0.0.1", self.port, variable="RESONANCE_REDIS_PORT").close()
        with folder_lock.own(self.folder):
            with suppress(OSError):
                (self.folder / "address").write_text(self.url)
            yield

    def remove_leftovers(self) -> None:
        """A rewrite that is killed leaves a copy of the queues, which no later purge would reach."""
        for leftover in self.folder.glob("temp-*"):
            leftover.unlink(missing_ok=True)

    def answers(self, process: Process) -> bool:
        """Whether that process, and no other Redis on the same port, has loaded its files and is serving."""
        with suppress(RedisError), connect(self.url, timeout=1) as redis:
            return bool(redis.ping() and redis.info("server")["process_id"] == process.pid)
        return False

    def wait_for(self, process: Process, *, going_on: Callable[[], bool] = lambda: True) -> None:
        deadline = time.monotonic() + START_SECONDS
        while not self.answers(process) and going_on():
            if process.poll() is not None or time.monotonic() > deadline:
                raise UnavailableError(f"The private Redis did not start. See {self.log}.")
            time.sleep(0.02)

    @contextmanager
    def running(self) -> Iterator[Process]:
        with self.reserved(), ProcessGroup() as group:
            self.remove_leftovers()
            process = group.start(self.command)
            try:
                self.wait_for(process)
                yield process
            finally:
                stop([process], grace=STOP_SECONDS)


@contextmanager
def service_redis(settings: Settings, *, timeout: float = 10) -> Iterator[Redis]:
    """The service's Redis, for a command that must work while `resonance up` is stopped.

    If that is the private one, and has files but is not running, it runs for the length of the block.
    """
    folder, url = settings.data_dir / "redis", settings.redis_address
    with ExitStack() as stack:
        if settings.redis_url is None and (folder / "address").exists():
            server = replace(PrivateRedis.of(settings), port=free_ports(1)[0])
            with suppress(FolderLockedError):
                stack.enter_context(server.running())
            url = (folder / "address").read_text() or server.url
        yield stack.enter_context(connect(url, timeout=timeout))


@contextmanager
def own_redis(settings: Settings) -> Iterator[Redis | None]:
    """None if this data folder has never had a Redis. Whatever listens on the port is then another's."""
    if settings.redis_url is None and not (settings.data_dir / "redis" / "address").exists():
        yield None
        return
    try:
        with service_redis(settings) as redis:
            yield redis
    except RedisError as error:
        raise UnavailableError(explain(error)) from None

"""A `resonance up` of one's own, to kill and starve."""

import time
from collections.abc import Iterable
from contextlib import ExitStack, suppress
from typing import Any, Self

import psutil
from redis import RedisError

from producer.contract.errors import UnavailableError
from producer.contract.redis_connection import connect
from producer.store_client import StoreClient
from resonance_worker.jobs.members import Members
from resonance_worker.jobs.status import StatusReport, report
from resonance_worker.service.supervisor import LOG, running_service
from resonance_worker.settings import Settings
from tests.support.service import wait_until


def all_gone(processes: Iterable[psutil.Process]) -> bool:
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            if process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                return False
    return True


class Deployment:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.redis = connect(settings.redis_address, timeout=5)
        self.store = StoreClient(settings.store_address, None)
        self._running = ExitStack()

    def __enter__(self) -> Self:
        self.up = self._running.enter_context(running_service(self.settings))
        return self

    def __exit__(self, *_: object) -> None:
        self._running.close()

    def restart(self) -> None:
        self._running.close()
        self.up = self._running.enter_context(running_service(self.settings))

    @property
    def log(self) -> str:
        return (self.settings.data_dir / LOG).read_text(errors="replace")

    @property
    def status(self) -> StatusReport:
        return report(self.redis, self.settings)

    def children(self) -> list[psutil.Process]:
        return psutil.Process(self.up.pid).children(recursive=True)

    def serving(self, role: str) -> list[psutil.Process]:
        """This service's own processes that are at work as "redis", "worker", "store" or "scheduler"."""
        with suppress(RedisError):
            if role == "redis":
                pids = {self.redis.info("server")["process_id"]}
            else:
                pids = {member.pid for member in Members(self.redis).alive() if member.role == role}
            return [child for child in self.children() if child.pid in pids and not all_gone([child])]
        return []

    def kill(self, process: psutil.Process) -> None:
        process.kill()
        wait_until(lambda: all_gone([process]))

    def kill_everything(self) -> None:
        """SIGKILL the supervisor alone. The others must follow by themselves."""
        children = self.children()
        self.up.kill()
        wait_until(lambda: all_gone(children))

    def call(self, operation: str, agent: str, **arguments: Any) -> dict[str, Any]:
        """Asks again while the store is away."""
        deadline = time.monotonic() + 300
        while True:
            try:
                return self.store.call(operation, {"agent": agent, **arguments}, timeout=300)
            except UnavailableError:
                if time.monotonic() > deadline:
                    raise
                time.sleep(0.1)

    def drain(self, *, to: int = 0, timeout: float = 300) -> None:
        """Wait until no more than `to` events are on their way."""
        wait_until(
            lambda: (status := self.status)["counters"] and status["backlog"] <= to,
            timeout=timeout,
            every=0.1,
        )

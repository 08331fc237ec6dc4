"""`resonance up`: every process of the service on one machine, restarted when it dies."""

import logging
import os
import signal
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass

import psutil
from redis import RedisError

from producer.contract.errors import ResonanceError, UnavailableError
from producer.contract.redis_connection import connect, redact
from resonance_worker.api.access import check_exposure
from resonance_worker.jobs.members import Members
from resonance_worker.jobs.shards import set_shard_count
from resonance_worker.logs import configure_logging
from resonance_worker.service import folder_lock
from resonance_worker.service.ports import listen, listening_address
from resonance_worker.service.private_redis import STOP_SECONDS, PrivateRedis
from resonance_worker.service.processes import Process, ProcessGroup, environment, role_command, stop
from resonance_worker.service.reshard import check_layout
from resonance_worker.service.threads import ThreadGroup
from resonance_worker.settings import Settings

logger = logging.getLogger(__name__)

GRACE_SECONDS = 8
STEADY_SECONDS = 10
LONGEST_DELAY_SECONDS = 5

LOG = "service.log"
SERVICE_STOP_SECONDS = 20


@dataclass
class Child:
    name: str
    command: Sequence[str]
    env: Mapping[str, str] | None = None
    process: Process | None = None
    started_at: float = 0
    start_after: float = 0
    quick_deaths: int = 0

    def died(self, now: float) -> None:
        """The first restart is at once. A child that keeps dying is given longer and longer."""
        self.quick_deaths = self.quick_deaths + 1 if now - self.started_at < STEADY_SECONDS else 1
        self.start_after = now + min(LONGEST_DELAY_SECONDS, (self.quick_deaths - 1) / 2)
        self.process = None


def run_up(settings: Settings) -> None:
    configure_logging(settings)
    _check(settings)
    private = None if settings.redis_url else PrivateRedis.of(settings)
    threads = ThreadGroup()
    threads.stop_on_signals()
    with private.reserved() if private else nullcontext(), ProcessGroup() as group:
        supervisor = Supervisor(settings, group, private)
        try:
            supervisor.run(threads)
        finally:
            supervisor.stop()


def _check(settings: Settings) -> None:
    """Refuse now what a child would refuse after loading its models."""
    check_exposure(settings)
    check_layout(settings)
    for store in _stores(settings):
        listen(store.host, store.port, variable="RESONANCE_PORT").close()
        with folder_lock.own(store.shard_dir):
            pass


def _stores(settings: Settings) -> list[Settings]:
    """One for each shard, on consecutive ports."""
    changes = {"advertise_url": None} if settings.shards > 1 else {}
    return [
        settings.model_copy(update={"shard": shard, "port": settings.port + shard, **changes})
        for shard in range(settings.shards)
    ]


class Supervisor:
    def __init__(self, settings: Settings, group: ProcessGroup, private: PrivateRedis | None) -> None:
        self._settings, self._group, self._private = settings, group, private
        self._client = connect(settings.redis_address, timeout=1)
        self._members = Members(self._client)
        self._redis = [Child("Redis", private.command)] if private else []
        self._roles = [
            *(_role(f"store {store.shard}", "store", store) for store in _stores(settings)),
            *(_role(f"worker {number}", "worker", settings) for number in range(settings.workers)),
            _role("scheduler", "scheduler", settings),
        ]
        self._ready = False

    def run(self, threads: ThreadGroup) -> None:
        logger.info("Starting. The first start on a machine downloads the models.")
        if self._private:
            self._private.wait_for(self._start(self._redis[0]), going_on=threads.goes_on)
            with suppress(RedisError):
                set_shard_count(self._client, self._settings.shards)  # The folders agree, perhaps newly.
        while threads.goes_on():
            self._group.keep_watchdog()
            for child in (*self._redis, *self._roles):
                self._keep_running(child)
            if not self._ready and self._all_announced():
                self._ready = True
                print(_greeting(self._settings), flush=True)

    def stop(self) -> None:
        """Redis goes last, so that the others can hand their jobs back to it."""
        stop((child.process for child in self._roles if child.process), grace=GRACE_SECONDS)
        stop((child.process for child in self._redis if child.process), grace=STOP_SECONDS)

    def _start(self, child: Child) -> Process:
        if self._private and child in self._redis:
            self._private.remove_leftovers()
        child.process, child.started_at = self._group.start(child.command, env=child.env), time.monotonic()
        logger.debug("Started %s as process %d.", child.name, child.process.pid)
        return child.process

    def _keep_running(self, child: Child) -> None:
        if child.process and (status := child.process.poll()) is not None:
            hopeless = status == os.EX_CONFIG or (status > 0 and child.quick_deaths >= 2)
            if hopeless and not self._ready:
                raise ResonanceError(f"Stopped, because {child.name} cannot start. Its reason is above.")
            logger.warning("%s %s, and is being restarted.", child.name.capitalize(), _ending(status))
            if self._private and child in self._redis and status > 0:
                logger.warning("Redis stops when its disk is full. See %s.", self._private.log)
            self._recover_jobs(child.process.pid)
            child.died(time.monotonic())
        if child.process is None and time.monotonic() >= child.start_after:
            self._start(child)

    def _recover_jobs(self, pid: int) -> None:
        """We know of a child's death long before its silence would tell, so its jobs need not wait."""
        with suppress(RedisError):
            for member in self._members.silences():
                if member.is_local and member.pid == pid:
                    self._members.recover(member)

    def _all_announced(self) -> bool:
        with suppress(RedisError):
            pids = self._members.local_pids()
            return all(child.process and child.process.pid in pids for child in self._roles)
        return False


def _role(name: str, role: str, settings: Settings) -> Child:
    return Child(name, role_command(role), environment(settings))


def _ending(status: int) -> str:
    return (
        f"exited with status {status}"
        if status >= 0
        else f"was ended by a signal ({signal.strsignal(-status)})"
    )


def _greeting(settings: Settings) -> str:
    copy = f"  Copy     {settings.copy_to}\n" if settings.copy_to else ""
    return (
        f"Resonance is listening on {listening_address(settings)}\n"
        f"  Redis    {redact(settings.redis_address)}\n"
        f"  Data     {settings.data_dir}\n"
        f"{copy}"
        f"  Workers  {settings.workers}\n"
        "Press Ctrl-C to stop."
    )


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
            stop([process], grace=SERVICE_STOP_SECONDS)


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

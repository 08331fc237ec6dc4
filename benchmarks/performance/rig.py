"""A real `resonance up` with one extract worker, and the instruments on it."""

import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path

import psutil
from redis import Redis

from producer import Producer
from producer.contract.times import now
from producer.store_client import StoreClient
from resonance_worker.engine.folders import folder_name
from resonance_worker.jobs import keys, messages
from resonance_worker.jobs.scheduler import Scheduler
from resonance_worker.jobs.settlement import Settlement
from resonance_worker.jobs.status import read_counters
from resonance_worker.jobs.transaction import commit
from resonance_worker.rules.records import Extraction
from resonance_worker.service.ports import free_ports
from resonance_worker.service.supervisor import running_service
from resonance_worker.settings import Settings, load_settings

JOB_EVENTS = 32
PATIENCE = 1800


def wait_until(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + PATIENCE
    while not condition():
        if time.monotonic() > deadline:
            raise SystemExit("The service stopped making progress.")
        time.sleep(0.02)


class Rig:
    def __init__(self, settings: Settings, pid: int, redis: Redis, client: StoreClient) -> None:
        self.settings, self.redis, self._client = settings, redis, client
        self._supervisor = psutil.Process(pid)

    def producer(self, agent: str) -> Producer:
        return Producer(agent=agent, redis_url=self.settings.redis_address, url=self.settings.store_address)

    def call(self, operation: str, agent: str, **arguments: object) -> dict:
        return self._client.call(operation, {"agent": agent, **arguments}, timeout=PATIENCE)

    def count(self, counter: str) -> int:
        return read_counters(self.redis)[counter]

    def folder(self, agent: str) -> Path:
        return self.settings.agents_dir / folder_name(agent)

    def feed(self, extractions: Iterable[Extraction], count: int, *, flush: str | None) -> float:
        """Queue extracted events while the store is held back. The seconds that it then takes over them."""
        goal, remaining = self.count("stored") + count, islice(extractions, count)
        self.redis.set(keys.SUSPENDED, 1)
        while batch := list(islice(remaining, JOB_EVENTS)):
            job = Settlement(self.redis)
            job.enqueue(keys.apply_queue(0), [messages.pack(one) for one in batch], since=datetime.now(UTC))
            commit(self.redis, job.commands)
        self.redis.delete(keys.SUSPENDED)
        began = time.perf_counter()
        wait_until(lambda: self.count("stored") >= goal)
        if flush:
            self.call("flush", flush)
        return time.perf_counter() - began

    def start_tick(self) -> Callable[[], bool]:
        """Returns a test of whether it has ended."""
        before = self.count("ticks")
        Scheduler(self.redis, interval=0.001, shards=1).schedule(now())
        return lambda: self.count("ticks") > before

    def cpu_seconds(self) -> float:
        """Of this process, and of the supervisor with all its children, Redis among them."""
        processes = [self._supervisor, *self._supervisor.children()]
        return time.process_time() + sum(sum(process.cpu_times()[:4]) for process in processes)

    def megabytes(self) -> dict[str, float]:
        """Resident memory by role."""
        found = {}
        for process in (self._supervisor, *self._supervisor.children()):
            with suppress(psutil.Error):
                role = "redis" if "python" not in process.name() else process.cmdline()[-1]
                found[role] = process.memory_info().rss / 1e6
        return found


@contextmanager
def running(folder: Path | None = None, *, copy_to: str | None = None) -> Iterator[Rig]:
    port, redis_port = free_ports(2)
    with tempfile.TemporaryDirectory() as scratch:
        settings = load_settings(
            data_dir=folder or Path(scratch),
            port=port,
            redis_port=redis_port,
            workers=1,
            generation_interval=10**9,
            copy_to=copy_to,
        )
        with (
            running_service(settings) as process,
            Redis.from_url(settings.redis_address) as redis,
            closing(StoreClient(settings.store_address)) as client,
        ):
            yield Rig(settings, process.pid, redis, client)

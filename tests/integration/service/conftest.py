from contextlib import ExitStack, closing

import pytest

from producer.contract.redis_connection import connect
from producer.contract.wire import enqueue_events
from resonance_worker.copy.copier import Copier
from resonance_worker.engine.agents import Agents
from resonance_worker.engine.manifest import check_manifest
from resonance_worker.jobs import worker
from resonance_worker.jobs.finisher import Finisher
from resonance_worker.jobs.scheduler import Scheduler
from resonance_worker.jobs.status import report
from resonance_worker.operations.dispatcher import Dispatcher
from resonance_worker.service.extract_worker import build_worker
from resonance_worker.service.store import StoreWorkers
from resonance_worker.service.threads import ThreadGroup
from tests.support.queues import join, work_until
from tests.support.service import service_settings


class Rig:
    """A shard and an extract worker, all real, that do their work only when the test says so."""

    def __init__(self, redis, settings, language):
        check_manifest(settings)
        self.redis, self.settings, self.threads = redis, settings, ThreadGroup()
        self.copier = Copier(settings) if settings.copy_to else None
        if self.copier:
            self.copier.begin()
        self.agents = Agents(settings, opener=self.copier)
        self.dispatcher = Dispatcher(self.agents, language, settings)
        self.writing = StoreWorkers(
            redis,
            settings,
            self.agents,
            embedder=language.embedder_name,
            folder=str(settings.shard_dir),
            threads=self.threads,
            copier=self.copier,
        )
        self.finisher = Finisher(redis, settings, self.agents, language)
        self.writing.heartbeat.beat()
        self.use(language)
        self._scheduler, self._hours = Scheduler(redis, interval=3600, shards=settings.shards), 0
        self.schedule()

    def use(self, language):
        self.extractor = build_worker(self.redis, self.settings, language, self.threads.stopping)

    def send(self, *events):
        enqueue_events(self.redis, events)

    def extract(self):
        join(self.extractor).work(burst=True)

    def write(self):
        join(self.writing.writer).work(burst=True)

    def work_until(self, condition):
        work_until(condition, self.extractor, self.writing.writer)

    def land(self, *events):
        self.send(*events)
        self.work_until(lambda: self.status["backlog"] == 0)

    def finish(self):
        while waiting := self.finisher.waiting():
            self.finisher.step(waiting[0])

    def schedule(self):
        self._hours += 1
        self._scheduler.schedule(self._hours * 3600 * 10**6)

    def tick(self):
        self.schedule()
        join(self.writing.ticker).work(burst=True)

    def call(self, operation, agent="default", **arguments):
        return self.dispatcher.run(operation, {"agent": agent, **arguments})

    def events(self, agent="default"):
        return self.call("stats", agent)["events"]

    @property
    def status(self):
        return report(self.redis, self.settings)

    def close(self):
        self.writing.leave()
        self.agents.close(0)
        if self.copier:
            self.copier.abandon()


@pytest.fixture
def settings(tmp_path, redis_server):
    """Settings under which the tests' Redis is the private one."""
    return service_settings(tmp_path / "data", redis_port=redis_server.port)


@pytest.fixture
def make_rig(redis_url, settings, language, monkeypatch):
    monkeypatch.setattr(worker, "PROBE_SECONDS", 0.05)
    with ExitStack() as stack:
        redis = stack.enter_context(connect(redis_url, timeout=30))
        yield lambda **changes: stack.enter_context(
            closing(Rig(redis, settings.model_copy(update=changes), language))
        )


@pytest.fixture
def rig(make_rig):
    return make_rig()

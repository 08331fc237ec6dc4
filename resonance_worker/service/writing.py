"""A store's side of Redis: its write worker, its ticker, and what it tells the other processes."""

import threading
from contextlib import suppress
from dataclasses import replace
from functools import partial

from redis import Redis, RedisError

from producer.contract.errors import ResonanceError
from producer.contract.wire import EXTRACT_QUEUE
from resonance_worker.engine.agents import Agents
from resonance_worker.jobs import keys, lexicons, shards, tasks
from resonance_worker.jobs.claims import BatchSize
from resonance_worker.jobs.heartbeat import Heartbeat
from resonance_worker.jobs.isolation import Isolation
from resonance_worker.jobs.members import BEAT_SECONDS, Member, Role
from resonance_worker.jobs.messages import APPLY_JOB
from resonance_worker.jobs.parking import NEWER_FORMAT, Parking
from resonance_worker.jobs.ticks import Ticks
from resonance_worker.jobs.worker import Worker
from resonance_worker.service.addresses import advertised_address
from resonance_worker.service.lifetime import Lifetime
from resonance_worker.settings import Settings

# Whatever waits, up to about 400 short events, goes into one transaction for each agent.
BATCH = BatchSize(jobs=256, bytes=1_000_000)


class Writing:
    def __init__(
        self,
        redis: Redis,
        settings: Settings,
        agents: Agents,
        *,
        embedder: str,
        folder: str,
        lifetime: Lifetime,
    ) -> None:
        self._redis, self._settings, self._agents = redis, settings, agents
        self._embedder, self._folder, self._lifetime = embedder, folder, lifetime
        self._admitted = False
        queue, stopping = keys.apply_queue(settings.shard), lifetime.stopping
        applying = Isolation(queue, APPLY_JOB, partial(tasks.apply, agents, settings, embedder))
        self.writer = Worker(redis, self._member("store", queue), applying, size=BATCH, stopping=stopping)
        self.ticker = Worker(
            redis,
            self._member("ticker", keys.tick_queue(settings.shard)),
            Ticks(agents, settings, stopping),
            size=BatchSize(jobs=1, bytes=0),
            stopping=stopping,
        )
        # The writer beats last, so that a store that is seen as up can tick too.
        self.heartbeat = Heartbeat(redis, [self.ticker, self.writer], check=self._announce)

    def start(self) -> None:
        self._lifetime.start("heartbeat", partial(self.heartbeat.run, self._lifetime.stopping))
        self._lifetime.start("writer", self.writer.work)
        self._lifetime.start("ticker", self.ticker.work)
        self._lifetime.start("upkeep", partial(self._keep_up, self._lifetime.stopping))

    def leave(self) -> None:
        self.writer.leave(died=self._lifetime.failed)
        self.ticker.leave(died=self._lifetime.failed)

    def _member(self, role: Role, queue: str) -> Member:
        address = advertised_address(self._settings)
        return replace(
            Member.here(role, queue), shard=self._settings.shard, address=address, folder=self._folder
        )

    def _announce(self) -> None:
        """Before every heartbeat, because a Redis that does not persist forgets all of it."""
        shards.agree_on_count(self._redis, self._settings.shards)
        if not self._admitted:
            shards.take_over(self._redis, self.writer.member)
            self._admitted = True
        lexicons.publish_embedder(self._redis, self._settings.shard, self._embedder)

    def _keep_up(self, stopping: threading.Event) -> None:
        while not stopping.wait(BEAT_SECONDS):
            with suppress(RedisError):
                self.tidy()

    def tidy(self) -> None:
        if self._admitted:
            shards.adopt_orphans(self._redis, self._settings.shards)
            self._republish_lexicons()

    def _republish_lexicons(self) -> None:
        """Events that no worker can extract never reach us, so a mended lexicon must go to them."""
        for agent in Parking(self._redis, EXTRACT_QUEUE).obstacles().keys() - {NEWER_FORMAT}:
            if shards.shard_of(agent, self._settings.shards) == self._settings.shard:
                with suppress(ResonanceError), self._agents.open(agent) as stores:
                    lexicons.publish(self._redis, agent, stores.parameters.lexicon)

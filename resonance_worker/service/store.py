"""A store's process: the HTTP API, with the shard's workers in threads beside it."""

import logging
import socket
import threading
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import replace
from functools import partial

import uvicorn
from redis import Redis, RedisError
from starlette.applications import Starlette

from producer.contract.errors import ResonanceError
from producer.contract.redis_connection import connect
from producer.contract.wire import EXTRACT_QUEUE
from resonance_worker.api.access import check_exposure
from resonance_worker.api.app import create_app
from resonance_worker.copy.copier import Copier
from resonance_worker.engine.agents import Agents
from resonance_worker.engine.manifest import check_manifest
from resonance_worker.jobs import keys, shards, tasks
from resonance_worker.jobs.claims import BatchSize
from resonance_worker.jobs.finisher import Finisher
from resonance_worker.jobs.isolation import IsolatingHandler
from resonance_worker.jobs.kept import KeepingHandler, KeptJobs
from resonance_worker.jobs.members import BEAT_SECONDS, REDIS_SECONDS, Heartbeat, Member, Role
from resonance_worker.jobs.messages import APPLY_JOB
from resonance_worker.jobs.settlement import NEWER_FORMAT, ParkedJobs
from resonance_worker.jobs.shards import refuse_other_count
from resonance_worker.jobs.ticks import TickHandler
from resonance_worker.jobs.worker import Handler, Worker
from resonance_worker.language.reader import Language
from resonance_worker.operations.dispatcher import Dispatcher
from resonance_worker.service import folder_lock
from resonance_worker.service.open_files import allow_open_files
from resonance_worker.service.ports import advertised_address, listen, listening_address
from resonance_worker.service.reshard import check_layout
from resonance_worker.service.threads import ThreadGroup, exit_now
from resonance_worker.settings import Settings

logger = logging.getLogger(__name__)

REQUEST_REDIS_SECONDS = 2
GRACE_SECONDS = 3
LAST_COPY_SECONDS = 2

# Whatever waits, up to about 400 short events, goes into one transaction for each agent.
BATCH = BatchSize(jobs=256, bytes=1_000_000)


def serve(settings: Settings) -> None:
    allow_open_files(settings.max_open_agents)
    check_exposure(settings)
    check_layout(settings)
    # Before the folder is given a manifest. If Redis is away, the first heartbeat makes the same check.
    with suppress(RedisError), connect(settings.redis_address, timeout=REQUEST_REDIS_SECONDS) as redis:
        refuse_other_count(redis, settings.shards)
    threads = ThreadGroup()
    with folder_lock.own(settings.shard_dir) as folder, ExitStack() as stack:
        # Taken first so that a clash is reported at once, but opened to clients only when we can answer.
        listen(settings.host, settings.port, variable="RESONANCE_PORT").close()
        check_manifest(settings)
        copier = Copier(settings) if settings.copy_to else None
        if copier:
            copier.begin()
            stack.callback(copier.finish, LAST_COPY_SECONDS)
        language = Language.from_settings(settings)
        tasks.load_models(language, settings)
        threads.stop_on_signals()
        agents = stack.enter_context(closing(Agents(settings, opener=copier)))
        _serve(settings, agents, copier, language, folder, threads)
    threads.raise_failure()


def _serve(
    settings: Settings,
    agents: Agents,
    copier: Copier | None,
    language: Language,
    folder: str,
    threads: ThreadGroup,
) -> None:
    redis = connect(settings.redis_address, timeout=REDIS_SECONDS)
    writing = StoreWorkers(
        redis,
        settings,
        agents,
        embedder=language.embedder_name,
        folder=folder,
        threads=threads,
        copier=copier,
    )
    dispatcher = Dispatcher(agents, language, settings)
    server = _server(
        create_app(
            settings, dispatcher, connect(settings.redis_address, timeout=REQUEST_REDIS_SECONDS), copier
        )
    )
    with _listening(settings) as listener:
        agents.start()
        threads.start("HTTP", partial(server.run, [listener]))
        writing.start()
        threads.start("finisher", partial(Finisher(redis, settings, agents, language).run, threads.stopping))
        threads.wait()
        server.should_exit = True
        finished = threads.finish(GRACE_SECONDS)
    writing.leave()
    if not finished:  # Closing would pull the files from under a thread. The journal needs no clean exit.
        logger.warning(
            "Shard %d stops with work in progress, which resumes at its next start.", settings.shard
        )
        if copier:
            copier.abandon()
        exit_now(int(threads.failed))


def _server(app: Starlette) -> uvicorn.Server:
    config = uvicorn.Config(
        app,
        log_config=None,
        log_level="warning",
        access_log=False,  # Its lines hold query strings.
        proxy_headers=False,
        server_header=False,
        lifespan="on",
        ws="none",
        timeout_keep_alive=75,
        timeout_graceful_shutdown=1,
    )
    return uvicorn.Server(config)


@contextmanager
def _listening(settings: Settings) -> Iterator[socket.socket]:
    """The file `address` lets commands find the store of a data folder, on whatever port."""
    address, note = listening_address(settings), settings.shard_dir / "address"
    with listen(settings.host, settings.port, variable="RESONANCE_PORT") as listener:
        with suppress(OSError):  # A store on a full disk still answers recall.
            note.write_text(address)
        logger.info("The store of shard %d of %d listens on %s.", settings.shard, settings.shards, address)
        try:
            yield listener
        finally:
            note.unlink(missing_ok=True)


class StoreWorkers:
    """A store's side of Redis: its write worker, its ticker, and what it tells the other processes."""

    def __init__(
        self,
        redis: Redis,
        settings: Settings,
        agents: Agents,
        *,
        embedder: str,
        folder: str,
        threads: ThreadGroup,
        copier: Copier | None = None,
    ) -> None:
        self._redis, self._settings, self._agents = redis, settings, agents
        self._embedder, self._folder, self._threads = embedder, folder, threads
        self._copier, self._admitted = copier, False
        queue, stopping = keys.apply_queue(settings.shard), threads.stopping
        store = self._member("store", queue)
        self._kept = KeptJobs(redis, settings, store)
        applying: Handler = IsolatingHandler(
            queue, APPLY_JOB, partial(tasks.apply, agents, settings, embedder)
        )
        if copier:
            applying, copier.kept = KeepingHandler(applying, self._kept), self._kept
        self.writer = Worker(redis, store, applying, size=BATCH, stopping=stopping)
        self.ticker = Worker(
            redis,
            self._member("ticker", keys.tick_queue(settings.shard)),
            TickHandler(agents, settings, stopping),
            size=BatchSize(jobs=1, bytes=0),
            stopping=stopping,
        )
        # The writer beats last, so that a store that is seen as up can tick too.
        self.heartbeat = Heartbeat(redis, [self.ticker, self.writer], check=self._announce)

    def start(self) -> None:
        self._threads.start("heartbeat", partial(self.heartbeat.run, self._threads.stopping))
        self._threads.start("writer", self.writer.work)
        self._threads.start("ticker", self.ticker.work)
        self._threads.start("upkeep", partial(self._keep_up, self._threads.stopping))
        if self._copier:
            self._threads.start("copy", partial(self._copier.run, self._threads.stopping))
            self._threads.start("claim", partial(self._copier.hold_claim, self._threads.stopping))

    def leave(self) -> None:
        self.writer.leave(died=self._threads.failed)
        self.ticker.leave(died=self._threads.failed)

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
            self._kept.replay()
            self._admitted = True
        elif self._copier:  # The shard may have been restored elsewhere while this store was cut off.
            shards.refuse_rival(self._redis, self.writer.member)
        shards.publish_copy(self._redis, self._settings.shard, self._copier.state if self._copier else None)
        shards.publish_embedder(self._redis, self._settings.shard, self._embedder)

    def _keep_up(self, stopping: threading.Event) -> None:
        while not stopping.wait(BEAT_SECONDS):
            with suppress(RedisError):
                self.tidy()

    def tidy(self) -> None:
        if self._admitted:
            shards.move_orphaned_jobs(self._redis, self._settings.shards)
            self._kept.replay()
            self._republish_lexicons()

    def _republish_lexicons(self) -> None:
        """Events that no worker can extract never reach us, so a mended lexicon must go to them."""
        for agent in ParkedJobs(self._redis, EXTRACT_QUEUE).obstacles().keys() - {NEWER_FORMAT}:
            if shards.shard_of(agent, self._settings.shards) == self._settings.shard:
                with suppress(ResonanceError), self._agents.open(agent) as stores:
                    shards.publish_lexicon(self._redis, agent, stores.parameters.lexicon)

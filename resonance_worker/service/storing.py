"""A store's process: the HTTP API, with the shard's workers in threads beside it."""

import logging
import socket
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import partial

import uvicorn
from fastapi import FastAPI
from redis import RedisError

from producer.redis_connection import connect
from resonance_worker.api.access import check_exposure
from resonance_worker.api.app import create_app
from resonance_worker.engine.agents import Agents
from resonance_worker.engine.manifest import check_manifest
from resonance_worker.jobs import tasks
from resonance_worker.jobs.heartbeat import REDIS_SECONDS
from resonance_worker.jobs.shards import refuse_other_count
from resonance_worker.language.reader import Language
from resonance_worker.operations.desk import Desk
from resonance_worker.service import folder_lock
from resonance_worker.service.addresses import listening_address
from resonance_worker.service.lifetime import Lifetime, exit_now
from resonance_worker.service.ports import listen
from resonance_worker.service.reshard import check_layout
from resonance_worker.service.writing import Writing
from resonance_worker.settings import Settings

logger = logging.getLogger(__name__)

REQUEST_REDIS_SECONDS = 2
GRACE_SECONDS = 3


def serve(settings: Settings) -> None:
    check_exposure(settings)
    check_layout(settings)
    # Before the folder is given a manifest. If Redis is away, the first heartbeat makes the same check.
    with suppress(RedisError), connect(settings.redis_address, timeout=REQUEST_REDIS_SECONDS) as redis:
        refuse_other_count(redis, settings.shards)
    lifetime = Lifetime()
    with folder_lock.own(settings.shard_dir) as folder, ExitStack() as stack:
        # Taken first so that a clash is reported at once, but opened to clients only when we can answer.
        listen(settings.host, settings.port, variable="RESONANCE_PORT").close()
        check_manifest(settings)
        language = Language.from_settings(settings)
        tasks.load_models(language, settings)
        lifetime.stop_on_signals()
        agents = stack.enter_context(closing(Agents(settings, root=settings.agents_dir)))
        _serve(settings, agents, language, folder, lifetime)
    lifetime.raise_failure()


def _serve(settings: Settings, agents: Agents, language: Language, folder: str, lifetime: Lifetime) -> None:
    redis = connect(settings.redis_address, timeout=REDIS_SECONDS)
    writing = Writing(
        redis, settings, agents, embedder=language.embedder_name, folder=folder, lifetime=lifetime
    )
    desk = Desk(agents, language, settings)
    server = _server(
        create_app(settings, desk, connect(settings.redis_address, timeout=REQUEST_REDIS_SECONDS))
    )
    with _listening(settings) as listener:
        agents.start()
        lifetime.start("HTTP", partial(server.run, [listener]))
        writing.start()
        lifetime.wait()
        server.should_exit = True
        finished = lifetime.finish(GRACE_SECONDS)
    writing.leave()
    if not finished:  # Closing would pull the files from under a thread. The journal needs no clean exit.
        logger.warning(
            "Shard %d stops with work in progress, which resumes at its next start.", settings.shard
        )
        exit_now(int(lifetime.failed))


def _server(app: FastAPI) -> uvicorn.Server:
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

"""A store's HTTP application in this process, with no workers: tests land events themselves."""

import socket
import threading
from contextlib import closing, contextmanager
from dataclasses import dataclass
from typing import Any

import httpx
import numpy as np
import uvicorn

from producer.contract.events import accept
from resonance_worker.api.app import create_app
from resonance_worker.engine.agents import Agents
from resonance_worker.engine.apply import apply
from resonance_worker.jobs import dead_letters, keys
from resonance_worker.jobs.settlement import Settlement
from resonance_worker.jobs.transaction import commit
from resonance_worker.operations.dispatcher import Dispatcher
from resonance_worker.settings import load_settings
from tests.support.extractions import extracted, vector_of
from tests.support.service import wait_until


class Words:
    """A language without models, in which every word is a concept."""

    embedder_name = "test"
    dimensions = 16
    calibration = None

    def is_multilingual(self):
        return False

    seems_multilingual = is_multilingual

    def embed(self, texts):
        return np.array([vector_of(text) for text in texts], dtype=np.float32).reshape(-1, 16)

    def concepts(self, text, lexicon):
        return text.split()

    def query_concepts(self, text, lexicon):
        return [[word] for word in text.split()]

    def warm(self, lexicon):
        pass


@dataclass
class Store:
    url: str
    http: httpx.Client
    backend: Any

    def get(self, path, key=None, **query):
        return self.http.get(path, params=query, headers=bearer(key))

    def post(self, operation, key=None, **body):
        return self.http.post(f"/v1/{operation}", json=body, headers=bearer(key))

    def send(self, operation, content, **headers):
        return self.http.post(
            f"/v1/{operation}", content=content, headers={"content-type": "application/json", **headers}
        )

    def land(self, *texts, agent="default", **fields):
        """Store an event as a worker would have."""
        with self.backend.dispatcher.agents.open(agent, create=True) as stores:
            apply(stores, [extracted(*texts, agent=agent, **fields)])

    def remember(self, events):
        """The same for one agent's events, read by the store's real language."""
        dispatcher, accepted = self.backend.dispatcher, [accept(event) for event in events]
        with dispatcher.agents.open(accepted[0]["agent"], create=True) as stores:
            apply(stores, dispatcher.language.extract(accepted, stores.parameters.lexicon))


def bearer(key):
    return {"authorization": f"Bearer {key}"} if key else {}


def bury(redis, event, reason="ValueError"):
    """Make an accepted event a dead letter, and return the letter's id."""
    settlement = Settlement(redis)
    letter = dead_letters.post(event, keys.apply_queue(0), reason, settlement)
    commit(redis, settlement.commands)
    return letter["id"]


@contextmanager
def running_store(folder, redis, language=None, **overrides):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        settings = load_settings(
            data_dir=folder, port=listener.getsockname()[1], exploration_rate=0, **overrides
        )
        with closing(Agents(settings)) as agents:
            app = create_app(settings, Dispatcher(agents, language or Words(), settings), redis)
            with _serving(app, listener), _client(settings.store_address) as http:
                yield Store(settings.store_address, http, app.state.backend)


def _client(url):
    unlimited = httpx.Limits(max_connections=None)
    return httpx.Client(base_url=url, timeout=120, trust_env=False, verify=False, limits=unlimited)


@contextmanager
def _serving(app, listener):
    config = uvicorn.Config(app, log_config=None, access_log=False, ws="none", timeout_graceful_shutdown=1)
    server = uvicorn.Server(config)
    thread = threading.Thread(target=server.run, args=([listener.dup()],), daemon=True)
    thread.start()
    try:
        wait_until(lambda: server.started)
        yield
    finally:
        server.should_exit = True
        thread.join(30)

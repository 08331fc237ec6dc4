"""A store's thread that finishes its agents' long events in turns, and makes way for all else."""

import logging
import threading
import time
from contextlib import suppress

from redis import Redis, RedisError

from resonance_worker.engine import finishing
from resonance_worker.engine.agents import Agents
from resonance_worker.jobs import keys
from resonance_worker.jobs.shards import shard_of
from resonance_worker.jobs.transaction import Command, commit
from resonance_worker.language.reader import Language
from resonance_worker.logs import describe_safely
from resonance_worker.settings import Settings

logger = logging.getLogger(__name__)

IDLE_SECONDS = 0.5
RETRY_SECONDS = 10.0
_BUSY_SHARE = 0.1


def noted(agent: str, messages: int) -> list[Command]:
    """The journal is the truth. This only spares the store opening every agent to look."""
    return [("HSET", keys.UNFINISHED, agent, messages)] if messages else []


class Finisher:
    def __init__(self, redis: Redis, settings: Settings, agents: Agents, language: Language) -> None:
        self._redis, self._settings, self._agents, self._language = redis, settings, agents, language
        self._retry_at: dict[str, float] = {}

    def run(self, stopping: threading.Event) -> None:
        while not stopping.is_set():
            waiting = []
            with suppress(RedisError):
                waiting = self.waiting()
            for agent in waiting:
                if stopping.wait(self._timed_step(agent)):
                    return
            if not waiting:
                stopping.wait(IDLE_SECONDS)

    def waiting(self) -> list[str]:
        now, settings = time.monotonic(), self._settings
        self._retry_at = {agent: at for agent, at in self._retry_at.items() if at > now}
        agents = map(keys.text, self._redis.hkeys(keys.UNFINISHED))
        ours = (agent for agent in agents if shard_of(agent, settings.shards) == settings.shard)
        return [agent for agent in ours if agent not in self._retry_at]

    def _timed_step(self, agent: str) -> float:
        """How long to rest: as long as it worked, if the store's other threads had work meanwhile."""
        began, others = time.monotonic(), time.process_time() - time.thread_time()
        self.step(agent)
        took = time.monotonic() - began
        return took if time.process_time() - time.thread_time() - others > _BUSY_SHARE * took else 0

    def step(self, agent: str) -> None:
        try:
            with self._agents.open(agent) as stores:
                finishing.step(stores, self._language)
                if not finishing.remaining(stores):
                    commit(self._redis, [("HDEL", keys.UNFINISHED, agent)])
                # Counted again, because an event may have landed and been noted just before that removal.
                commit(self._redis, noted(agent, finishing.remaining(stores)))
        except Exception as error:
            logger.warning("The long events of agent %r must wait: %s", agent, describe_safely(error))
            self._retry_at[agent] = time.monotonic() + RETRY_SECONDS

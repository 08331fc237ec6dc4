"""A store's work once an interval. It has its own queue and thread, so that writes never wait behind it."""

import logging
import threading
from collections.abc import Sequence
from dataclasses import dataclass

from redis import RedisError

from producer.contract.times import surely_past
from resonance_worker.engine.agents import Agents
from resonance_worker.engine.finishing import remaining
from resonance_worker.engine.tick import TickReport
from resonance_worker.engine.tick import tick as tick_stores
from resonance_worker.jobs import keys
from resonance_worker.jobs.finisher import noted
from resonance_worker.jobs.isolation import ATTEMPTS
from resonance_worker.jobs.messages import TICK_JOB, QueueMessage
from resonance_worker.jobs.purge import purge_on_tick
from resonance_worker.jobs.settlement import Settlement
from resonance_worker.language.llm import Llm
from resonance_worker.logs import describe_safely
from resonance_worker.settings import Settings

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class TickHandler:
    """The handler of a shard's tick queue."""

    agents: Agents
    settings: Settings
    stopping: threading.Event
    function: str = TICK_JOB

    def handle(self, batch: Sequence[QueueMessage], settlement: Settlement) -> None:
        for message in batch:
            if message.deaths > ATTEMPTS:
                logger.error("Gave up a tick, during which the store died %d times.", message.deaths)
            elif not tick(self.agents, self.settings, message.body["slot"], settlement, self.stopping):
                settlement.put_back(keys.tick_queue(self.settings.shard), message.job_id)


def tick(
    agents: Agents, settings: Settings, slot: int, settlement: Settlement, stopping: threading.Event
) -> bool:
    """Advance, prune and purge every agent of the shard. False if the store is stopping before the end."""
    reports, llm = [], Llm.from_settings(settings)
    for agent in agents.names():
        if stopping.is_set():
            return False
        if report := _tick_agent(agents, agent, slot, llm, settlement):
            reports.append(report)
    try:
        purge_on_tick(settlement.redis, settings, agents, purged=any(report.purged for report in reports))
    except RedisError:
        raise
    except Exception as error:
        logger.error("Redis was not purged on this tick: %s", describe_safely(error))
    settlement.count("ticks")
    settlement.count("edges_pruned", sum(report.edges for report in reports))
    settlement.count("concepts_pruned", sum(report.concepts for report in reports))
    return True


def _tick_agent(
    agents: Agents, agent: str, slot: int, llm: Llm | None, settlement: Settlement
) -> TickReport | None:
    try:
        with agents.open(agent, sweep=True) as stores:
            # Redis may have lost the note, or the folder may have come from a backup.
            settlement.commands += noted(agent, remaining(stores))
            return tick_stores(stores, slot=slot, now=surely_past(), llm=llm)
    except Exception as error:
        logger.warning("Agent %r misses this tick: %s", agent, describe_safely(error))
        return None

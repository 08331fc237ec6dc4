"""Running a batch of events so that one that fails, or kills its worker, takes no other with it."""

import logging
import sqlite3
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from operator import attrgetter
from typing import NamedTuple

from redis import RedisError

from producer.contract import event_traces
from producer.contract.errors import FolderLockedError, MismatchError, ResonanceError, UnavailableError
from resonance_worker.jobs import dead_letters
from resonance_worker.jobs.messages import QueuedEvent, QueueMessage
from resonance_worker.jobs.settlement import ParkReason, Settlement
from resonance_worker.logs import describe_safely, locate

logger = logging.getLogger(__name__)

ATTEMPTS = 3

Task = Callable[[str, Sequence[QueuedEvent], datetime, Settlement], None]
"""Does the work for one agent's events, given when the oldest was queued."""


class BlockedError(ResonanceError):
    """An agent's folder or models cannot be had, whichever events ask for them."""


_NOT_THEIR_FAULT = (BlockedError, UnavailableError, MismatchError, sqlite3.OperationalError)


@contextmanager
def parking_on_failure(problem: str) -> Iterator[None]:
    """Whatever fails in this block is not the events' fault, so they wait instead of spending retries."""
    try:
        yield
    except _NOT_THEIR_FAULT:
        raise
    except Exception as error:
        raise BlockedError(f"{problem}: {describe_safely(error)}") from error


class AgentEvents(NamedTuple):
    """The events of one job that belong to one agent."""

    message: QueueMessage
    items: list[QueuedEvent]


class IsolatingHandler:
    """The handler of a queue whose jobs hold events."""

    def __init__(self, queue: str, function: str, task: Task) -> None:
        self.function = function
        self._queue = queue
        self._task = task

    def handle(self, batch: Sequence[QueueMessage], settlement: Settlement) -> None:
        with event_traces.carrying(event_traces.in_jobs(message.body for message in batch)):
            self._handle(batch, settlement)

    def _handle(self, batch: Sequence[QueueMessage], settlement: Settlement) -> None:
        parts: dict[str, list[AgentEvents]] = defaultdict(list)
        for message in batch:
            if message.deaths and len(message.items) > 1:
                self._split(message, settlement)
            # The first death may have been another job's doing. The later ones found this event alone.
            elif message.deaths > ATTEMPTS:
                reason = f"Its worker died {ATTEMPTS} times while working on it alone."
                for item in message.items:
                    self._give_up(item, reason, reason, settlement)
            else:
                for agent, items in by_agent(message.items).items():
                    parts[agent].append(AgentEvents(message, items))
        for agent in parts:
            self._run(agent, parts[agent], settlement)

    def _split(self, message: QueueMessage, settlement: Settlement) -> None:
        for item in reversed(message.items):
            settlement.enqueue(
                self._queue, [item], since=message.since, front=True, deaths=1, lane=message.lane
            )

    def _run(self, agent: str, parts: list[AgentEvents], settlement: Settlement) -> None:
        items = [item for part in parts for item in part.items]
        error = self._attempt(
            agent, items, min((part.message for part in parts), key=attrgetter("since")), settlement
        )
        if isinstance(error, _NOT_THEIR_FAULT):
            for part in parts:
                self._park(agent, part, error, settlement)
        elif error:
            for part in parts:
                for item in part.items:
                    self._run_alone(agent, AgentEvents(part.message, [item]), settlement)

    def _run_alone(self, agent: str, part: AgentEvents, settlement: Settlement) -> None:
        for attempt in range(ATTEMPTS):
            settlement.count("retried", int(attempt > 0))
            error = self._attempt(agent, part.items, part.message, settlement)
            if error is None:
                return
            if isinstance(error, _NOT_THEIR_FAULT):
                self._park(agent, part, error, settlement)
                return
        assert error is not None
        self._give_up(part.items[0], f"{type(error).__name__}: {error}", locate(error), settlement)

    def _attempt(
        self, agent: str, items: Sequence[QueuedEvent], oldest: QueueMessage, settlement: Settlement
    ) -> Exception | None:
        trial = Settlement(settlement.redis, lane=oldest.lane)
        try:
            with event_traces.step(self.function.rpartition(".")[2], "CONSUMER", items):
                self._task(agent, items, oldest.since, trial)
        except RedisError:
            raise
        except Exception as error:
            return error
        settlement.commands += trial.commands
        settlement.served.add(agent)
        return None

    def _park(self, agent: str, part: AgentEvents, error: Exception, settlement: Settlement) -> None:
        outage = isinstance(error, UnavailableError) and not isinstance(error, FolderLockedError)
        obstacle = ParkReason(describe_safely(error), outage)
        if len(part.items) == len(part.message.items):
            settlement.park_job(self._queue, agent, part.message.job_id, obstacle)
        else:
            settlement.park(self._queue, agent, part.items, obstacle, since=part.message.since)

    def _give_up(self, item: QueuedEvent, reason: str, safe_reason: str, settlement: Settlement) -> None:
        """`reason` may quote the event, so it is kept and erased with it. Only `safe_reason` is logged."""
        letter = dead_letters.post(item, self._queue, reason, settlement)
        logger.error(
            "Event %r of agent %r is dead letter %s: %s",
            letter["event_id"],
            letter["agent"],
            letter["id"],
            safe_reason,
        )


def by_agent(items: Sequence[QueuedEvent]) -> dict[str, list[QueuedEvent]]:
    groups: dict[str, list[QueuedEvent]] = defaultdict(list)
    for item in items:
        groups[dead_letters.label(item.get("agent", "default"))].append(item)
    return groups

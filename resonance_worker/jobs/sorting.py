"""Sorting what producers queue into lanes, in jobs so short that a live event never waits long for one."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from redis import Redis

from producer.contract.errors import InvalidInputError
from producer.contract.wire import EXTRACT_JOB, EXTRACT_QUEUE
from resonance_worker.jobs import keys, messages
from resonance_worker.jobs.isolation import ATTEMPTS, by_agent
from resonance_worker.jobs.messages import QueuedEvent, QueueMessage
from resonance_worker.jobs.settlement import Settlement
from resonance_worker.jobs.transaction import set_fields
from resonance_worker.jobs.worker import Handler
from resonance_worker.rules.effort import effort

MOST_LIVE_EVENTS = 16
"""More of one agent's events than this, sent together, are bulk."""
_FEW_EVENTS = 3
_MOST_LIVE_WEIGHT = 40_000
_SAME_LOAD = timedelta(seconds=1)

Sending = tuple[datetime, str]
"""When some events reached Redis, and their agent."""


class _Load(NamedTuple):
    """An agent's latest bulk events: when they came, and whose they are."""

    since: datetime
    users: set[str]


@dataclass(frozen=True)
class SortingHandler:
    """The handler of the extract queue. Each job passes twice: to be sorted, and then to be `extracting`.

    No producer says what is bulk, so all are treated alike, whatever their release.
    """

    extracting: Handler
    most_weight: int
    function: str = EXTRACT_JOB

    def handle(self, batch: Sequence[QueueMessage], settlement: Settlement) -> None:
        ready = [message for message in batch if not _needs_sorting(message)]
        self.extracting.handle(ready, settlement)
        unsorted = [(message, by_agent(message.items)) for message in batch if _needs_sorting(message)]
        # The jobs of one sending have the same time.
        sent: dict[Sending, list[QueuedEvent]] = defaultdict(list)
        for message, parts in unsorted:
            for agent, items in parts.items():
                sent[message.since, agent] += items
        lanes = _lanes(settlement.redis, sent)
        ids = [
            self._job(message, run, lanes[message.since, agent], settlement)
            for message, parts in unsorted
            for agent, items in parts.items()
            for run in self._runs(items)
        ]
        # They go by way of the queue, since that is what wakes the other workers.
        settlement.commands += [("LPUSH", keys.waiting(EXTRACT_QUEUE), job_id) for job_id in reversed(ids)]

    def _runs(self, items: Sequence[QueuedEvent]) -> Iterator[list[QueuedEvent]]:
        run: list[QueuedEvent] = []
        total = 0
        for item in items:
            weight = _weight(item)
            if run and total + weight > self.most_weight:
                yield run
                run, total = [], 0
            run.append(item)
            total += weight
        yield run

    def _job(self, source: QueueMessage, run: list[QueuedEvent], lane: str, settlement: Settlement) -> str:
        if len(run) == len(source.items):
            job_id = source.job_id
            settlement.kept.add(job_id)
        else:
            job_id = settlement.save(EXTRACT_QUEUE, run, since=source.since, deaths=source.deaths)
        fields = set_fields(keys.job(job_id), {"lane": lane, "weight": sum(map(_weight, run))})
        settlement.commands.append(fields)
        return job_id


def _needs_sorting(message: QueueMessage) -> bool:
    """A job that kills whoever sorts it must be given up like any other."""
    return message.lane is None and message.deaths <= ATTEMPTS


def _lanes(redis: Redis, sent: Mapping[Sending, Sequence[QueuedEvent]]) -> dict[Sending, str]:
    """The last few events of a load stay behind it, since its sender may wait for the last receipt alone."""
    latest = {agent: _waiting_load(redis, agent) for agent in {agent for _, agent in sent}}
    lanes = {}
    for (since, agent), items in sent.items():
        load, users = latest[agent], _users(items)
        follows = load is not None and abs(since - load.since) <= _SAME_LOAD and bool(users & load.users)
        if is_bulk := follows or _is_bulk(items):
            latest[agent] = _Load(since, users)
        lanes[since, agent] = (keys.BULK if is_bulk else keys.LIVE) + agent
    return lanes


def _waiting_load(redis: Redis, agent: str) -> _Load | None:
    if last := redis.lindex(keys.lane(EXTRACT_QUEUE, keys.BULK + agent), -1):
        job_id = keys.text(last)
        fields: Any = redis.hgetall(keys.job(job_id))
        with suppress(InvalidInputError):  # Another worker has just finished it.
            message = messages.read(redis, job_id, fields, function=EXTRACT_JOB)
            return _Load(message.since, _users(message.items))
    return None


def _users(items: Sequence[QueuedEvent]) -> set[str]:
    return {str(item.get("user")) for item in items}


def _is_bulk(items: Sequence[QueuedEvent]) -> bool:
    if len(items) > MOST_LIVE_EVENTS:
        return True
    return len(items) > _FEW_EVENTS and sum(map(_weight, items)) > _MOST_LIVE_WEIGHT


def _weight(item: QueuedEvent) -> int:
    """The event has not been checked yet, and may be of any shape."""
    try:
        return sum(effort(len(message["content"])) for message in item["messages"])
    except (KeyError, TypeError):
        return effort(len(str(item)))

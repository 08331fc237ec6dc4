"""Sorting what producers queue into lanes, in jobs so short that a live event never waits long for one."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime

from producer.contract.wire import EXTRACT_JOB, EXTRACT_QUEUE
from resonance_worker.jobs import keys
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
        sent: dict[tuple[datetime, str], list[QueuedEvent]] = defaultdict(list)
        for message, parts in unsorted:
            for agent, items in parts.items():
                sent[message.since, agent] += items
        lanes = {key: (keys.BULK if _is_bulk(items) else keys.LIVE) + key[1] for key, items in sent.items()}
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

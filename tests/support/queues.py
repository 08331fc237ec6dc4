"""Workers driven one step at a time, with a task that only records what it is given."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from redis import Redis

from producer.contract.events import Event, accept
from producer.contract.wire import EXTRACT_JOB, EXTRACT_QUEUE
from resonance_worker.jobs.claims import BatchSize, Claims
from resonance_worker.jobs.isolation import IsolatingHandler, Task
from resonance_worker.jobs.members import Member, Members
from resonance_worker.jobs.messages import QueuedEvent
from resonance_worker.jobs.settlement import Settlement
from resonance_worker.jobs.worker import Worker
from tests.support.service import wait_until

SIZE = BatchSize(jobs=100, bytes=10**6)


def said(text: str, **fields: Any) -> Event:
    return accept({"messages": [{"role": "user", "content": text}], **fields})


def numbered(*ids: str, **fields: Any) -> list[Event]:
    return [said(f"Text of {event_id}", id=event_id, **fields) for event_id in ids]


@dataclass
class Recorder:
    """A task that raises `errors[x]` whenever it is given the agent x, or the event whose id is x."""

    errors: dict[str, Exception] = field(default_factory=dict)
    batches: list[list[str]] = field(default_factory=list)

    def __call__(
        self, agent: str, items: Sequence[QueuedEvent], since: datetime, settlement: Settlement
    ) -> None:
        ids = [item["id"] for item in items]
        for name in {agent, *ids} & self.errors.keys():
            raise self.errors[name]
        self.batches.append(ids)
        settlement.count("extracted", len(ids))

    @property
    def done(self) -> list[str]:
        return [event_id for batch in self.batches for event_id in batch]


def join(worker: Worker) -> Worker:
    Members(worker.connection).beat(worker.member, worker.registration())
    return worker


def worker_for(redis: Redis, task: Task, *, stopping: threading.Event | None = None) -> Worker:
    handler = IsolatingHandler(EXTRACT_QUEUE, EXTRACT_JOB, task)
    member = Member.here("worker", EXTRACT_QUEUE)
    return join(Worker(redis, member, handler, size=SIZE, stopping=stopping or threading.Event()))


def work_until(condition: Callable[[], object], *workers: Worker) -> None:
    def step() -> object:
        for worker in workers:
            join(worker).work(burst=True)
        return condition()

    wait_until(step, timeout=60)


def claim_and_vanish(redis: Redis, queue: str = EXTRACT_QUEUE) -> Member:
    """What a worker leaves behind when it is killed just after taking its jobs."""
    member = Member.here("worker", queue)
    Members(redis).beat(member)
    assert Claims(redis, member, SIZE).take()
    return member

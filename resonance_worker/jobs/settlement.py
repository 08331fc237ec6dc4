"""What follows from a batch of jobs. It takes effect together with their removal, or not at all."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime

from redis import Redis

from producer.contract.wire import EXTRACT_JOB, EXTRACT_QUEUE
from resonance_worker.jobs import keys, messages
from resonance_worker.jobs.counters import Counter, increase
from resonance_worker.jobs.messages import Item
from resonance_worker.jobs.parking import Obstacle, park
from resonance_worker.jobs.transaction import Command


@dataclass
class Settlement:
    """`kept` names the jobs that live on, and `served` the agents for which something succeeded."""

    redis: Redis
    commands: list[Command] = field(default_factory=list)
    kept: set[str] = field(default_factory=set)
    served: set[str] = field(default_factory=set)

    def enqueue(
        self, queue: str, items: Sequence[Item], *, since: datetime, front: bool = False, deaths: int = 0
    ) -> None:
        job_id = self._save(queue, items, since, deaths)
        self.commands.append(("LPUSH" if front else "RPUSH", keys.waiting(queue), job_id))

    def park(
        self, queue: str, agent: str, items: Sequence[Item], obstacle: Obstacle, *, since: datetime
    ) -> None:
        self.commands += park(queue, agent, self._save(queue, items, since, 0), obstacle)

    def park_job(self, queue: str, agent: str, job_id: str, obstacle: Obstacle) -> None:
        self.kept.add(job_id)
        self.commands += park(queue, agent, job_id, obstacle)

    def put_back(self, queue: str, job_id: str) -> None:
        self.kept.add(job_id)
        self.commands.append(("LPUSH", keys.waiting(queue), job_id))

    def count(self, counter: Counter, amount: int = 1) -> None:
        if amount:
            self.commands.append(increase(counter, amount))

    def _save(self, queue: str, items: Sequence[Item], since: datetime, deaths: int) -> str:
        function = EXTRACT_JOB if queue == EXTRACT_QUEUE else messages.APPLY_JOB
        job_id, save = messages.write(
            self.redis, queue, function, {"events": items}, since=since, deaths=deaths
        )
        self.commands += [save, ("SADD", keys.QUEUES, keys.waiting(queue))]
        return job_id

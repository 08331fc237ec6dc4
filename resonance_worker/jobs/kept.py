"""Jobs that a store has applied, kept in Redis until its copy has their events.

Whichever store serves the shard next applies them again, which closes the gap that a restore leaves.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

from redis import Redis

from producer.contract.errors import InvalidInputError, MismatchError
from producer.contract.events import Event
from resonance_worker.engine.folders import folder_name
from resonance_worker.jobs import keys, messages
from resonance_worker.jobs.isolation import by_agent
from resonance_worker.jobs.members import Member
from resonance_worker.jobs.messages import APPLY_JOB, QueueMessage
from resonance_worker.jobs.settlement import Settlement
from resonance_worker.jobs.shards import shard_of
from resonance_worker.jobs.transaction import commit, evaluate
from resonance_worker.jobs.worker import Handler
from resonance_worker.settings import Settings

# A job that is no longer on the list has been queued again, and is not ours to delete.
_RELEASE = """
for at = 2, #ARGV do
    if redis.call('LREM', KEYS[1], 1, ARGV[at]) == 1 then redis.call('DEL', ARGV[1] .. ARGV[at]) end
end
if redis.call('EXISTS', KEYS[1]) == 0 then redis.call('SREM', KEYS[2], KEYS[1]) end
"""

_REPLAY = """
redis.call('SREM', KEYS[2], KEYS[1])
while redis.call('RPOPLPUSH', KEYS[1], KEYS[3]) do end
"""

_IF_KEPT = "if redis.call('LREM', KEYS[1], 1, ARGV[2]) == 0 then return 0 end"


class KeptList(NamedTuple):
    """The jobs that one store keeps for the agent in one folder."""

    shard: int
    store: str
    folder: str

    @property
    def key(self) -> str:
        return keys.kept(*self)


def kept_lists(redis: Redis) -> Iterator[KeptList]:
    for key in redis.smembers(keys.KEPT):
        shard, store, folder = keys.text(key).split(":")[-3:]
        yield KeptList(int(shard), store, folder)


class KeptJobs:
    def __init__(self, redis: Redis, settings: Settings, store: Member) -> None:
        self._redis, self._settings, self._store = redis, settings, store

    def keep(self, message: QueueMessage, settlement: Settlement) -> None:
        parts = by_agent(message.items)
        for agent in parts.keys() & settlement.served:
            if shard_of(agent, self._settings.shards) == self._settings.shard:
                job_id = message.job_id
                if len(parts) > 1:
                    job_id = settlement.save(self._store.queue, parts[agent], since=message.since)
                settlement.kept.add(job_id)
                key = self._key(folder_name(agent))
                settlement.commands += [("RPUSH", key, job_id), ("SADD", keys.KEPT, key)]

    def folders(self) -> set[str]:
        return {kept.folder for kept in kept_lists(self._redis) if kept.store == self._store.name}

    def ids(self, folder: str) -> list[str]:
        return [keys.text(job_id) for job_id in self._redis.lrange(self._key(folder), 0, -1)]

    def release(self, folder: str, ids: Sequence[str]) -> None:
        evaluate(self._redis, _RELEASE, [self._key(folder), keys.KEPT], [keys.job(""), *ids])

    def replay(self) -> None:
        """Queue what earlier stores kept, of this shard or of one that no longer exists."""
        for kept in kept_lists(self._redis):
            is_ours = kept.shard == self._settings.shard or kept.shard >= self._settings.shards
            if is_ours and kept.store != self._store.name:
                evaluate(self._redis, _REPLAY, [kept.key, keys.KEPT, keys.waiting(self._store.queue)])

    def _key(self, folder: str) -> str:
        return keys.kept(self._settings.shard, self._store.name, folder)


@dataclass(frozen=True)
class KeepingHandler:
    """The handler of an apply queue whose shard has a copy."""

    applying: Handler
    kept: KeptJobs
    function: str = APPLY_JOB

    def handle(self, batch: Sequence[QueueMessage], settlement: Settlement) -> None:
        self.applying.handle(batch, settlement)
        for message in batch:
            if message.job_id not in settlement.kept:
                self.kept.keep(message, settlement)


class ErasedJob(NamedTuple):
    """A kept job that holds an erased event, and the places of its other events."""

    id: str
    spared: list[int]


def erased_jobs(redis: Redis, kept: KeptList, is_erased: Callable[[Event], bool]) -> list[ErasedJob]:
    found = []
    for job_id in map(keys.text, redis.lrange(kept.key, 0, -1)):
        if message := _read(redis, job_id):
            events = map(messages.event_of, message.items)
            spared = [place for place, event in enumerate(events) if not is_erased(event)]
            if len(spared) < len(message.items):
                found.append(ErasedJob(job_id, spared))
    return found


def drop_erased_events(redis: Redis, kept: KeptList, job: ErasedJob) -> None:
    """Replace the job, if it is still kept, by one that holds only what was spared."""
    if message := _read(redis, job.id):
        rest = Settlement(redis)
        if spared := [message.items[place] for place in job.spared]:
            saved = rest.save(keys.apply_queue(kept.shard), spared, since=message.since)
            rest.commands.append(("RPUSH", kept.key, saved))
        commands = [*rest.commands, ("DEL", keys.job(job.id))]
        commit(redis, commands, guard=_IF_KEPT, keys=[kept.key], arguments=[job.id])


def _read(redis: Redis, job_id: str) -> QueueMessage | None:
    with suppress(InvalidInputError, MismatchError):  # It has just been released, or is a newer store's.
        fields: Any = redis.hgetall(keys.job(job_id))
        return messages.read(redis, job_id, fields, function=APPLY_JOB)
    return None

"""Events that kept failing by themselves, kept until someone retries, drops or erases them."""

import hashlib
import json
from collections.abc import Callable, Collection, Iterator, Sequence
from datetime import UTC, datetime
from typing import Literal, cast

from redis import Redis
from typing_extensions import TypedDict

from producer.contract.events import Event
from producer.contract.times import format_time, now
from producer.contract.wire import EXTRACT_QUEUE
from resonance_worker.jobs import keys
from resonance_worker.jobs.messages import QueuedEvent, event_of
from resonance_worker.jobs.settlement import Settlement
from resonance_worker.jobs.transaction import Command, commit

MAX_REASON_CHARACTERS = 500
PAGE = 100

# Whoever removes a letter acts on it, so two callers never both retry or count it.
_IF_PRESENT = "if redis.call('HDEL', KEYS[1], ARGV[2]) == 0 then return 0 end"


class DeadLetter(TypedDict):
    """`reason` is an error's message, which may quote the event. Keep it out of logs."""

    id: str
    agent: str
    user: str
    event_id: str
    stage: Literal["extract", "store"]
    reason: str
    failed_at: str


Letters = list[DeadLetter]


def label(value: object) -> str:
    """Text that Redis and JSON can hold, from a field of an event that may be malformed."""
    return str(value).encode(errors="replace").decode()


def letter_id(agent: str, user: str, event_id: str) -> str:
    return hashlib.sha256(json.dumps([agent, user, event_id]).encode()).hexdigest()[:16]


def post(item: QueuedEvent, queue: str, reason: str, settlement: Settlement) -> DeadLetter:
    agent, user = label(item.get("agent", "default")), label(item.get("user", "default"))
    event = json.dumps(event_of(item))
    event_id = label(item.get("id") or hashlib.sha256(event.encode()).hexdigest()[:16])
    letter = DeadLetter(
        id=letter_id(agent, user, event_id),
        agent=agent,
        user=user,
        event_id=event_id,
        stage="extract" if queue == EXTRACT_QUEUE else "store",
        reason=label(reason[:MAX_REASON_CHARACTERS]),
        failed_at=format_time(now()),
    )
    settlement.commands.append(("HSET", keys.DEAD, letter["id"], json.dumps(letter)))
    settlement.commands.append(("HSET", keys.DEAD_EVENTS, letter["id"], event))
    settlement.count("dead")
    return letter


def withdraw(events: Sequence[Event], settlement: Settlement) -> None:
    """Remove the letters of events that were sent again and have now landed."""
    if events and settlement.redis.exists(keys.DEAD):
        for event in events:
            settlement.commands += _removal(letter_id(event["agent"], event["user"], event["id"]))


def _removal(letter: str) -> list[Command]:
    return [("HDEL", keys.DEAD, letter), ("HDEL", keys.DEAD_EVENTS, letter)]


class DeadLetters:
    """`ids=None` means all letters, and `agents=None` those of every agent."""

    def __init__(self, redis: Redis) -> None:
        self._redis = redis

    def __len__(self) -> int:
        return int(self._redis.hlen(keys.DEAD))

    def list(self, ids: Collection[str] | None = None, *, agents: Collection[str] | None = None) -> Letters:
        """The oldest first."""
        letters = {
            letter["id"]: letter for letter in self._read(ids) if agents is None or letter["agent"] in agents
        }
        return sorted(letters.values(), key=lambda letter: (letter["failed_at"], letter["id"]))

    def retry(self, ids: Collection[str] | None = None, *, agents: Collection[str] | None = None) -> int:
        """Queue the events again, with fresh retries. Returns how many."""
        return sum(self._retry(letter) for letter in self.list(ids, agents=agents))

    def drop(self, ids: Collection[str] | None = None, *, agents: Collection[str] | None = None) -> int:
        return sum(self._drop(letter) for letter in self.list(ids, agents=agents))

    def ids_where(
        self, predicate: Callable[[Event], bool], *, agents: Collection[str] | None = None
    ) -> Sequence[str]:
        events = ((letter["id"], self.event(letter["id"])) for letter in self.list(agents=agents))
        return [letter for letter, event in events if event is not None and predicate(event)]

    def among(self, agent: str, user: str, event_ids: Sequence[str]) -> Sequence[str]:
        """Those of the event ids that are dead letters, in the order given."""
        dead = {
            letter["event_id"] for letter in self._read([letter_id(agent, user, one) for one in event_ids])
        }
        return [event_id for event_id in event_ids if event_id in dead]

    def event(self, letter: str) -> Event | None:
        """The event as it was queued, which is malformed if that is why it failed."""
        stored = self._redis.hget(keys.DEAD_EVENTS, letter)
        return None if stored is None else cast(Event, json.loads(stored))

    def _read(self, ids: Collection[str] | None) -> Iterator[DeadLetter]:
        if ids is None:
            entries = [entry for _, entry in self._redis.hscan_iter(keys.DEAD, count=PAGE)]
        else:
            entries = self._redis.hmget(keys.DEAD, [label(one) for one in ids]) if ids else []
        return (json.loads(entry) for entry in entries if entry is not None)

    def _retry(self, letter: DeadLetter) -> bool:
        if (event := self.event(letter["id"])) is None:
            return False
        settlement = Settlement(self._redis)
        settlement.enqueue(EXTRACT_QUEUE, [dict(event)], since=datetime.now(UTC))
        return self._remove(letter, settlement)

    def _drop(self, letter: DeadLetter) -> bool:
        settlement = Settlement(self._redis)
        settlement.count("dropped")
        return self._remove(letter, settlement)

    def _remove(self, letter: DeadLetter, settlement: Settlement) -> bool:
        commands = [*_removal(letter["id"]), *settlement.commands]
        return commit(self._redis, commands, guard=_IF_PRESENT, keys=[keys.DEAD], arguments=[letter["id"]])

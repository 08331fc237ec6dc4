"""The events that a producer has sent and not yet seen stored, for `increment_generation` to wait on."""

import threading
import time
from collections import OrderedDict
from collections.abc import Iterable
from typing import NamedTuple

from producer.contract.events import Event

Key = tuple[str, str]
"""A user and an event id."""


class Sent(NamedTuple):
    submitted: str
    clock: float


class Unconfirmed:
    """Bounded: the queue is first in, first out, so the last event to be dropped stands for all before it."""

    def __init__(self, agent: str, limit: int = 20_000) -> None:
        self._agent = agent
        self._limit = limit
        self._lock = threading.Lock()
        self._sent: OrderedDict[Key, Sent] = OrderedDict()
        self._overflow: dict[Key, Sent] = {}

    def add(self, events: Iterable[Event]) -> None:
        present = time.monotonic()
        own = (event for event in events if event["agent"] == self._agent)
        sent = [((event["user"], event["id"]), Sent(event["submitted"], present)) for event in own]
        with self._lock:
            self._sent.update(sent)
            while len(self._sent) > self._limit:
                self._overflow = dict([self._sent.popitem(last=False)])

    def awaited_by(self, user: str) -> dict[str, dict[str, str]]:
        """What must be stored before all that was sent for `user` is: by user, ids and their `submitted`."""
        with self._lock:
            events = [*self._overflow.items(), *(item for item in self._sent.items() if item[0][0] == user)]
        awaited: dict[str, dict[str, str]] = {}
        for (owner, event_id), sent in events:
            awaited.setdefault(owner, {})[event_id] = sent.submitted
        return awaited

    def discard(self, user: str, event_ids: Iterable[str]) -> None:
        with self._lock:
            for event_id in event_ids:
                self._sent.pop((user, event_id), None)
                self._overflow.pop((user, event_id), None)

    def expire(self, seconds: float) -> None:
        """Give up on old events, so that one lost with an unpersisted Redis does not block for ever."""
        oldest = time.monotonic() - seconds
        with self._lock:
            self._sent = OrderedDict((key, sent) for key, sent in self._sent.items() if sent.clock > oldest)
            self._overflow = {key: sent for key, sent in self._overflow.items() if sent.clock > oldest}

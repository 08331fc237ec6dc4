"""The events that a producer has sent and not yet seen stored, for `increment_generation` to wait on."""

import threading
import time
from collections import OrderedDict
from collections.abc import Iterable

from producer.events import Event

Key = tuple[str, str]
"""A user and an event id."""


class Unconfirmed:
    """Bounded: the queue is first in, first out, so the last event to be dropped stands for all before it."""

    def __init__(self, agent: str, limit: int = 20_000) -> None:
        self._agent = agent
        self._limit = limit
        self._lock = threading.Lock()
        self._sent: OrderedDict[Key, float] = OrderedDict()
        self._overflow: dict[Key, float] = {}

    def add(self, events: Iterable[Event]) -> None:
        present = time.monotonic()
        sent = [((event["user"], event["id"]), present) for event in events if event["agent"] == self._agent]
        with self._lock:
            self._sent.update(sent)
            while len(self._sent) > self._limit:
                self._overflow = dict([self._sent.popitem(last=False)])

    def awaited_by(self, user: str) -> dict[str, list[str]]:
        """The ids, by user, that must be stored before everything sent for `user` can be taken as stored."""
        with self._lock:
            keys = [*self._overflow, *(key for key in self._sent if key[0] == user)]
        awaited: dict[str, list[str]] = {}
        for owner, event_id in keys:
            awaited.setdefault(owner, []).append(event_id)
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
            self._sent = OrderedDict((key, sent) for key, sent in self._sent.items() if sent > oldest)
            self._overflow = {key: sent for key, sent in self._overflow.items() if sent > oldest}

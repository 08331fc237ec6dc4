"""Saying that this process is alive, and burying those that no longer say so."""

import math
import threading
import time
from collections.abc import Callable, Sequence
from typing import Protocol

from redis import Redis, RedisError

from resonance_worker.jobs.members import BEAT_SECONDS, Member, Members
from resonance_worker.jobs.outage import Outage
from resonance_worker.jobs.transaction import Command

REDIS_SECONDS = 5
"""How long the service's own processes wait for an answer from Redis before they connect afresh."""

# After an outage or a laptop's sleep everyone looks dead, so all get this long to be heard again.
PATIENCE_SECONDS = 3 * BEAT_SECONDS


class Beating(Protocol):
    member: Member

    def registration(self) -> list[Command]: ...


class Heartbeat:
    """`check` runs before every beat. If it raises, this process has no place in the service."""

    def __init__(
        self,
        redis: Redis,
        beating: Sequence[Beating],
        *,
        check: Callable[[], None] = lambda: None,
        clock: Callable[[], float] = time.time,
    ) -> None:
        self._members = Members(redis)
        self._beating = beating
        self._check = check
        self._clock = clock
        self._outage = Outage(beating[-1].member.role)
        self._last_beat = -math.inf
        self._in_touch_since = math.inf

    def run(self, stopping: threading.Event) -> None:
        while not stopping.is_set():
            self.beat()
            stopping.wait(BEAT_SECONDS / 4 if self._outage.ongoing else BEAT_SECONDS)

    def beat(self) -> None:
        try:
            self._check()
            for one in self._beating:
                self._members.beat(one.member, one.registration())
            if self._has_stayed_in_touch():
                self._members.bury_silent()
        except RedisError as error:
            self._outage.met(error)
        else:
            self._outage.ended()

    def _has_stayed_in_touch(self) -> bool:
        now = self._clock()
        if self._outage.ongoing or not 0 <= now - self._last_beat <= PATIENCE_SECONDS:
            self._in_touch_since = now
        self._last_beat = now
        return now - self._in_touch_since >= PATIENCE_SECONDS

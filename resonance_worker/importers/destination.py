"""Where an import goes, and feeding a service there as fast as it stores, and no faster.

Live events share the queue with an import. So only a window of batches is outstanding: one more than there
are workers, so that none idles, and more for as long as batches land within `TARGET_SECONDS`.
"""

import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, Protocol, TypeVar

from producer.calls import pending_arguments
from producer.contract.errors import UnavailableError
from producer.contract.events import Event

EventStatus = Literal["stored", "dead", "forgotten"]

TARGET_SECONDS = 1.5
LARGEST_WINDOW = 1024
MOST_RESENDS = 3
POLL_SECONDS = 0.25
SUSPICION_SECONDS = 5
LONGEST_PAUSE_SECONDS = 2

T = TypeVar("T")


class ServiceLoad(NamedTuple):
    """How a service is doing. `backlog` counts everyone's events."""

    workers: int
    backlog: int
    problems: Sequence[str]


class Destination(Protocol):
    """A running service, or folders opened by this process."""

    @property
    def queued(self) -> bool:
        """Whether `send` returns before the events are stored."""

    @property
    def generation_interval(self) -> float: ...

    def call(
        self, operation: str, body: dict[str, Any], *, timeout: float | None = None
    ) -> dict[str, Any]: ...

    def send(self, events: Sequence[Event]) -> Sequence[EventStatus]:
        """What became of each event. Nothing is known yet if they are queued."""

    def load(self) -> ServiceLoad | None:
        """None if there is no service, or it does not say."""


@dataclass
class _Batch:
    events: list[Event]
    sent: float
    resent: int = 0


class Pacer:
    """`settled` gets each event's status, and `warn` why it waits. It gives up after `patience` seconds."""

    def __init__(
        self,
        destination: Destination,
        settled: Callable[[Event, EventStatus], None],
        *,
        patience: float,
        warn: Callable[[str], None],
        clock: Callable[[], float] = time.monotonic,
        sleep: Callable[[float], None] = time.sleep,
    ) -> None:
        self._destination = destination
        self._settled = settled
        self._patience = patience
        self._warn = warn
        self._clock = clock
        self._sleep = sleep
        load = destination.load()
        self._window = self._smallest_window = (max(1, load.workers) if load else 1) + 1
        self._outstanding: list[_Batch] = []
        self._progressed = self._inspected = clock()

    @property
    def outstanding(self) -> list[Event]:
        return [event for batch in self._outstanding for event in batch.events]

    def send(self, events: Sequence[Event]) -> None:
        self._wait(lambda: len(self._outstanding) < self._window)
        self._retry(lambda: self._destination.send(events))
        self._outstanding.append(_Batch(list(events), self._clock()))

    def drain(self) -> None:
        self._wait(lambda: not self._outstanding)

    def _wait(self, enough: Callable[[], bool]) -> None:
        self._progressed = self._clock()
        while not enough():
            oldest, *others = self._outstanding
            # One long message at the head must not hide that the batches behind it have landed.
            if not self._check(oldest, POLL_SECONDS):
                for batch in others:
                    self._check(batch, 0)
                self._inspect()

    def _check(self, batch: _Batch, timeout: float) -> bool:
        by_memory = defaultdict[tuple[str, str, bool], list[Event]](list)
        for event in batch.events:
            by_memory[event["agent"], event["user"], "replace" in event].append(event)
        waiting: list[Event] = []
        for events in by_memory.values():
            waiting += self._still_pending(events, 0 if waiting else timeout)
        batch.events = waiting
        if not waiting:
            self._outstanding.remove(batch)
            self._resize(self._clock() - batch.sent)
        return not waiting

    def _still_pending(self, events: list[Event], timeout: float) -> list[Event]:
        submitted = {event["id"]: event["submitted"] for event in events}
        asked = pending_arguments(events[0]["user"], submitted, timeout, replacing="replace" in events[0])
        body = {"agent": events[0]["agent"], **asked}
        answer = self._retry(lambda: self._destination.call("pending", body))
        pending, dead = set(answer["pending"]), set(answer.get("dead", ()))
        for event in events:
            if event["id"] not in pending:
                self._progressed = self._clock()
                self._settled(event, "dead" if event["id"] in dead else "stored")
        return [event for event in events if event["id"] in pending]

    def _resize(self, took: float) -> None:
        step = 1 if took < TARGET_SECONDS else -1
        self._window = min(LARGEST_WINDOW, max(self._smallest_window, self._window + step))

    def _inspect(self) -> None:
        if self._clock() - max(self._progressed, self._inspected) < SUSPICION_SECONDS:
            return
        self._inspected, load = self._clock(), self._destination.load()
        if load and load.backlog == 0 and load.workers:
            for batch in list(self._outstanding):
                if not self._check(batch, 0):
                    self._recover(batch)
        elif self._clock() - self._progressed > self._patience:
            raise _stalled(self._patience, load)
        elif load and load.problems:
            self._warn(" ".join(load.problems))

    def _recover(self, batch: _Batch) -> None:
        """The queue is empty and these are not stored: a Redis that does not persist has lost them."""
        if batch.resent == MOST_RESENDS:
            raise UnavailableError("The service keeps losing the same events. See `resonance status`.")
        self._retry(lambda: self._destination.send(batch.events))
        batch.resent += 1

    def _retry(self, attempt: Callable[[], T]) -> T:
        """A full Redis or a restarting store only slows the import."""
        deadline, pause = self._clock() + self._patience, 0.05
        while True:
            try:
                return attempt()
            except UnavailableError as error:
                if self._clock() > deadline:
                    raise
                if pause == LONGEST_PAUSE_SECONDS:
                    self._warn(str(error))
                self._sleep(pause := min(LONGEST_PAUSE_SECONDS, pause * 2))


def _stalled(seconds: float, load: ServiceLoad | None) -> UnavailableError:
    why = " ".join(load.problems) if load and load.problems else "See `resonance status`."
    return UnavailableError(f"The service has stored nothing of the import for {seconds:g} seconds. {why}")

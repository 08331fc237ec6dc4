"""Moves events on in batches: from the buffer to Redis or the spool, and from the spool to Redis."""

import logging
import threading
import time
from collections import Counter
from pathlib import Path
from typing import Literal

import orjson

from producer.contract.errors import InvalidInputError
from producer.contract.events import Event, accept, mask_event
from producer.contract.limits import MAX_BATCH_EVENTS
from producer.contract.wire import JOB_EVENTS
from producer.delivery.buffer import Buffer
from producer.delivery.spool import SEGMENT_BYTES, Spool
from producer.delivery.transports import Transport
from producer.delivery.unconfirmed import Unconfirmed

BATCH_EVENTS = MAX_BATCH_EVENTS - MAX_BATCH_EVENTS % JOB_EVENTS
BATCH_BYTES = SEGMENT_BYTES

log = logging.getLogger("resonance.producer")

Loss = Literal["invalid", "over_limit", "buffer_full", "closed", "rejected", "unsent", "spool_damaged"]
Progress = Literal["sent", "spooled", "drained"]

_QUIET_SECONDS = 10.0
_REMEMBERED_WARNINGS = 100


class EventCounts:
    """What became of events, with warnings that cannot flood the agent's log."""

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._progress: Counter[str] = Counter()
        self._lost: Counter[str] = Counter()
        self._warned: dict[str, float] = {}

    def add(self, progress: Progress, events: int) -> None:
        with self._lock:
            self._progress[progress] += events

    def lose(self, reason: Loss, detail: str, events: int = 1) -> None:
        with self._lock:
            self._lost[reason] += events
            total = self._lost[reason]
        self.warn(detail, f"{events} event(s) not remembered ({reason}; {total} so far)")

    def warn(self, detail: str, heading: str) -> None:
        """Log a warning, unless the same detail was logged a moment ago."""
        present = time.monotonic()
        with self._lock:
            if present < self._warned.get(detail, present):
                return
            if len(self._warned) >= _REMEMBERED_WARNINGS:
                self._warned.clear()
            self._warned[detail] = present + _QUIET_SECONDS
        log.warning("%s: %s", heading, detail)

    def count(self, progress: Progress) -> int:
        return self._progress[progress]

    def lost(self) -> dict[str, int]:
        with self._lock:
            return dict(self._lost)


class BatchSender:
    """A method that sends raises `UnavailableError` in an outage, and leaves its events where they were."""

    def __init__(
        self, buffer: Buffer, transport: Transport, spool: Spool | None, *, agent: str, mask: bool
    ) -> None:
        self.buffer = buffer
        self.transport = transport
        self.spool = spool
        self.counts = EventCounts()
        self.unconfirmed = Unconfirmed(agent)
        self._mask = mask

    def send_batch(self, *, probe: bool) -> None:
        """A `probe` is one event, so that retrying through an outage costs the agent's process little."""
        batch = self.buffer.peek(1 if probe else BATCH_EVENTS, BATCH_BYTES)
        events = self._events(batch.lines)
        self.unconfirmed.add(events)
        self.counts.add("sent", self._deliver(events))
        self.buffer.settle(batch.end)

    def send_segment(self) -> bool:
        """Send the oldest segment that no other process is sending, and say whether there was one."""
        if self.spool is None:
            return False
        return any(self._send_if_free(self.spool, segment) for segment in self._listed(self.spool))

    def spool_buffer(self) -> None:
        """Move what is buffered to the spool. What does not fit stays in the buffer."""
        end = self.buffer.accepted
        try:
            while self.spool and self.buffer and self.buffer.settled < end:
                batch = self.buffer.peek(BATCH_EVENTS, BATCH_BYTES)
                events = self._events(batch.lines)
                self.unconfirmed.add(events)
                self.spool.append([orjson.dumps(event) for event in events])
                self.counts.add("spooled", self.buffer.settle(batch.end))
        except OSError as error:
            self.counts.warn(f"{error.strerror}.", "Events stay in memory, as the spool cannot take them")

    def _events(self, lines: list[bytes]) -> list[Event]:
        """Masking waits until here, to cost the agent's thread nothing."""
        events = [orjson.loads(line) for line in lines]
        return [mask_event(event) for event in events] if self._mask else events

    def _listed(self, spool: Spool) -> list[Path]:
        try:
            return spool.segments()
        except OSError as error:
            self.counts.warn(f"{error.strerror}.", "The spool cannot be listed")
            return []

    def _send_if_free(self, spool: Spool, segment: Path) -> bool:
        try:
            with spool.claim(segment) as lines:
                if lines is None:
                    return False
                self._send_lines(segment, lines)
        except OSError as error:
            self.counts.warn(f"{error.strerror}.", f"Spool segment {segment.name} cannot be read")
            return False
        return True

    def _send_lines(self, segment: Path, lines: list[bytes]) -> None:
        """The first line goes alone, as a probe, before the rest are read."""
        readable = sent = 0
        for part in (lines[:1], lines[1:]):
            events = [event for line in part if (event := self._read(line))]
            readable, sent = readable + len(events), sent + self._deliver(events)
        self.counts.add("drained", sent)
        if damaged := len(lines) - readable:
            self.counts.lose("spool_damaged", f"{segment.name} had torn or damaged lines.", damaged)

    def _read(self, line: bytes) -> Event | None:
        try:
            raw = orjson.loads(line)
            return accept(raw, user=None, mask=self._mask) if "id" in raw and "agent" in raw else None
        except (ValueError, TypeError):
            return None

    def _deliver(self, events: list[Event]) -> int:
        """Send events, and return how many were taken. Refusals count only once all is settled."""
        refusals: list[tuple[Event, str]] = []
        for start in range(0, len(events), MAX_BATCH_EVENTS):
            refusals += self._send_or_split(events[start : start + MAX_BATCH_EVENTS])
        for event, reason in refusals:
            self.unconfirmed.discard(event["user"], [event["id"]])
            self.counts.lose("rejected", reason)
        return len(events) - len(refusals)

    def _send_or_split(self, events: list[Event]) -> list[tuple[Event, str]]:
        """Halve a refused batch until the events at fault stand alone."""
        try:
            self.transport.send(events)
        except InvalidInputError as error:
            if len(events) == 1:
                return [(events[0], str(error))]
        else:
            return []
        middle = len(events) // 2
        return self._send_or_split(events[:middle]) + self._send_or_split(events[middle:])

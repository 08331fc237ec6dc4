"""The background thread that drives a `BatchSender`, and the ways to wait for it."""

import os
import random
import threading
import time
from collections.abc import Callable
from contextlib import suppress

from producer.contract.errors import UnavailableError
from producer.contract.results import Counters
from producer.contract.wire import JOB_EVENTS
from producer.delivery.batch_sender import BatchSender, log
from producer.delivery.process_exit import closed_at_exit

LINGER = 0.005
"""Seconds between rounds while events keep coming. Waking the thread for each would slow the agent."""
STAY_AWAKE = 0.25
IDLE_CHECK = 1.0
FIRST_RETRY = 0.05
SLOWEST_RETRY = 1.0
HAND_OVER_WAIT = 5.0
"""Seconds without progress after which a process that may be terminated goes on with its work."""


class BackgroundSender:
    """One per producer and process. `in_use` says whether the producer still exists."""

    def __init__(self, batch_sender: BatchSender, in_use: Callable[[], bool]) -> None:
        self.batch_sender = batch_sender
        self.counts = batch_sender.counts
        self.outage: str | None = None
        self.buffer = batch_sender.buffer
        self._in_use = in_use
        self._thread: threading.Thread | None = None
        self._starting = threading.RLock()
        self._wake = threading.Event()
        self._asleep = True
        self._stopped = False
        self._stalled = False
        self._retry_at = 0.0
        self._backoff = FIRST_RETRY
        self._spool_check_at = 0.0
        self._reported_losses = 0
        self._jitter = random.Random()

    def adopt_spool(self) -> None:
        """Check the spool's folder, and start sending what other processes have left in it."""
        if spool := self.batch_sender.spool:
            spool.prepare()
            if newer := spool.newer_formats():
                log.warning(
                    "%s holds segments of format %d, which need a newer Resonance.", spool.folder, max(newer)
                )
            self.wake()

    def submit(self, line: bytes, timeout: float = 0.0) -> bool:
        if not self.buffer.put(line, timeout):
            self._refuse()
            return False
        if self._asleep:
            self.wake()
        return True

    def wake(self) -> None:
        with self._starting:
            if self._thread is None and not self._stopped:
                self._start()
            if self._asleep and self._thread is not None:
                self._asleep = False
                self._wake.set()

    def flush(self, timeout: float) -> bool:
        """Wait until everything so far has left the buffer and the spool, and say whether none was lost."""
        reported = self._reported_losses
        if not self.wait(timeout):
            return False
        lost = self.counts.lost()
        self._reported_losses = losses = lost.get("rejected", 0) + lost.get("unsent", 0)
        return losses == reported

    def wait(self, timeout: float, *, spool: bool = True) -> bool:
        deadline = time.monotonic() + timeout
        end = self.buffer.accepted
        if self.buffer or self.batch_sender.spool:
            self._retry_at = self._spool_check_at = 0.0
            self.wake()
            self._wake.set()
        # Newer Pythons start no thread once they are shutting down, so the caller's own has to do.
        while self._thread is None and self.buffer and time.monotonic() < deadline and self._round():
            pass
        if not self.buffer.wait_until_settled(end, max(0.0, deadline - time.monotonic())):
            return False
        return not spool or self._wait_for_spool(deadline)

    def hand_over(self) -> None:
        """Get the events so far out of this process. An outage costs one wait, not one for each call."""
        end = self.buffer.accepted
        while (settled := self.buffer.settled) < end and not self._stalled:
            self.wait(HAND_OVER_WAIT, spool=False)
            self._stalled = self.buffer.settled == settled
        if self.buffer.settled < end:
            self.batch_sender.spool_buffer()
        if self.buffer.settled < end:
            self.counts.warn(
                "They are lost if it is terminated, as on leaving `with Pool()`. Set spool_dir to keep them.",
                "Unsent events are only in the memory of a worker process",
            )

    def close(self, timeout: float) -> None:
        """Refuse new events, send what can be sent in time, and spool the rest."""
        self.buffer.close()
        self.wait(timeout, spool=False)
        self._stopped = True
        self._wake.set()
        # The thread may be stuck in a connection, so its batch is spooled from here. Twice sent is harmless.
        self.batch_sender.spool_buffer()
        if left := len(self.buffer):
            self.counts.lose("unsent", f"{self.outage or 'Time ran out.'} Set spool_dir to keep them.", left)
            self.buffer.settle(self.buffer.accepted)
        closed_at_exit(os.getpid()).discard(self)

    def counters(self) -> Counters:
        return {
            "accepted": self.buffer.accepted,
            "buffered": len(self.buffer),
            "sent": self.counts.count("sent"),
            "spooled": self.counts.count("spooled"),
            "drained": self.counts.count("drained"),
            "lost": self.counts.lost(),
        }

    def _refuse(self) -> None:
        if self.buffer.closed:
            self.counts.lose("closed", "The producer is closed.")
        else:
            cause = self.outage or "Events come faster than they can be sent."
            self.counts.lose(
                "buffer_full", f"{cause} The bounds are max_buffered_events and max_buffered_bytes."
            )

    def _start(self) -> None:
        thread = threading.Thread(target=self._run, name="resonance-sender", daemon=True)
        closed_at_exit(os.getpid()).add(self)
        try:
            thread.start()
        except RuntimeError as error:
            self.counts.warn(f"{error}.", "Events wait, as the sender's thread cannot start")
        else:
            self._thread = thread

    def _wait_for_spool(self, deadline: float) -> bool:
        try:
            waiting = self.batch_sender.spool.segments() if self.batch_sender.spool else []
            while waiting := [segment for segment in waiting if segment.exists()]:
                if (left := deadline - time.monotonic()) <= 0 or self._stopped:
                    return False
                time.sleep(min(left, 0.02))
        except OSError:
            return False
        return True

    def _run(self) -> None:
        busy_at = time.monotonic()
        while not self._stopped and (self.buffer or self._in_use()):
            self._wake.clear()
            if self._round() or self.buffer:
                busy_at = time.monotonic()
            self._pause(awake=time.monotonic() - busy_at < STAY_AWAKE)
        closed_at_exit(os.getpid()).discard(self)
        with suppress(Exception):
            self.batch_sender.transport.close()

    def _round(self) -> bool:
        """Send a batch and a segment, or spool during an outage. Says whether anything was sent."""
        try:
            if time.monotonic() >= self._retry_at:
                return self._send()
            self.batch_sender.spool_buffer()
        except UnavailableError as error:
            self._back_off(str(error))
        except Exception as error:
            # The thread must outlive any fault, and the fault's own message may quote an event.
            self._back_off(f"Sending failed with {type(error).__name__}.")
        return False

    def _send(self) -> bool:
        sent = bool(self.buffer)
        if sent:
            self.batch_sender.send_batch(probe=self.outage is not None)
        if time.monotonic() >= self._spool_check_at:
            drained = self.batch_sender.send_segment()
            self._spool_check_at = 0.0 if drained else time.monotonic() + IDLE_CHECK
            sent = sent or drained
        if sent:
            self._stalled = False
        if sent and self.outage:
            log.info("Events reach %s again.", self.batch_sender.transport.address)
            self.outage, self._backoff = None, FIRST_RETRY
        return sent

    def _back_off(self, reason: str) -> None:
        self.outage = reason
        self._spool_check_at = 0.0
        self._retry_at = time.monotonic() + self._backoff * self._jitter.uniform(0.5, 1.0)
        self._backoff = min(2 * self._backoff, SLOWEST_RETRY)
        self.counts.warn(reason, f"Events for {self.batch_sender.transport.address} are kept for a retry")
        with suppress(Exception):
            self.batch_sender.spool_buffer()

    def _pause(self, *, awake: bool) -> None:
        if (until_retry := self._retry_at - time.monotonic()) > 0:
            self._wake.wait(min(until_retry, FIRST_RETRY))
        elif not awake:
            # The flag goes up before the last look, so an event is either seen here or wakes the thread.
            self._asleep = True
            if not self.buffer:
                self._wake.wait(IDLE_CHECK)
            self._asleep = False
        elif len(self.buffer) < JOB_EVENTS:
            self._wake.wait(LINGER)

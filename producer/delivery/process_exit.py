"""The end of a process: sending what is left at exit, and telling which processes get no chance to."""

import asyncio
import os
import time
from collections.abc import Sized
from functools import cache
from multiprocessing import current_process
from multiprocessing.util import Finalize, register_after_fork
from typing import Protocol

EXIT_IDLE_WAIT = 2.0
"""Seconds to wait at exit when nothing is being sent."""
EXIT_LONGEST_WAIT = 10.0


class Sender(Protocol):
    @property
    def buffer(self) -> Sized: ...

    def wait(self, timeout: float, *, spool: bool = True) -> bool: ...

    def close(self, timeout: float) -> None: ...


def ends_by_termination() -> bool:
    """Whether `multiprocessing` will end this process with SIGTERM, as it does all its daemons.

    A daemon that runs an event loop is a server's worker, which is stopped gracefully and must not block.
    A pool's worker is known by its name, which it has even while it imports the main module.
    """
    process = current_process()
    return "PoolWorker" in process.name or (process.daemon and not _in_event_loop())


def _in_event_loop() -> bool:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return False
    return True


@cache
def closed_at_exit(pid: int) -> set[Sender]:
    """The senders to flush when the process ends, under one deadline however many there are."""
    senders: set[Sender] = set()

    def watch(watched: set[Sender]) -> None:
        # Unlike `atexit`, this also runs in children of `multiprocessing`.
        if os.getpid() == pid:
            Finalize(None, _close_all, args=(watched,), exitpriority=0)

    watch(senders)
    # A fork server's child imports the main module first, and then drops the finalizers made so far.
    register_after_fork(senders, watch)
    return senders


def _close_all(watched: set[Sender]) -> None:
    senders = list(watched)
    deadline = time.monotonic() + EXIT_LONGEST_WAIT
    try:
        while time.monotonic() < deadline and _wait_while_sending(senders):
            pass
    finally:
        for sender in senders:
            sender.close(0)


def _wait_while_sending(senders: list[Sender]) -> bool:
    """Wait a little, and say whether events are left that more waiting would send."""
    before = _buffered(senders)
    deadline = time.monotonic() + EXIT_IDLE_WAIT
    for sender in senders:
        sender.wait(max(0.0, deadline - time.monotonic()), spool=False)
    return 0 < _buffered(senders) < before


def _buffered(senders: list[Sender]) -> int:
    return sum(len(sender.buffer) for sender in senders)

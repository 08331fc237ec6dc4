"""A brief flush when the process ends, under one deadline however many producers it has."""

import os
import time
from functools import cache
from multiprocessing.util import Finalize
from typing import Protocol

from producer.contract.results import Counters

PATIENCE = 2.0
"""Seconds to wait when nothing is being sent."""
LONGEST_WAIT = 10.0


class Closable(Protocol):
    def wait(self, timeout: float, *, spool: bool = True) -> bool: ...
    def counters(self) -> Counters: ...
    def close(self, timeout: float) -> None: ...


def watch(sender: Closable) -> None:
    _senders(os.getpid()).add(sender)


def unwatch(sender: Closable) -> None:
    _senders(os.getpid()).discard(sender)


@cache
def _senders(pid: int) -> set[Closable]:
    senders: set[Closable] = set()
    # Unlike `atexit`, this also runs in children of `multiprocessing`, and only in the process that asked.
    Finalize(None, _close_all, args=(senders,), exitpriority=0)
    return senders


def _close_all(watched: set[Closable]) -> None:
    senders = list(watched)
    deadline = time.monotonic() + LONGEST_WAIT
    try:
        while time.monotonic() < deadline and _wait_while_sending(senders):
            pass
    finally:
        for sender in senders:
            sender.close(0)


def _wait_while_sending(senders: list[Closable]) -> bool:
    """Wait a little, and say whether events are left that more waiting would send."""
    before = _buffered(senders)
    deadline = time.monotonic() + PATIENCE
    for sender in senders:
        sender.wait(max(0.0, deadline - time.monotonic()), spool=False)
    return 0 < _buffered(senders) < before


def _buffered(senders: list[Closable]) -> int:
    return sum(sender.counters()["buffered"] for sender in senders)

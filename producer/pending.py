"""Waiting until the events that a producer sent are stored."""

import time
from collections.abc import Callable
from typing import Any

from producer.errors import UnavailableError
from producer.sender import Sender
from producer.unconfirmed import Unconfirmed

Call = Callable[..., dict[str, Any]]

GIVE_UP_AFTER = 600.0
"""Seconds after which an event that has made one call fail is no longer waited for."""
_IDS_A_CALL = 500
_SECONDS_A_CALL = 10.0
_ANSWER_TIME = 1.0


def wait_until_stored(sender: Sender, call: Call, user: str, timeout: float) -> None:
    """Events that were erased or became dead letters are not waited for."""
    deadline = time.monotonic() + timeout
    if not sender.wait(timeout):
        raise UnavailableError(f"Earlier events are still unsent. {sender.outage or 'Allow more time.'}")
    unconfirmed = sender.courier.unconfirmed
    for owner, ids in unconfirmed.awaited_by(user).items():
        for start in range(0, len(ids), _IDS_A_CALL):
            _wait_for(ids[start : start + _IDS_A_CALL], owner, call, unconfirmed, deadline)


def _wait_for(ids: list[str], user: str, call: Call, unconfirmed: Unconfirmed, deadline: float) -> None:
    while ids:
        wait = min(max(deadline - time.monotonic(), 0.0), _SECONDS_A_CALL)
        answer = call("pending", {"user": user, "ids": ids, "timeout": wait}, timeout=wait + _ANSWER_TIME)
        unconfirmed.discard(user, set(ids) - set(answer["pending"]))
        ids = answer["pending"]
        if ids and time.monotonic() >= deadline:
            unconfirmed.expire(GIVE_UP_AFTER)
            raise UnavailableError("Earlier events are not stored yet. `resonance status` shows the backlog.")

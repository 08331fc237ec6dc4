"""Waiting until the events that a producer sent are stored."""

import time
from collections.abc import Callable
from typing import Any

from producer.contract.errors import UnavailableError
from producer.contract.times import parse_time
from producer.delivery.sender import BackgroundSender

Call = Callable[..., dict[str, Any]]

GIVE_UP_AFTER = 600.0
"""Seconds after which an event that has made one call fail is no longer waited for."""
_IDS_A_CALL = 500
_SECONDS_A_CALL = 10.0
_ANSWER_TIME = 5.0


def wait_until_stored(sender: BackgroundSender, call: Call, user: str, timeout: float) -> None:
    """Events that were erased or became dead letters are not waited for."""
    deadline = time.monotonic() + timeout
    if not sender.wait(timeout):
        raise UnavailableError(f"Earlier events are still unsent. {sender.outage or 'Allow more time.'}")
    unconfirmed = sender.batch_sender.unconfirmed
    for owner, submitted in unconfirmed.awaited_by(user).items():
        ids = list(submitted)
        while ids:
            asked = {event_id: submitted[event_id] for event_id in ids[:_IDS_A_CALL]}
            pending = _still_pending(call, owner, asked, deadline)
            unconfirmed.discard(owner, asked.keys() - set(pending))
            if pending and time.monotonic() >= deadline:
                unconfirmed.expire(GIVE_UP_AFTER)
                raise UnavailableError("Earlier events are not stored yet. `resonance status` shows why.")
            ids = pending + ids[_IDS_A_CALL:]


def _still_pending(call: Call, user: str, submitted: dict[str, str], deadline: float) -> list[str]:
    wait = min(max(deadline - time.monotonic(), 0.0), _SECONDS_A_CALL)
    # With `since`, the store tells an id that was forgotten from one that has been sent again after that.
    since = min(submitted.values(), key=parse_time)
    arguments = {"user": user, "ids": list(submitted), "since": since, "timeout": wait}
    return list(call("pending", arguments, timeout=wait + _ANSWER_TIME)["pending"])

"""The ids that the exchanges of a history get from their text, and recognising them at the store.

A history is sent again at every turn, each time with a new `submitted`. So the store must tell an exchange
that is only sent again, which stays erased, from one that was said again.
"""

import hashlib
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import orjson

from producer.contract.masking import MASK
from producer.contract.text import clean

Said = Sequence[Mapping[str, Any]]

_SHAPE = re.compile("[0-9a-f]{32}(?:-[0-9a-f]{8})?")
_MASKED = re.compile(rf"{re.escape(MASK)}|:\*+@")


def exchanges(messages: Sequence[dict[str, Any]]) -> list[list[dict[str, Any]]]:
    """An exchange ends where the user speaks again after the assistant."""
    found: list[list[dict[str, Any]]] = []
    is_answered = True
    for message in messages:
        if not found or (message["role"] == "user" and is_answered):
            found.append([])
        found[-1].append(message)
        if message["role"] != "tool":
            is_answered = message["role"] == "assistant"
    return found


def exchange_id(messages: Said, session: object) -> str:
    """Stored ids come from this. If it changed, a history that is sent again would be doubled."""
    *_, whole = growing_ids(messages, session)
    return whole


def growing_ids(messages: Said, session: object) -> Iterator[str]:
    """The id that an exchange had when it held one message, then two, and so on.

    Tools' results count only where nobody spoke, so that starting to keep them doubles no history.
    """
    state = hashlib.sha256(b"[%b,[" % orjson.dumps(clean(str(session or ""))))
    is_spoken, comma = any(message["role"] != "tool" for message in messages), b""
    for message in messages:
        if message["role"] != "tool" or not is_spoken:
            said = [message["role"], clean(str(message["name"] or "")), message["content"]]
            state.update(comma + orjson.dumps(said))
            comma = b","
        closed = state.copy()
        closed.update(b"]]")
        yield closed.hexdigest()[:32]


def repeated_id(key: str, previous: str, times: int) -> str:
    """The id of an exchange that occurs once more, and has now followed `previous` that many times."""
    return f"{key}-{hashlib.sha256(f'{previous}:{times}'.encode()).hexdigest()[:8]}"


def first_id(event_id: str) -> str:
    """The id of the first occurrence of a history's exchange."""
    return event_id.partition("-")[0]


def numbered(messages: Said, event_id: str, occurrence: int) -> list[dict[str, Any]]:
    """The messages, with ids that say which time this is that their exchange occurs in its history."""
    return [{**one, "id": f"{event_id}:{position}:{occurrence}"} for position, one in enumerate(messages)]


def occurrence_in(event_id: str, message_id: str) -> int:
    """The number that `numbered` gave, or 0."""
    found = re.fullmatch(r":\d+:([0-9]{1,9})", message_id.removeprefix(event_id))
    return int(found[1]) if found and _SHAPE.fullmatch(event_id) else 0


def repetition_of(event: Mapping[str, Any]) -> str | None:
    """For an exchange that ends a history in which it occurs earlier too, a name for this occurrence."""
    first: str = event["messages"][0]["id"]
    if occurrence_in(event["id"], first) < 2:
        return None
    return first_id(event["id"]) + first.removeprefix(event["id"])


def is_from_history(event: Mapping[str, Any]) -> bool:
    """Whether an accepted event's id came from its text. One that was exported has the id, and is not."""
    key, messages = event["id"], event["messages"]
    if not _SHAPE.fullmatch(key) or "pairs" in event:
        return False
    if messages[0]["id"] != f"{key}:0":
        return occurrence_in(key, messages[0]["id"]) > 0
    # The id was made before the masking, so that of a masked exchange cannot be checked.
    return exchange_id(messages, event["session"]) == first_id(key) or any(
        _MASKED.search(message["content"]) for message in messages
    )

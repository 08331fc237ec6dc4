"""The turn in progress, out of a framework's whole history of messages."""

from collections.abc import Sequence
from typing import Any

from producer.contract.events import spoken_messages
from producer.contract.messages import role_of

QUERY_CHARS = 4000


def last_turn(items: Sequence[Any]) -> Sequence[Any]:
    """The user's latest messages and all that followed them. Empty if the user has not spoken."""
    start = len(items)
    while start and role_of(items[start - 1]) != "user":
        start -= 1
    if not start:
        return []
    while start and role_of(items[start - 1]) == "user":
        start -= 1
    return items[start:]


def asked_in(turn: Sequence[Any]) -> list[dict[str, Any]]:
    return spoken_messages([item for item in turn if role_of(item) == "user"])


def query_of(asked: Sequence[dict[str, Any]]) -> str:
    """Around a long paste, the question is at one end or the other."""
    text = "\n".join(message["content"] for message in asked)
    half = QUERY_CHARS // 2
    return text if len(text) <= QUERY_CHARS else f"{text[:half]}\n{text[-half:]}"

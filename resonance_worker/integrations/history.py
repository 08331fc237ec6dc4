"""The turn in progress, out of a framework's whole history of messages."""

from collections.abc import Sequence
from typing import Any

from producer.contract.conversation import spoken_messages
from producer.contract.messages import role_of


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


def query_of(items: Sequence[Any]) -> str | list[dict[str, Any]]:
    """What the user has just asked, after the exchange before it, to which "the second one" may refer."""
    turn = last_turn(items)
    asked = "\n".join(message["content"] for message in asked_in(turn))
    earlier = spoken_messages(last_turn(items[: len(items) - len(turn)]))
    return [*earlier, {"role": "user", "content": asked}] if asked else ""

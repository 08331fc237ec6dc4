"""A chat client's list of messages, as events."""

from collections.abc import Mapping, Sequence
from typing import Any

from producer.contract.arguments import UNSET
from producer.contract.errors import InvalidInputError
from producer.contract.exchange_ids import exchange_id, numbered
from producer.contract.messages import checked_content, field_of, role_of

_SPOKEN = ("user", "assistant")
_FOR_THE_LAST_EXCHANGE = ("context",)


def raw_events(given: object, **fields: object) -> list[Any]:
    """What `remember` was given, as raw events for `accept`. A field that is `UNSET` is left out.

    An event stays one event. A list of messages becomes one event per exchange, without system prompts,
    tool calls and tool results. Its id comes from its text and session, so passing it again adds nothing.
    With an `id`, the whole list is one event.
    """
    fields = {
        name: value
        for name, value in fields.items()
        if value is not UNSET and (value is not None or name == "user")
    }
    if not isinstance(given, list | tuple):
        return [{**given, **fields} if fields and isinstance(given, Mapping) else given]
    spoken = spoken_messages(given)
    if not spoken:
        raise InvalidInputError("The list holds no text from the user or the assistant.")
    if "id" in fields:
        return [{**fields, "messages": spoken}]
    shared = {name: value for name, value in fields.items() if name not in _FOR_THE_LAST_EXCHANGE}
    events: list[dict[str, Any]] = [
        {**shared, "id": exchange_id(exchange, fields.get("session")), "messages": exchange}
        for exchange in exchanges(spoken)
    ]
    last = events[-1]
    last.update(fields)
    if (occurrence := sum(event["id"] == last["id"] for event in events)) > 1:
        last["messages"] = numbered(last["messages"], last["id"], occurrence)
    return events


def spoken_messages(items: Sequence[object]) -> list[dict[str, Any]]:
    """What the user and the assistant said in words."""
    spoken = []
    for item in items:
        role = role_of(item)
        # OpenAI's Responses API lists tool calls and reasoning as items with a type and no role.
        if role is None and field_of(item, "type") is None:
            raise InvalidInputError("A message must have a role. For a list of events, use remember_many.")
        if role in _SPOKEN and (content := checked_content(field_of(item, "content"))).strip():
            spoken.append({"role": role, "name": field_of(item, "name"), "content": content})
    return spoken


def exchanges(spoken: Sequence[dict[str, Any]]) -> list[list[dict[str, Any]]]:
    """An exchange ends where the user speaks again after the assistant."""
    found: list[list[dict[str, Any]]] = []
    for message in spoken:
        if not found or (message["role"] == "user" and found[-1][-1]["role"] == "assistant"):
            found.append([])
        found[-1].append(message)
    return found


class KnownExchanges:
    """The exchanges lately sent, so that a history passed again does not cost the workers again."""

    def __init__(self, limit: int = 10_000) -> None:
        self._limit = limit
        self._newer: set[tuple[str, str]] = set()
        self._older: set[tuple[str, str]] = set()

    def __contains__(self, raw: Mapping[str, Any]) -> bool:
        return self._key(raw) in self._newer or self._key(raw) in self._older

    def add(self, raw: Mapping[str, Any]) -> None:
        if len(self._newer) >= self._limit:
            self._older, self._newer = self._newer, set()
        self._newer.add(self._key(raw))

    @staticmethod
    def _key(raw: Mapping[str, Any]) -> tuple[str, str]:
        return repr(raw.get("user", UNSET)), raw["id"]

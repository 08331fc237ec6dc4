"""A chat client's list of messages, as events."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from producer.contract.arguments import UNSET, check_flag
from producer.contract.errors import InvalidInputError
from producer.contract.exchange_ids import exchange_id, numbered, repeated_id
from producer.contract.exchange_ids import exchanges as exchanges
from producer.contract.former_ids import FormerIds
from producer.contract.messages import (
    FORMS,
    INSTRUCTION_ROLES,
    SPOKEN_ROLES,
    has_content,
    is_piece,
    is_plain,
    is_without_speech,
    role_of,
    unwrapped,
    words_of,
)
from producer.contract.parts import field_of, named
from producer.contract.speech import speech
from producer.contract.text import clean
from producer.contract.tool_results import ToolResults

_FOR_THE_LAST_EXCHANGE = ("context",)
_KNOWN_ROLES = (*SPOKEN_ROLES, *INSTRUCTION_ROLES, "tool")
_BARE = frozenset({"role", "type", "id", "name"})


class _Said(NamedTuple):
    """`place` is that of its message in the list. A tool's result has none. `pieces` make up its text."""

    place: int | None
    role: str
    name: object
    pieces: list[str]


def raw_events(given: object, **fields: object) -> list[Any]:
    """What `remember` was given, as raw events for `accept`. A field that is `UNSET` is left out.

    An event stays one event. A list of messages, or an event that has one as its `history`, becomes one event
    per exchange, without system prompts, tool calls and, unless `tool_results` is true, their results. Its id
    comes from its text and session, so passing it again adds nothing. With an `id`, the list is one event.
    """
    with_results = check_flag(fields.pop("tool_results", False), "tool_results")
    fields = {
        name: value
        for name, value in fields.items()
        if value is not UNSET and (value is not None or name == "user")
    }
    if isinstance(given, list | tuple):
        return _history_events(given, fields, with_results=with_results)
    if not isinstance(given, Mapping) or "history" not in given:
        return [{**given, **fields} if fields and isinstance(given, Mapping) else given]
    own = dict(given)
    history = own.pop("history")
    if not isinstance(history, list | tuple) or own.keys() & {"messages", "user_input", "agent_response"}:
        raise InvalidInputError("history must be a list of messages, and stands in place of messages.")
    with_results |= check_flag(own.pop("tool_results", False), "tool_results")
    own = {name: value for name, value in own.items() if value is not None or name in ("agent", "user")}
    return _history_events(history, own | fields, with_results=with_results)


def _history_events(items: Sequence[object], fields: dict[str, Any], *, with_results: bool) -> list[Any]:
    messages, places = _read(items, ToolResults() if with_results else None, strict=True)
    if not messages:
        raise InvalidInputError("The list holds no text from the user or the assistant.")
    if "id" in fields:
        return [{**fields, "messages": messages}]
    if fields.get("replace"):
        raise InvalidInputError("replace needs the id of the event to replace.")
    session, cut = fields.get("session"), exchanges(messages)
    keys = [exchange_id(exchange, session) for exchange in cut]
    shared = {name: value for name, value in fields.items() if name not in _FOR_THE_LAST_EXCHANGE}
    events: list[dict[str, Any]] = [
        {**shared, "id": key, "messages": exchange}
        for key, exchange in zip(_told_apart(keys), cut, strict=True)
    ]
    if not _is_as_given(items, messages, places):
        _add_former_ids(events, keys, places, FormerIds(items, session))
    last = events[-1]
    last.update(fields)
    if (occurrence := keys.count(keys[-1])) > 1:
        last["messages"] = numbered(last["messages"], last["id"], occurrence)
    return events


def _told_apart(keys: Sequence[str]) -> Iterator[str]:
    """A repetition is known by what it follows, which trimming the start of a history does not change."""
    seen: set[str] = set()
    repeated: Counter[tuple[str, str]] = Counter()
    for previous, key in zip(["", *keys], keys, strict=False):
        if key in seen:
            repeated[previous, key] += 1
            yield repeated_id(key, previous, repeated[previous, key])
        else:
            seen.add(key)
            yield key


def _is_as_given(items: Sequence[object], messages: list[dict[str, Any]], places: list[int | None]) -> bool:
    """Whether every version has read the list alike."""
    kept = {place: message["content"] for place, message in zip(places, messages, strict=True)}
    return all(
        kept.get(place) is item["content"] if is_plain(item) else field_of(item, "role") in INSTRUCTION_ROLES
        for place, item in enumerate(items)
    )


def _add_former_ids(
    events: list[dict[str, Any]], keys: list[str], places: list[int | None], former: FormerIds
) -> None:
    start = 0
    for event, key in zip(events, keys, strict=True):
        stop = start + len(event["messages"])
        if found := former.of(places[start:stop], key):
            event["formerly"] = found
        start = stop


def spoken_messages(items: Sequence[object]) -> list[dict[str, Any]]:
    """What the user and the assistant said in words. Other speakers are passed over."""
    return _read(items, None, strict=False)[0]


def _read(
    items: Sequence[object], results: ToolResults | None, *, strict: bool
) -> tuple[list[dict[str, Any]], list[int | None]]:
    messages, places = [], []
    for place, role, name, pieces in _all_said(items, results, strict=strict):
        if (content := clean(speech("".join(pieces), role))) and not content.isspace():
            messages.append({"role": role, "name": name, "content": content})
            places.append(place)
    return messages, places


def _all_said(items: Sequence[Any], results: ToolResults | None, *, strict: bool) -> list[_Said]:
    said: list[_Said] = []
    streamed: list[str] | None = None
    for place, item in enumerate(items):
        if is_plain(item) and not results:
            said.append(_Said(place, item["role"], item.get("name"), [item["content"]]))
            streamed = None
            continue
        message = unwrapped(item)
        role = role_of(message)
        _check_shape(message, role, place, strict=strict)
        if results:
            said += (_Said(None, "tool", name, [text]) for name, text in results.of(message, role))
        if role not in SPOKEN_ROLES:
            streamed = None
        elif streamed is not None and is_piece(message):
            streamed.append(words_of(message))
        else:
            said.append(_Said(place, role, field_of(message, "name"), [words_of(message)]))
            streamed = said[-1].pieces if is_piece(message) else None
    return said


def _check_shape(message: object, role: str | None, place: int, *, strict: bool) -> None:
    if role is None and field_of(message, "type") is None:
        raise InvalidInputError(
            f"Message {place} must have a role, as those of {FORMS} do. Pass a response's message and not "
            "the whole response. For a list of events, use remember_many."
        )
    if not strict:
        return
    if role is None and not is_without_speech(message):
        kind = named(str(field_of(message, "type")))
        raise InvalidInputError(f"Message {place} is of an unknown type{kind}. Use those of {FORMS}.")
    if role is not None and role not in _KNOWN_ROLES:
        raise InvalidInputError(
            f'Message {place} has an unknown role{named(role)}. Make it "user", "assistant", "system" or '
            '"tool", or put it in an event, which takes any role.'
        )
    is_bare = isinstance(message, Mapping) and _BARE.issuperset(message)
    if role in SPOKEN_ROLES and not is_bare and not has_content(message):
        raise InvalidInputError(f"Message {place} must have content or parts, as those of {FORMS} do.")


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
        return repr((raw.get("agent"), raw.get("user", UNSET))), raw["id"]

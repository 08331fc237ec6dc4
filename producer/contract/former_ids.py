"""The ids that version 0.1.0 gave a history's exchanges, where it read them differently.

It kept context blocks and thoughts, and missed streamed replies. What it stored or erased is known by those
ids, so an event carries them to the store. This reading must therefore never change.
"""

from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple, cast

from producer.contract.arguments import check_id
from producer.contract.errors import InvalidInputError
from producer.contract.exchange_ids import exchanges, growing_ids, is_from_history, numbered
from producer.contract.messages import Message
from producer.contract.parts import field_of
from producer.contract.text import clean

MAX_FORMER_IDS = 16

_ROLES = {"user": "user", "assistant": "assistant", "human": "user", "ai": "assistant"}


class _Opening(NamedTuple):
    """An exchange's first messages: where they start and stop in the history, and their id."""

    start: int
    stop: int
    id: str


class FormerIds:
    def __init__(self, items: Sequence[object], session: object) -> None:
        self._openings: dict[int, _Opening] = {}
        self._wholes: dict[int, _Opening] = {}
        for exchange in exchanges(list(former_messages(items))):
            for message, key in zip(exchange, growing_ids(exchange, session), strict=True):
                self._openings[message["place"]] = _Opening(exchange[0]["place"], message["place"], key)
            self._wholes[exchange[0]["place"]] = self._openings[exchange[-1]["place"]]
        self._places = list(self._openings)

    def of(self, places: Sequence[int | None], present_id: str) -> dict[str, list[int]]:
        """For the exchange at these places of the history: each id, and the positions that it covered."""
        read = {place: position for position, place in enumerate(places) if place in self._openings}
        if not read or (whole := self._wholes[self._openings[max(read)].start]).id == present_id:
            return {}
        first = bisect_left(self._places, min(read))
        nearest = (self._openings[place] for place in self._places[first : first + MAX_FORMER_IDS - 1])
        return {
            opening.id: [
                position for place, position in read.items() if opening.start <= place <= opening.stop
            ]
            for opening in (*nearest, whole)
            if opening.stop <= whole.stop and opening.id != present_id
        }


def checked_former_ids(given: object, messages: int) -> dict[str, list[int]]:
    if (
        not isinstance(given, Mapping)
        or len(given) > MAX_FORMER_IDS
        or not all(
            isinstance(one, list)
            and len(one) <= messages
            and all(type(at) is int and 0 <= at < messages for at in one)
            for one in given.values()
        )
    ):
        raise InvalidInputError("formerly is set when a history is read. Leave it out.")
    return {check_id(key, "formerly"): list(positions) for key, positions in given.items()}


def recognisable(
    messages: list[Message], given: Sequence[Any], event_id: str, session: object
) -> list[Message]:
    """That version's client makes an id from text that we then shorten. Numbers show the store its origin."""
    if all(one["content"] is field_of(raw, "content") for one, raw in zip(messages, given, strict=False)):
        return messages
    texts = [field_of(raw, "content") for raw in given]
    if len(texts) != len(messages) or not all(isinstance(text, str) for text in texts):
        return messages
    sent = [{**one, "content": clean(text)} for one, text in zip(messages, texts, strict=True)]
    event = {"id": event_id, "session": session}
    if is_from_history(event | {"messages": sent}) and not is_from_history(event | {"messages": messages}):
        return cast(list[Message], numbered(messages, event_id, 1))
    return messages


def former_messages(items: Sequence[object]) -> Iterator[dict[str, Any]]:
    """Up to the first that it refused, since it stored nothing of a history that held one."""
    for place, item in enumerate(items):
        label = field_of(item, "role") or field_of(item, "type")
        if not isinstance(label, str):
            return
        if role := _ROLES.get(label.lower()):
            if (text := former_text(field_of(item, "content"))) is None:
                return
            if text.strip():
                yield {"role": role, "name": field_of(item, "name"), "content": text, "place": place}


def former_text(content: object) -> str | None:
    if not isinstance(content, list | tuple):
        return clean(content or "") if isinstance(content, str | None) else None
    texts = []
    for part in content:
        kind = field_of(part, "type")
        if not isinstance(kind, str) or kind in ("text", "input_text", "output_text"):
            texts.append(part if isinstance(part, str) else field_of(part, "text"))
    return clean("\n".join(filter(None, texts))) if all(isinstance(text, str) for text in texts) else None

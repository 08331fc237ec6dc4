"""Masking personal data in an event, and in what was derived from its text."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from producer.contract.exchange_ids import exchange_id, first_id, is_from_history, numbered, occurrence_in
from producer.contract.limits import MAX_MESSAGE_BYTES
from producer.contract.masker import Masker

_WORD = re.compile(r"[^\W_]+")


def with_masked_document(raw: Mapping[str, Any], masker: Masker) -> Mapping[str, Any]:
    """Before a document is cut into sections, since a cut may fall within a card's number."""
    text = raw.get("document")
    if not isinstance(text, str) or len(text) > MAX_MESSAGE_BYTES:
        return raw
    return {**raw, "document": replace(masker, function=None).text(text)}


def masked(event: Mapping[str, Any], masker: Masker, *, keep_id: bool) -> dict[str, Any]:
    """A copy of an accepted event, to be accepted again, as the caller's function may have made it grow."""
    messages = [
        {**one, "content": masker.text(one["content"]), "name": one["name"] and masker.text(one["name"])}
        for one in event["messages"]
    ]
    copy = {**event, "messages": messages, "metadata": masker.json(event["metadata"])}
    if event.get("title"):
        copy["title"] = masker.text(event["title"])
    if messages != event["messages"]:
        copy |= _surviving_pairs(event, messages)
        copy.pop("formerly", None)
    return copy | (_identity(event, messages, keep_id=keep_id) if is_from_history(event) else {})


def _identity(event: Mapping[str, Any], messages: list[dict[str, Any]], *, keep_id: bool) -> dict[str, Any]:
    """An id that is a hash of the text would let anyone find a masked number, by trying them all.

    A repetition's id also holds a hash of the exchange before it, so it becomes that of the first occurrence.
    """
    key, session = event["id"], event["session"]
    if exchange_id(event["messages"], session) != first_id(key):
        return {}
    occurrence = occurrence_in(key, messages[0]["id"])
    if keep_id:
        # The store can no longer check the id against the text, and knows a history by this numbering too.
        is_unchanged = occurrence or messages == event["messages"]
        return {} if is_unchanged else {"messages": numbered(messages, key, 1)}
    key = exchange_id(messages, session)
    plain = [{**one, "id": f"{key}:{position}"} for position, one in enumerate(messages)]
    return {"id": key, "messages": numbered(messages, key, occurrence) if occurrence else plain}


def _surviving_pairs(event: Mapping[str, Any], messages: list[dict[str, Any]]) -> dict[str, Any]:
    """An export's pairs name concepts, which are words of the text."""
    gone = _words(event["messages"]) - _words(messages)
    return {
        field: [pair for pair in event[field] if gone.isdisjoint(_WORD.findall(" ".join(pair).lower()))]
        for field in ("pairs", "context")
        if event.get(field)
    }


def _words(messages: list[dict[str, Any]]) -> set[str]:
    return {word for message in messages for word in _WORD.findall(message["content"].lower())}

"""LibreChat's export of one conversation: its messages in a list, or nested under `children`."""

from collections.abc import Iterator
from typing import Any

from producer.contract.errors import InvalidInputError
from resonance_worker.importers.branches import newest_branch, places_of
from resonance_worker.importers.exchanges import (
    ABANDONED,
    ERRORS,
    ChatMessage,
    chat_message,
    conversation,
    message_text,
    times_of,
)
from resonance_worker.importers.reading import FileContext, Item, Skip, id_in, list_in, object_in

NAME = "LibreChat"
BY_USER = "isCreatedByUser"


def recognises(record: dict[str, Any]) -> bool:
    messages = record.get("messages")
    if "messagesTree" in record or record.keys() >= {"conversationId", "exportAt"}:
        return True
    return isinstance(messages, list) and any(isinstance(one, dict) and BY_USER in one for one in messages)


def read(record: dict[str, Any], place: str, context: FileContext) -> Iterator[Item]:
    listed = record.get("messagesTree") or record.get("messages")
    messages, parents = _flattened([listed] if isinstance(listed, dict) else list_in(listed, "messages"))
    # The messages of the visit in which it was exported have no time yet.
    times = times_of((message.get("createdAt") for message in messages), context)
    visible = newest_branch(parents, times)
    yield ABANDONED._replace(times=len(messages) - len(visible))
    fields = {
        "session": id_in(record.get("conversationId"), "conversationId"),
        "account": next(filter(None, (id_in(message.get("user"), "user") for message in messages)), None),
    }
    turns = [_turn(messages[index], times[index]) for index in visible]
    yield from conversation(turns, fields, context, place=place, format=NAME)


def _flattened(roots: list[Any]) -> tuple[list[dict[str, Any]], list[int | None]]:
    """Each message once, with the place of its parent. A flat export may still hold `children`."""
    messages: list[dict[str, Any]] = []
    holders: list[int | None] = []
    ids: dict[str, None] = {}
    waiting: list[tuple[object, int | None]] = [(one, None) for one in reversed(roots)]
    while waiting:
        raw, holder = waiting.pop()
        message = object_in(raw, "A message")
        if (key := _id(message) or f"\0{len(messages)}") not in ids:
            ids[key] = None
            waiting += [
                (one, len(messages)) for one in reversed(list_in(message.get("children"), "children"))
            ]
            messages.append(message)
            holders.append(holder)
    named = places_of([id_in(one.get("parentMessageId"), "parentMessageId") for one in messages], list(ids))
    parents = [holder if parent is None else parent for parent, holder in zip(named, holders, strict=True)]
    if all(parent is None for parent in parents):
        parents = [index - 1 if index else None for index in range(len(messages))]
    return messages, parents


def _id(message: dict[str, Any]) -> str | None:
    return id_in(message.get("messageId"), "messageId")


def _turn(message: dict[str, Any], at: str | None) -> ChatMessage | Skip:
    if message.get("error") is True:
        return ERRORS
    parts = [object_in(part, "A part") for part in list_in(message.get("content"), "content")]
    texts = [_words(part.get("text")) for part in parts if part.get("type") == "text"]
    text = message_text(texts).strip() or _without_thinking(message_text(message.get("text")))
    return chat_message(role_by(message.get(BY_USER)), text, id=_id(message), at=at)


def role_by(is_users: object) -> str:
    """`sender` cannot tell, since it is whatever the model or the preset was called."""
    flag = str(is_users).strip().lower()
    if flag not in ("true", "false", "1", "0"):
        raise InvalidInputError(f"{BY_USER} must be true or false.")
    return "user" if flag in ("true", "1") else "assistant"


def _words(text: object) -> object:
    return (text.get("value") if isinstance(text, dict) else text) or ""


def _without_thinking(text: str) -> str:
    return text.partition("\n:::")[2].strip() if text.startswith(":::thinking") else text

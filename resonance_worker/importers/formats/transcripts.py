"""Conversations that are a list of messages, as OpenAI, Anthropic, ShareGPT and LangChain write them."""

from collections.abc import Iterator
from typing import Any

from producer.contract.errors import InvalidInputError
from producer.contract.messages import checked_content
from resonance_worker.importers.exchanges import (
    NO_TEXT,
    TOOLS,
    ChatMessage,
    chat_message,
    conversation,
    known_role,
)
from resonance_worker.importers.fields import FieldNames, owners
from resonance_worker.importers.reading import FileContext, Item, Skip, id_in, list_in, object_in

_LISTS = ("messages", "conversations", "conversation")
_EVENT_FIELDS = {"id", "agent", "user", "session", "at", "submitted", "metadata", "context", "pairs"}


def recognises(record: dict[str, Any]) -> bool:
    """Our own event has `messages` too. One that has nothing else is ours if it is a plain exchange."""
    if "messages" not in record:
        return any(isinstance(record.get(key), list) for key in _LISTS)
    messages = record["messages"]
    if not isinstance(messages, list) or not all(isinstance(message, dict) for message in messages):
        return False
    if any("data" in message or "from" in message or "kwargs" in message for message in messages):
        return True
    if FieldNames.of(tuple(record)).taken.keys() & _EVENT_FIELDS or "generation" in record:
        return False
    roles = [known_role(message.get("role", message.get("type"))) for message in messages]
    answered = roles.index("assistant") if "assistant" in roles else len(roles)
    return len(record) > 1 or "user" in roles[answered:] or any(isinstance(role, Skip) for role in roles)


def read(record: dict[str, Any], place: str, context: FileContext) -> Iterator[Item]:
    key = next(key for key in _LISTS if isinstance(record.get(key), list))
    messages = [object_in(message, "A message") for message in list_in(record[key], key)]
    turns = [message_of(message, context) for message in messages]
    names = FieldNames.of(tuple(name for name in record if name != key), context.options.columns)
    given = names.values(record)
    session = id_in(given.get("session") or given.get("id"), "A conversation's id")
    fields = {**owners(given, context.options), "session": session, "at": context.dates.read(given.get("at"))}
    format = format_of(messages[0]) if messages else "OpenAI messages"
    yield from conversation(turns, fields, context, place=place, format=format)


def is_message(record: dict[str, Any]) -> bool:
    """One of LangChain's, OpenAI's or ShareGPT's, by itself in a list."""
    if "kwargs" in record and "lc" in record:
        return True
    if "type" in record and "role" not in record:
        return isinstance(record.get("data"), dict) or "content" in record
    return record.keys() >= {"from", "value"} or (
        "role" in record and "content" not in record and _calls(record)
    )


def format_of(message: dict[str, Any]) -> str:
    if "from" in message:
        return "ShareGPT"
    return "OpenAI messages" if "role" in message else "LangChain"


def message_of(message: dict[str, Any], context: FileContext) -> ChatMessage | Skip:
    body = _body(message)
    role = body.get("role") or body.get("from") or body.get("type")
    if isinstance(skip := known_role(role), Skip):
        return skip
    key = next((key for key in ("content", "value", "text") if key in body), None)
    if key is None and not _calls(body):
        raise InvalidInputError("A message must have content.")
    turn = chat_message(
        role,
        checked_content(body.get(key or "")),
        id=id_in(body.get("id"), "A message's id"),
        name=id_in(body.get("name"), "A message's name"),
        at=context.dates.read(body.get("timestamp") or body.get("created_at")),
    )
    return TOOLS if turn == NO_TEXT and _calls(body) else turn


def _body(message: dict[str, Any]) -> dict[str, Any]:
    """LangChain nests the fields under `data`, or under `kwargs` beside the path of the message's class."""
    if isinstance(kwargs := message.get("kwargs"), dict):
        path = list_in(message.get("id"), "A message's id") or [""]
        return {"type": str(path[-1]).removesuffix("Chunk").removesuffix("Message"), **kwargs}
    return message | data if isinstance(data := message.get("data"), dict) else message


def _calls(message: dict[str, Any]) -> bool:
    return bool(message.get("tool_calls") or message.get("function_call"))

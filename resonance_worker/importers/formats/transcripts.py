"""Conversations that are a list of messages, as the providers, ShareGPT and LangChain write them."""

from collections.abc import Iterator
from typing import Any

from producer.contract.errors import InvalidInputError
from producer.contract.former_ids import former_text
from producer.contract.messages import has_content, is_without_speech, role_of, unwrapped, words_of
from resonance_worker.importers.exchanges import (
    NO_TEXT,
    TOOLS,
    ChatMessage,
    chat_message,
    conversation,
    known_role,
    message_text,
)
from resonance_worker.importers.fields import FieldNames, owners, simplified
from resonance_worker.importers.reading import FileContext, Item, Skip, id_in, list_in, object_in, unsupported

_LISTS = ("messages", "conversations", "conversation", "contents")
_EVENT_FIELDS = {"id", "agent", "user", "session", "at", "submitted", "metadata", "context", "pairs"}


def recognises(record: dict[str, Any]) -> bool:
    """Our own event has `messages` too. One that has nothing else is ours if it is a plain exchange."""
    if "messages" not in record:
        lists = {key: record[key] for key in _LISTS if isinstance(record.get(key), list)}
        return bool(lists.keys() - {"contents"}) or any(map(_has_only_parts, lists.get("contents", ())))
    messages = record["messages"]
    if not isinstance(messages, list) or not all(isinstance(message, dict) for message in messages):
        return False
    if messages and not any(map(_names_a_role, messages)):
        return True  # To be refused here, with the list of formats.
    if any(message.keys() & {"data", "from", "kwargs"} or _has_only_parts(message) for message in messages):
        return True
    if FieldNames.of(tuple(record)).taken.keys() & _EVENT_FIELDS or "generation" in record:
        return False
    roles = [known_role(message.get("role", message.get("type"))) for message in messages]
    answered = roles.index("assistant") if "assistant" in roles else len(roles)
    return len(record) > 1 or "user" in roles[answered:] or any(isinstance(role, Skip) for role in roles)


def _has_only_parts(message: object) -> bool:
    return isinstance(message, dict) and "parts" in message and "content" not in message


def _names_a_role(message: dict[str, Any]) -> bool:
    return "role" in map(simplified, message) or _is_known(message)


def _is_known(message: dict[str, Any]) -> bool:
    """Other chat programs have `from` and `type` too, and mean other things by them."""
    body = unwrapped(message)
    if "role" in body or body.keys() >= {"from", "value"} or is_without_speech(body):
        return True
    return (role_of(body) or known_role(body.get("from") or body.get("type"))) is not None


def _check_known(messages: list[dict[str, Any]], key: str) -> None:
    """A message that names no speaker at all, among known ones, is only damaged."""
    unknown = [message for message in messages if not _is_known(message)]
    for message in unknown:
        if len(unknown) == len(messages) or message.keys() & {"from", "type"}:
            raise unsupported(f"Its {key} have the keys", message)


def read(record: dict[str, Any], place: str, context: FileContext) -> Iterator[Item]:
    key = next(key for key in _LISTS if isinstance(record.get(key), list))
    messages = [object_in(message, "A message") for message in list_in(record[key], key)]
    _check_known(messages, key)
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
        return (isinstance(record.get("data"), dict) or "content" in record) and _is_known(record)
    return record.keys() >= {"from", "value"} or (
        "role" in record and "content" not in record and has_content(record)
    )


def format_of(message: dict[str, Any]) -> str:
    if "from" in message:
        return "ShareGPT"
    if "parts" in message:
        return "Gemini or AI SDK messages"
    return "OpenAI messages" if "role" in message else "LangChain"


def message_of(message: dict[str, Any], context: FileContext) -> ChatMessage | Skip:
    body = unwrapped(message)
    role = body.get("role") or body.get("from") or role_of(body) or body.get("type")
    if isinstance(skip := known_role(role), Skip):
        return skip
    if "role" not in body and is_without_speech(body):
        return TOOLS
    key = next((key for key in ("content", "value", "text") if key in body), None)
    if key is None and not has_content(body):
        raise InvalidInputError("A message must have content.")
    content = body.get(key or "")
    text = message_text(words_of({**body, "content": content}))
    turn = chat_message(
        role,
        text,
        former=None if isinstance(content, str) and content else former_text(content),
        id=id_in(body.get("id"), "A message's id"),
        name=id_in(body.get("name"), "A message's name"),
        at=context.dates.read(body.get("timestamp") or body.get("created_at")),
    )
    return TOOLS if turn == NO_TEXT and _calls(body) else turn


def _calls(message: dict[str, Any]) -> bool:
    return bool(message.get("tool_calls") or message.get("function_call"))

"""Open WebUI's export: chats whose `history` is a tree of messages, bare or under `chat`."""

import re
from collections.abc import Iterator
from typing import Any

from producer.contract.conversation import spoken_messages
from resonance_worker.importers.branches import branch_to, newest_branch, places_of
from resonance_worker.importers.exchanges import (
    ABANDONED,
    ChatMessage,
    chat_message,
    conversation,
    message_text,
    times_of,
)
from resonance_worker.importers.reading import FileContext, Item, Skip, id_in, list_in, object_in

NAME = "Open WebUI"

# Thoughts and tool calls were written into the reply, before they moved to `output`.
_DETAILS = re.compile(
    r'<details\s+type="(?:reasoning|tool_calls|code_interpreter)".*?(?:</details>|\Z)\s*', re.DOTALL
)


def recognises(record: dict[str, Any]) -> bool:
    if isinstance(chat := record.get("chat"), dict):
        return _has_tree(chat) or (isinstance(chat.get("messages"), list) and "models" in chat)
    return _has_tree(record)


def _has_tree(chat: dict[str, Any]) -> bool:
    return isinstance(history := chat.get("history"), dict) and isinstance(history.get("messages"), dict)


def read(record: dict[str, Any], place: str, context: FileContext) -> Iterator[Item]:
    chat = record["chat"] if isinstance(record.get("chat"), dict) else record
    history = object_in(chat.get("history"), "history")
    tree = object_in(history.get("messages"), "history.messages")
    messages = [
        object_in(one, "A message") for one in tree.values() or list_in(chat.get("messages"), "messages")
    ]
    ids: list[str | None] = list(tree) or [id_in(message.get("id"), "A message's id") for message in messages]
    visible = _visible(messages, ids, history.get("currentId"), context) if tree else range(len(messages))
    yield ABANDONED._replace(times=len(messages) - len(visible))
    begun = record.get("created_at") or chat.get("timestamp")
    times = times_of((messages[index].get("timestamp") for index in visible), context, begun)
    turns = [_turn(messages[index], ids[index], at) for index, at in zip(visible, times, strict=True)]
    fields = {
        "session": id_in(record.get("id") or chat.get("id"), "A chat's id"),
        "account": id_in(record.get("user_id"), "user_id"),
    }
    yield from conversation(turns, fields, context, place=place, format=NAME)


def _visible(
    messages: list[dict[str, Any]], ids: list[Any], current: object, context: FileContext
) -> list[int]:
    parents = places_of([id_in(message.get("parentId"), "parentId") for message in messages], ids)
    if current in ids:
        return branch_to(ids.index(current), parents)
    return newest_branch(parents, times_of((message.get("timestamp") for message in messages), context))


def _turn(message: dict[str, Any], key: str | None, at: str | None) -> ChatMessage | Skip:
    text = message_text(message.get("content"))
    if message.get("role") == "assistant":
        items = [{"role": "assistant"} | one for one in _replies_in(message.get("output"))]
        text = _DETAILS.sub("", text).strip() or "\n".join(one["content"] for one in spoken_messages(items))
    return chat_message(message.get("role"), text, id=key, at=at)


def _replies_in(output: object) -> list[dict[str, Any]]:
    return [one for one in list_in(output, "output") if object_in(one, "An output").get("type") == "message"]

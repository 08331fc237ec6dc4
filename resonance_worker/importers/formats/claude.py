"""Claude's export."""

from collections.abc import Iterator
from typing import Any

from producer.contract.messages import checked_content
from producer.contract.times import parse_time
from resonance_worker.importers.exchanges import ABANDONED, ChatMessage, chat_message, conversation
from resonance_worker.importers.reading import FileContext, Item, Skip, id_in, list_in, object_in

NAME = "Claude"
PARENT = "parent_message_uuid"


def recognises(record: dict[str, Any]) -> bool:
    return "chat_messages" in record


def read(record: dict[str, Any], place: str, context: FileContext) -> Iterator[Item]:
    messages = [object_in(one, "A message") for one in list_in(record["chat_messages"], "chat_messages")]
    times, at = [], context.dates.read(record.get("created_at"))
    for message in messages:
        times.append(at := context.dates.read(message.get("created_at")) or at)
    visible = _newest_branch(messages, times)
    yield ABANDONED._replace(times=len(messages) - len(visible))
    turns = [_turn(messages[index], times[index]) for index in visible]
    session = id_in(record.get("uuid"), "A conversation's uuid")
    yield from conversation(turns, {"session": session}, context, place=place, format=NAME)


def _newest_branch(messages: list[dict[str, Any]], times: list[str | None]) -> list[int]:
    parents = _parents(messages)
    leaves = set(range(len(messages))).difference(parents)
    index = max(leaves, key=lambda leaf: (parse_time(times[leaf]) if times[leaf] else 0, leaf), default=None)
    branch: dict[int, None] = {}
    while index is not None and index not in branch:
        branch[index] = None
        index = parents[index]
    return list(reversed(branch))


def _parents(messages: list[dict[str, Any]]) -> list[int | None]:
    """In older exports, which name no parents, each message follows the one before it."""
    ids = [id_in(message.get("uuid"), "A message's uuid") for message in messages]
    positions = {key: index for index, key in enumerate(ids) if key}
    named = [positions.get(id_in(message.get(PARENT), PARENT) or "") for message in messages]
    branches = any(parent is not None for parent in named)
    return [
        named[index] if branches and PARENT in message else (index - 1 if index else None)
        for index, message in enumerate(messages)
    ]


def _turn(message: dict[str, Any], at: str | None) -> ChatMessage | Skip:
    # `text` repeats the blocks, but may stop at the first tool call or include thoughts.
    text = checked_content(message.get("content")).strip() or checked_content(message.get("text"))
    return chat_message(message.get("sender"), text, id=id_in(message.get("uuid"), "A message's uuid"), at=at)

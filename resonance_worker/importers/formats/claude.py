"""Claude's export."""

from collections.abc import Iterator
from typing import Any

from resonance_worker.importers.branches import newest_branch, places_of
from resonance_worker.importers.exchanges import (
    ABANDONED,
    ChatMessage,
    chat_message,
    conversation,
    message_text,
    times_of,
)
from resonance_worker.importers.reading import (
    Entry,
    FileContext,
    Item,
    Skip,
    digest,
    id_in,
    list_in,
    object_in,
)

NAME = "Claude"
PARENT = "parent_message_uuid"


def recognises(record: dict[str, Any]) -> bool:
    return "chat_messages" in record


def read(record: dict[str, Any], place: str, context: FileContext) -> Iterator[Item]:
    messages = [object_in(one, "A message") for one in list_in(record["chat_messages"], "chat_messages")]
    times = times_of((message.get("created_at") for message in messages), context, record.get("created_at"))
    visible = newest_branch(_parents(messages), times)
    yield ABANDONED._replace(times=len(messages) - len(visible))
    session = id_in(record.get("uuid"), "A conversation's uuid")
    turns: list[ChatMessage | Skip] = []
    for index in visible:
        turn, pastes = (
            _turn(messages[index], times[index]),
            list(_pastes(messages[index], session, times[index], context)),
        )
        yield from (Entry("event", paste, place, NAME) for paste in pastes)
        if not (pastes and isinstance(turn, Skip)):
            turns.append(turn)
    if turns or not visible:
        yield from conversation(turns, {"session": session}, context, place=place, format=NAME)


def _pastes(
    message: dict[str, Any], session: str | None, at: str | None, context: FileContext
) -> Iterator[dict[str, Any]]:
    """A paste is often someone else's writing, so it is not the user's words. Each is an event of its own."""
    for number, raw in enumerate(list_in(message.get("attachments"), "attachments")):
        attachment = object_in(raw, "An attachment")
        text = attachment.get("extracted_content")
        if isinstance(text, str) and text.strip():
            name = id_in(attachment.get("file_name"), "file_name")
            yield {
                "id": digest(session, message.get("uuid") or context.masked(text), "attachment", number),
                "session": session,
                "at": at,
                "messages": [{"role": "attachment", "name": name, "content": text}],
            }


def _parents(messages: list[dict[str, Any]]) -> list[int | None]:
    """In older exports, which name no parents, each message follows the one before it."""
    ids = [id_in(message.get("uuid"), "A message's uuid") for message in messages]
    named = places_of([id_in(message.get(PARENT), PARENT) for message in messages], ids)
    branches = any(parent is not None for parent in named)
    return [
        named[index] if branches and PARENT in message else (index - 1 if index else None)
        for index, message in enumerate(messages)
    ]


def _turn(message: dict[str, Any], at: str | None) -> ChatMessage | Skip:
    # `text` repeats the blocks, but may stop at the first tool call or include thoughts.
    text = message_text(message.get("content")).strip() or message_text(message.get("text"))
    return chat_message(message.get("sender"), text, id=id_in(message.get("uuid"), "A message's uuid"), at=at)

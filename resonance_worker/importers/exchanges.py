"""Cutting a conversation into events: each of the user's messages, with the answers to it."""

import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from producer.contract.errors import InvalidInputError
from producer.contract.limits import MAX_MESSAGE_BYTES
from producer.contract.messages import checked_content
from producer.contract.parts import text_of
from producer.contract.times import parse_time
from resonance_worker.importers.reading import Entry, FileContext, Item, Skip, digest

MAX_MESSAGES = 20

SYSTEM = Skip("system prompts and hidden context")
TOOLS = Skip("tool calls and results")
NO_TEXT = Skip("messages without text")
EMPTY = Skip("empty conversations")
THOUGHTS = Skip("thoughts of the model")
ERRORS = Skip("error messages")
ABANDONED = Skip("messages on abandoned branches")

_ROLES: Mapping[str, str | Skip] = {
    **dict.fromkeys(("user", "human", "customer", "client", "visitor", "me", "prompter"), "user"),
    **dict.fromkeys(("assistant", "ai", "bot", "chatbot", "agent", "model", "llm"), "assistant"),
    **dict.fromkeys(("gpt", "chatgpt", "claude", "bard", "bing", "gemini", "aimessagechunk"), "assistant"),
    **dict.fromkeys(("system", "developer"), SYSTEM),
    **dict.fromkeys(("tool", "function", "function_call", "observation", "ipython", "remove"), TOOLS),
    **dict.fromkeys(("tool_call", "tool_use", "tool_response", "tool_result", "function_response"), TOOLS),
}


class ChatMessage(NamedTuple):
    """`former` is its text as version 0.1.0 read it, where that differs. An event's id comes from it."""

    role: str
    content: str
    id: str | None = None
    name: str | None = None
    at: str | None = None
    former: str | None = None


def message_text(content: object) -> str:
    """Blocks, thoughts and encoded files go when the event is accepted, unless they put it over the limit."""
    text = text_of(content)
    return checked_content(text, "user") if len(text) > MAX_MESSAGE_BYTES else checked_content(text)


def times_of(written: Iterable[object], context: FileContext, begun: object = None) -> list[str | None]:
    """A message without a time has that of the one before it."""
    times, at = [], context.dates.read(begun)
    for one in written:
        times.append(at := context.dates.read(one) or at)
    return times


def known_role(label: object) -> str | Skip | None:
    """ "user" or "assistant", or why the message is no part of the conversation."""
    if not isinstance(label, str):
        return None
    return _ROLES.get(unicodedata.normalize("NFKC", label).lower().strip(" \t.:"))


def chat_message(label: object, content: str, **fields: str | None) -> ChatMessage | Skip:
    """A speaker whom we do not know is a person, by that name."""
    if not isinstance(label, str) or not label.strip():
        raise InvalidInputError("A message does not say who wrote it.")
    role = known_role(label)
    if isinstance(role, Skip):
        return role
    if not content.strip():
        return NO_TEXT
    if role is None:
        fields["name"] = fields.get("name") or label.strip()
    return ChatMessage(role or "user", content, **fields)


class EventBuilder:
    """One conversation, read a message at a time. `fields` are those that its events share.

    A `whole` conversation without a session of its own is named after its first event.
    """

    def __init__(self, context: FileContext, fields: Mapping[str, Any], format: str, *, whole: bool) -> None:
        self._context = context
        self._fields = dict(fields)
        self._format = format
        self._whole = whole
        self._opening: str | None = None
        self._turns: list[ChatMessage] = []
        self._place = ""
        self._metadata: object = None
        self._zone: str | None = None

    def add(
        self, turn: ChatMessage, place: str, metadata: object = None, zone: str | None = None
    ) -> Iterator[Entry]:
        if self._turns and not self._continues(turn):
            yield from self.end()
        if not self._turns:
            self._place, self._metadata, self._zone = place, None, zone
        self._metadata = self._metadata or metadata
        self._turns.append(turn)

    def end(self) -> Iterator[Entry]:
        turns, self._turns = self._turns, []
        if turns:
            event = self._identity(turns) | self._fields | {"messages": _messages(turns)}
            if at := next((turn.at for turn in turns if turn.at), None):
                event["at"] = at
            if self._metadata:
                event["metadata"] = self._metadata
            if self._zone:
                event["time_zone"] = self._zone
            yield Entry("event", event, self._place, self._format)

    def _continues(self, turn: ChatMessage) -> bool:
        # In a log that runs newest first, an answer is not the answer to the line above it.
        earlier = self._turns[0].at
        backwards = earlier and turn.at and not self._whole and parse_time(turn.at) < parse_time(earlier)
        return turn.role != "user" and len(self._turns) < MAX_MESSAGES and not backwards

    def _identity(self, turns: list[ChatMessage]) -> dict[str, Any]:
        session = self._fields.get("session")
        turns = [turn for turn in turns if turn.former != ""] or turns
        if self._whole and session and turns[-1].id:
            # The last message fixes the whole exchange, even in a tree of edits.
            return {"id": digest(session, turns[-1].id)}
        said = [(turn.role, turn.former or turn.content, turn.id, turn.name, turn.at) for turn in turns]
        event_id = self._context.content_id(self._fields, self._opening, said)
        if self._whole and not session:
            self._opening = self._opening or event_id
            return {"id": event_id, "session": self._opening}
        return {"id": event_id}


def _messages(turns: list[ChatMessage]) -> list[dict[str, Any]]:
    return [{"id": turn.id, "role": turn.role, "name": turn.name, "content": turn.content} for turn in turns]


def conversation(
    turns: Iterable[ChatMessage | Skip],
    fields: Mapping[str, Any],
    context: FileContext,
    *,
    place: str,
    format: str,
) -> Iterator[Item]:
    fields = {name: value for name, value in fields.items() if value or name in ("agent", "user")}
    builder, empty = EventBuilder(context, fields, format, whole=True), True
    for turn in list(turns):
        if isinstance(turn, Skip):
            yield turn
        else:
            empty = False
            yield from builder.add(turn, place)
    yield from builder.end()
    if empty:
        yield EMPTY

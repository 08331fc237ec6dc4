"""Claude Code's transcripts: a line for each block of a message, linked by `parentUuid`."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from resonance_worker.importers.exchanges import (
    ABANDONED,
    ERRORS,
    NO_TEXT,
    SYSTEM,
    THOUGHTS,
    TOOLS,
    ChatMessage,
    conversation,
    known_role,
    message_text,
)
from resonance_worker.importers.reading import Entry, FileContext, Item, Skip, digest, id_in

NAME = "Claude Code"
BOOKKEEPING = Skip("lines of bookkeeping")
SUBAGENTS = Skip("messages of subagents")
COMMANDS = Skip("slash commands and their output")

_BOOKKEEPING_TYPES = ("file-history-snapshot", "queue-operation")
_INSERTED_TAG = r"system-reminder|ide_\w+|local-command-\w+|bash-\w+|task-notification"
_INSERTED_TAG += "|[a-z-]+-hook|command-message"
# In the middle of a line, a tag that is not closed at once is one that the user mentions.
_INSERTED = re.compile(
    rf"^<({_INSERTED_TAG})>.*?(?:</\1>|\Z)|<({_INSERTED_TAG})>[^<]*+</\2>"
    r"|^\[Request interrupted by user[^\]\n]{0,40}\]",
    re.DOTALL | re.MULTILINE,
)
_COMMAND = re.compile(
    r"\s*<command-name>([^<]*)</command-name>\s*(?:<command-args>(.*)</command-args>)?", re.DOTALL
)


class _Line(NamedTuple):
    """The uuids of its branch's first line, and of the user's last words on that branch."""

    root: str
    prompt: str | None


class _Said(NamedTuple):
    message: ChatMessage
    prompt: str | None
    session: str | None
    place: str


class TranscriptReader:
    """Reads one file's lines. Only the last one shows which turns were rewound, so `end` must be called."""

    def __init__(self, context: FileContext) -> None:
        self._context = context
        self._lines: dict[str, _Line] = {}
        self._earlier_prompt: dict[str, str | None] = {}
        self._latest_prompt: dict[str, str] = {}
        self._said: list[_Said] = []

    @staticmethod
    def recognises(record: dict[str, Any]) -> bool:
        if "type" not in record:
            return False
        if "parentUuid" in record or "leafUuid" in record or record["type"] in _BOOKKEEPING_TYPES:
            return True
        return (
            "sessionId" in record and isinstance(record.get("message"), dict) and "role" in record["message"]
        )

    @staticmethod
    def may_be_bookkeeping(record: dict[str, Any]) -> bool:
        """Each version adds types of line. This is for a record that no format claims."""
        return record.keys() >= {"type", "sessionId"} and not record.keys() & {"message", "text", "content"}

    def read(self, record: dict[str, Any], place: str) -> Iterator[Item]:
        key = id_in(record.get("uuid"), "uuid") or place
        if key in self._lines:
            return
        root, prompt = self._lines.get(id_in(record.get("parentUuid"), "parentUuid") or "", _Line(key, None))
        self._lines[key] = _Line(root, prompt)
        turn = _turn(record)
        if isinstance(turn, Skip):
            yield turn
            return
        if turn.role == "user":
            self._earlier_prompt[key], prompt = prompt, key
            self._lines[key] = _Line(root, key)
        if prompt:
            self._latest_prompt[root] = prompt
        turn = turn._replace(
            id=id_in(record.get("uuid"), "uuid"), at=self._context.dates.read(record.get("timestamp"))
        )
        self._said.append(_Said(turn, prompt, id_in(record.get("sessionId"), "sessionId"), place))

    def end(self) -> Iterator[Item]:
        kept, sessions = self._kept_prompts(), dict[str | None, list[_Said]]()
        for said in self._said:
            if said.prompt is None or said.prompt in kept:
                sessions.setdefault(said.session, []).append(said)
            else:
                yield ABANDONED
        for session, own in sessions.items():
            turns = [said.message for said in own]
            items = conversation(turns, {"session": session}, self._context, place=own[0].place, format=NAME)
            yield from map(_by_uuid, items)

    def _kept_prompts(self) -> set[str]:
        """Compacting starts a new root, and parallel tools fork a turn, so no one chain holds all."""
        kept: set[str] = set()
        for latest in self._latest_prompt.values():
            prompt: str | None = latest
            while prompt:
                kept.add(prompt)
                prompt = self._earlier_prompt[prompt]
        return kept


def _by_uuid(item: Item) -> Item:
    """A resumed session repeats earlier lines under its own id, so the event's id leaves the session out."""
    if isinstance(item, Entry) and (key := item.data["messages"][-1]["id"]):
        item.data["id"] = digest(NAME, key)
    return item


def _turn(record: dict[str, Any]) -> ChatMessage | Skip:
    content = record["message"] if isinstance(record.get("message"), dict) else {}
    role = known_role(record["type"]) or known_role(content.get("role"))
    attachment = record.get("attachment")
    if isinstance(attachment, dict) and attachment.get("type") == "queued_command":
        # What the user types while Claude works.
        role, content, record = "user", {"content": attachment.get("prompt")}, record | attachment
    elif not isinstance(role, str):
        return BOOKKEEPING
    if skip := _not_conversation(record, content):
        return skip
    if not (text := message_text(content.get("content"))).strip():
        return _textless(content.get("content"))
    if role == "user" and not (text := _typed(text)):
        return COMMANDS
    return ChatMessage(role, text)


def _not_conversation(record: dict[str, Any], message: dict[str, Any]) -> Skip | None:
    origin = record.get("origin")
    if record.get("isSidechain"):
        return SUBAGENTS
    if record.get("isApiErrorMessage") or message.get("model") == "<synthetic>":
        return ERRORS
    if isinstance(origin, dict) and origin.get("kind") != "human":
        return SYSTEM
    return SYSTEM if record.get("isMeta") or record.get("isCompactSummary") else None


def _textless(content: object) -> Skip:
    kinds = (
        " ".join(str(one.get("type")) for one in content if isinstance(one, dict))
        if isinstance(content, list)
        else ""
    )
    return TOOLS if "tool" in kinds else THOUGHTS if "thinking" in kinds else NO_TEXT


def _typed(text: str) -> str:
    """The user's turn also carries what the program inserts. A command counts if words follow it."""
    text = _INSERTED.sub("", text).strip()
    if command := _COMMAND.match(text):
        return f"{command[1]} {command[2].strip()}" if (command[2] or "").strip() else ""
    return text

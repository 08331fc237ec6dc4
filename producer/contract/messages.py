"""One message, as a dict or an SDK's object, in our own form or that of a provider or a framework."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, TypeGuard

from typing_extensions import TypedDict

from producer.contract.arguments import check_id
from producer.contract.errors import InvalidInputError, LimitError
from producer.contract.limits import MAX_ID_CHARS, MAX_MESSAGE_BYTES, MAX_MESSAGES, MAX_ROLE_CHARS
from producer.contract.parts import field_of as field_of
from producer.contract.parts import has_field, text_of
from producer.contract.speech import speech
from producer.contract.text import clean, utf8_size
from producer.contract.tool_results import ToolResults

MAX_MESSAGE_ID_CHARS = MAX_ID_CHARS + len(f":{MAX_MESSAGES}")
"""Room for the default id, which is the event's id and the message's position."""

FORMS = "OpenAI, Anthropic, Gemini, Bedrock, LangChain and Vercel's AI SDK"
SPOKEN_ROLES = ("user", "assistant")
INSTRUCTION_ROLES = ("system", "developer")

_ROLES = {"human": "user", "ai": "assistant", "model": "assistant", "function": "tool"}
_LANGCHAIN_TYPE = re.compile("(human|ai|system|tool|function)(?:message(?:chunk)?)?", re.IGNORECASE)
_TOOL_OUTPUT = re.compile(r"\w+_call_output|mcp_call|program_output")
_WITHOUT_SPEECH = re.compile(
    r"\w+_(?:call|output|request|response|tools|reminder|update)|(?:reasoning|compaction)\w*"
    "|item_reference|program|remove|RemoveMessage"
)
_HOLDERS = ("content", "parts", "tool_calls", "function_call", "audio", "refusal", "reasoning_content")


class Message(TypedDict):
    id: str
    role: str
    name: str | None
    content: str


def checked_messages(listed: Sequence[Any], event_id: str, *, verbatim: bool = False) -> Iterator[Message]:
    """An event's messages, whatever their roles. Each result of a tool becomes a message of that tool."""
    results = ToolResults()
    for position, raw in enumerate(listed):
        default_id = f"{event_id}:{position}"
        if is_plain(raw):
            yield _message(raw, default_id, verbatim)
            continue
        *before, last = _unpacked(message := unwrapped(raw), results)
        for number, fields in enumerate(before):
            yield _message(fields, f"{default_id}.{number}", verbatim)
        yield _message(last | {"id": field_of(message, "id")}, default_id, verbatim)


def is_plain(raw: object) -> TypeGuard[dict[str, Any]]:
    """Most messages are, and need none of the searching that the other forms do."""
    return (
        type(raw) is dict
        and type(raw.get("content")) is str
        and raw.get("role") in SPOKEN_ROLES
        and len(raw) <= 4
        and "parts" not in raw
    )


def _unpacked(message: object, results: ToolResults) -> list[dict[str, Any]]:
    role, content = _role_of(message), field_of(message, "content")
    if role is None and not is_without_speech(message):
        raise InvalidInputError('A message must be an object with a role, such as "user" or "assistant".')
    if role not in (None, "tool") and not has_content(message):
        raise InvalidInputError("A message must have content.")
    found = [{"role": "tool", "name": name, "content": text} for name, text in results.of(message, role)]
    if role == "tool":
        text = content if isinstance(content, str) and not found else ""
    else:
        text = words_of(message) if role else ""
    if text or not found:
        found.append({"role": role or "assistant", "name": field_of(message, "name"), "content": text})
    return found


def _message(fields: Mapping[str, Any], default_id: str, verbatim: bool) -> Message:
    given_id, name = fields.get("id"), fields.get("name")
    if given_id is not None:
        default_id = check_id(given_id, "A message's id", limit=MAX_MESSAGE_ID_CHARS)
    return {
        "id": default_id,
        "role": fields["role"],
        "name": None if name is None or name == "" else check_id(name, "A message's name"),
        "content": checked_content(fields["content"], None if verbatim else fields["role"]),
    }


def checked_content(content: object, role: str | None = None) -> str:
    """The text of a string, of null, or of a list of parts. With a role, only what that speaker said."""
    text = content if isinstance(content, str) else text_of(content)
    text = speech(text, role) if role else text
    if len(text) <= MAX_MESSAGE_BYTES:
        text = clean(text)
        if len(text) <= MAX_MESSAGE_BYTES // 4 or utf8_size(text) <= MAX_MESSAGE_BYTES:
            return text
    raise LimitError(f"A message is over the limit of {MAX_MESSAGE_BYTES} bytes. Split it.")


def unwrapped(raw: object) -> Any:
    """The message in one of LangChain's pairs or saved forms, or in an item of the OpenAI Agents SDK."""
    if isinstance(raw, list | tuple) and len(raw) == 2 and isinstance(raw[0], str):
        return {"role": raw[0], "content": raw[1]}
    if not isinstance(raw, (dict, Mapping)):
        return getattr(raw, "raw_item", raw)
    if "content" in raw or "role" in raw:
        return raw
    if isinstance(data := raw.get("data"), Mapping):
        return {**raw, **data}
    if isinstance(kwargs := raw.get("kwargs"), Mapping):
        path = raw.get("id")
        return {"type": path[-1] if isinstance(path, list) and path else None, **kwargs}
    return raw


def role_of(raw: object) -> str | None:
    return _role_of(unwrapped(raw))


def _role_of(message: object) -> str | None:
    role = field_of(message, "role")
    if role is None:
        return _implied_role(message)
    role = check_id(role.lower() if isinstance(role, str) else role, "A message's role", limit=MAX_ROLE_CHARS)
    return _ROLES.get(role, role)


def _implied_role(message: object) -> str | None:
    kind = field_of(message, "type")
    if not isinstance(kind, str):
        # Gemini takes content that names no role for the user's.
        return (
            "user"
            if field_of(message, "parts") is not None and not has_field(message, "candidates")
            else None
        )
    if found := _LANGCHAIN_TYPE.fullmatch(kind):
        return _ROLES.get(found[1].lower(), found[1].lower())
    return "tool" if _TOOL_OUTPUT.fullmatch(kind) else None


def is_without_speech(message: object) -> bool:
    """OpenAI's Responses API lists tool calls, reasoning and the like as items with a type and no role."""
    kind = field_of(message, "type")
    return isinstance(kind, str) and _WITHOUT_SPEECH.fullmatch(kind) is not None


def has_content(message: object) -> bool:
    return any(has_field(message, name) for name in _HOLDERS)


def is_piece(message: object) -> bool:
    """Whether it may be one piece of a streamed reply. Gemini's chats keep each piece as a message."""
    return bool(field_of(message, "type") == "AIMessageChunk" or field_of(message, "role") == "model")


def words_of(message: object) -> str:
    """A spoken reply and a refusal have their words beside `content`."""
    separator = "" if field_of(message, "role") == "model" else "\n"
    text = text_of(field_of(message, "content")) or text_of(field_of(message, "parts"), separator)
    if not text:
        extras = field_of(message, "additional_kwargs") or message
        text = field_of(field_of(extras, "audio"), "transcript") or field_of(extras, "refusal")
    return text if isinstance(text, str) else ""

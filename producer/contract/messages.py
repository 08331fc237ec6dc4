"""One message, in our own form or that of OpenAI, Anthropic or LangChain, as a dict or an SDK object."""

from collections.abc import Mapping
from typing import Any

from typing_extensions import TypedDict

from producer.contract.arguments import check_id
from producer.contract.errors import InvalidInputError, LimitError
from producer.contract.limits import MAX_ID_CHARS, MAX_MESSAGE_BYTES, MAX_MESSAGES, MAX_ROLE_CHARS
from producer.contract.text import clean, utf8_size

MAX_MESSAGE_ID_CHARS = MAX_ID_CHARS + len(f":{MAX_MESSAGES}")
"""Room for the default id, which is the event's id and the message's position."""

_ROLES = {"user": "user", "assistant": "assistant", "human": "user", "ai": "assistant"}
_TEXT_PARTS = ("text", "input_text", "output_text")


class Message(TypedDict):
    id: str
    role: str
    name: str | None
    content: str


def checked_message(raw: object, default_id: str) -> Message:
    """Fields other than these four, such as `tool_calls`, are ignored."""
    role = role_of(raw)
    if role is None:
        raise InvalidInputError('A message must be an object with a role, such as "user" or "assistant".')
    if isinstance(raw, Mapping) and "content" not in raw and not raw.keys() & {"tool_calls", "function_call"}:
        raise InvalidInputError("A message must have content.")
    given_id, name = field_of(raw, "id"), field_of(raw, "name")
    if given_id is not None:
        default_id = check_id(given_id, "A message's id", limit=MAX_MESSAGE_ID_CHARS)
    return {
        "id": default_id,
        "role": role,
        "name": None if name is None or name == "" else check_id(name, "A message's name"),
        "content": checked_content(field_of(raw, "content")),
    }


def checked_content(content: object) -> str:
    """The text of a string, of null, or of a list of parts. Images, thoughts and tool calls have none."""
    text = content if isinstance(content, str) else _text_of_parts(content)
    if len(text) <= MAX_MESSAGE_BYTES:
        text = clean(text)
        if len(text) <= MAX_MESSAGE_BYTES // 4 or utf8_size(text) <= MAX_MESSAGE_BYTES:
            return text
    raise LimitError(f"A message is over the limit of {MAX_MESSAGE_BYTES} bytes. Split it.")


def role_of(raw: object) -> str | None:
    role = field_of(raw, "role")
    if role is None and field_of(raw, "type") in ("human", "ai", "system", "tool"):
        role = field_of(raw, "type")
    if role is None:
        return None
    role = check_id(role.lower() if isinstance(role, str) else role, "A message's role", limit=MAX_ROLE_CHARS)
    return _ROLES.get(role, role)


def field_of(raw: object, name: str) -> Any:
    return raw.get(name) if isinstance(raw, (dict, Mapping)) else getattr(raw, name, None)


def _text_of_parts(parts: object) -> str:
    if parts is None:
        return ""
    if not isinstance(parts, list | tuple):
        raise InvalidInputError(f"content must be a string or a list of parts, not {type(parts).__name__}.")
    return "\n".join(text for text in map(_text_of_part, parts) if text)


def _text_of_part(part: object) -> str:
    if isinstance(part, str):
        return part
    kind, text = field_of(part, "type"), field_of(part, "text")
    if isinstance(kind, str) and kind not in _TEXT_PARTS:
        return ""
    if not isinstance(text, str):
        raise InvalidInputError('A part of content must have a type, and a "text" part a string of text.')
    return text

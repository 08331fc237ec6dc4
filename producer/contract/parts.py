"""The words in a message's content: a string, or the parts that any of the providers divide it into."""

import re
from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import Any

from producer.contract.errors import InvalidInputError

TEXT_PARTS = ("text", "input_text", "output_text")

_WORDS_UNDER = {
    **dict.fromkeys((*TEXT_PARTS, "text_delta"), "text"),
    **dict.fromkeys(("audio", "input_audio", "output_audio"), "transcript"),
    "refusal": "refusal",
}
_NOT_SPEECH = re.compile(
    "reason|think|thought|summary|compaction|tool|function|call|result|output|code|error"
    "|image|video|file|document|resource|source|citation|^data-|^text-plain$|^non_standard$"
)
# Bedrock and Gemini give a part no type, but one of these keys. Gemini spells each in two ways.
_TEXTLESS_KEY = re.compile(
    "^(?:tool|function|image|audio|video|document|file|inline|media|thought|reasoning|cache|search)"
    "|^(?:executable_?[cC]ode|code_?[eE]xecution)"
)


def field_of(raw: object, name: str) -> Any:
    return raw.get(name) if isinstance(raw, (dict, Mapping)) else getattr(raw, name, None)


def has_field(raw: object, name: str) -> bool:
    return name in raw if isinstance(raw, (dict, Mapping)) else hasattr(raw, name)


def listed_in(raw: object, name: str) -> Sequence[Any]:
    found = field_of(raw, name)
    return found if isinstance(found, list | tuple) else ()


def named(label: str) -> str:
    """For an error. Only a plain name is safe to quote."""
    return f" ({label})" if re.fullmatch(r"[A-Za-z][\w.-]{0,31}", label, re.ASCII) else ""


def text_of(content: object, separator: str = "\n") -> str:
    """Images, thoughts, and tool calls and results have no text."""
    if isinstance(content, str):
        return content
    if content is None:
        return ""
    if not isinstance(content, list | tuple):
        raise InvalidInputError(f"content must be a string or a list of parts, not {type(content).__name__}.")
    texts = [_text_of_part(part) for part in content]
    if len(texts) > 1 and any(map(_is_cited, content)):
        return _run_together(texts)
    return separator.join(filter(None, texts))


def _run_together(texts: Sequence[str]) -> str:
    """A cited reply is cut wherever a citation starts or ends, even inside a sentence."""
    return "\n".join("".join(run) for has_text, run in groupby(texts, bool) if has_text)


def _is_cited(part: object) -> bool:
    if field_of(part, "type") == "text":
        return bool(field_of(part, "citations") or field_of(part, "annotations"))
    return field_of(part, "citationsContent") is not None


def _text_of_part(part: object) -> str:
    if isinstance(part, str):
        return part
    kind = field_of(part, "type")
    if not isinstance(kind, str):
        return _text_of_untyped(part)
    if kind in _WORDS_UNDER:
        text = field_of(part, _WORDS_UNDER[kind])
        if not isinstance(text, str) and kind in TEXT_PARTS:
            raise InvalidInputError('A "text" part must have a string of text.')
        return text if isinstance(text, str) else ""
    if not _NOT_SPEECH.search(kind) and any(field_of(part, name) for name in ("text", "content", "value")):
        raise InvalidInputError(
            f'A part of an unknown type{named(kind)} holds text. Give it the type "text".'
        )
    return ""


def _text_of_untyped(part: object) -> str:
    if isinstance(text := field_of(part, "text"), str):
        return "" if field_of(part, "thought") else text
    if (cited := field_of(part, "citationsContent")) is not None:
        return "".join(_string(field_of(one, "text")) for one in listed_in(cited, "content"))
    if (guarded := field_of(part, "guardContent")) is not None:
        return _string(field_of(field_of(guarded, "text"), "text"))
    keys = part if isinstance(part, Mapping) else getattr(part, "__dict__", ())
    if text is None and any(isinstance(key, str) and _TEXTLESS_KEY.search(key) for key in keys):
        return ""
    raise InvalidInputError('A part of content must have a type, and a "text" part a string of text.')


def _string(value: object) -> str:
    return value if isinstance(value, str) else ""

"""A document's text as the messages of an event: one for each section, under its heading."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from producer.contract.errors import InvalidInputError, LimitError
from producer.contract.limits import MAX_ID_CHARS, MAX_MESSAGE_BYTES, MAX_MESSAGES
from producer.contract.messages import Message
from producer.contract.text import clean, utf8_size

DOCUMENT = "document"
"""The role of a document's sections."""

_SECTION_CHARS = 1200
_BETWEEN_HEADINGS = " > "
_FENCE = re.compile(r" {0,3}(`{3,}(?=[^`]*$)|~{3,})")
_HEADING = re.compile(r" {0,3}(#{1,6})[ \t]+(\S.*)")
_UNDERLINE = re.compile(r" {0,3}(?:(={3,})|-{3,})[ \t]*")
_WRAPPED = re.compile(r"(?! {4}|\t| *\|).{60}")
_BLOCK_START = re.compile(r"\s*(?:$|[|>#<]|[-*+•]\s|\d+[.)]\s|[-=_*]{3}|[\w ]{1,24}:\s)")
_BREAKS = ("\n\n", "\n", ". ", "。", " ")


class _Heading(NamedTuple):
    level: int
    words: str


def checked_title(title: object) -> str:
    """Empty for a document that has none."""
    if not isinstance(title, str | None):
        raise InvalidInputError(f"title must be a string, not {type(title).__name__}.")
    if title and len(title) > MAX_ID_CHARS:
        raise LimitError(f"title is over the limit of {MAX_ID_CHARS} characters.")
    return " ".join(clean(title or "").split())


def sections(text: object, event_id: str) -> list[Message]:
    """Plain text, or Markdown. A section's name is its heading, after the headings above it."""
    if not isinstance(text, str):
        raise InvalidInputError(f"A document must be a string, not {type(text).__name__}.")
    if len(text) > MAX_MESSAGE_BYTES or utf8_size(text := clean(text)) > MAX_MESSAGE_BYTES:
        raise LimitError(f"A document is over the limit of {MAX_MESSAGE_BYTES} bytes. Split it.")
    pieces = ((heading, piece) for heading, body in _headed(text) for piece in _pieces(body))
    found = list(islice(pieces, MAX_MESSAGES + 1))
    if not found:
        raise InvalidInputError("A document must hold some text. To remove one, use forget.")
    if len(found) > MAX_MESSAGES:
        raise LimitError(f"A document is over the limit of {MAX_MESSAGES} sections. Split it.")
    return [
        {"id": f"{event_id}:{position}", "role": DOCUMENT, "name": heading or None, "content": piece}
        for position, (heading, piece) in enumerate(found)
    ]


def citation(title: str, heading: str | None) -> str:
    """Where a section stands. A title that is also the first heading is said once."""
    if heading and f"{heading}{_BETWEEN_HEADINGS}".startswith(f"{title}{_BETWEEN_HEADINGS}"):
        return heading
    return _BETWEEN_HEADINGS.join(filter(None, (title, heading)))


def first_heading(text: str) -> str | None:
    return next((line.words for line in _lines(text) if isinstance(line, _Heading)), None)


def _headed(text: str) -> Iterator[tuple[str, str]]:
    """Each heading with its text. One that has neither text nor a heading below it is its own text."""
    above: list[_Heading] = []
    lines: list[str] = []
    for item in (*_lines(text), _Heading(0, "")):
        if isinstance(item, str):
            lines.append(item)
            continue
        body = "".join(lines).strip("\n")
        is_bare = above and not body.strip() and item.level <= above[-1].level
        yield _path(above), above[-1].words if is_bare else body
        above, lines = [*(one for one in above if one.level < item.level), item], []


def _path(headings: list[_Heading]) -> str:
    return _BETWEEN_HEADINGS.join(one.words for one in headings)[-MAX_ID_CHARS:].strip()


def _lines(text: str) -> list[str | _Heading]:
    """Each line after its break. A wrapped one has a space instead, or half a sentence might be quoted."""
    found: list[str | _Heading] = []
    is_wrapping = False
    for line, is_code in _fenced(text):
        if is_code:
            found.append(f"\n{line}")
        elif len(line) <= MAX_ID_CHARS and (marked := _HEADING.fullmatch(line)):
            found.append(_Heading(len(marked[1]), re.sub(r"\s#+$", "", marked[2].strip()).strip()))
        elif (underline := _UNDERLINE.fullmatch(line)) and (words := _lone_line(found)):
            found[-1] = _Heading(1 if underline[1] else 2, words)
        else:
            found.append(f" {line.strip()}" if is_wrapping and not _BLOCK_START.match(line) else f"\n{line}")
        is_wrapping = not is_code and isinstance(found[-1], str) and bool(_WRAPPED.match(line))
    return found


def _fenced(text: str) -> Iterator[tuple[str, bool]]:
    """Each line, and whether it belongs to a block of code."""
    fence = ""
    for line in re.split(r"\r\n?|\n", text.removeprefix("\ufeff")):
        opening = None if fence else _FENCE.match(line)
        yield line, bool(fence or opening)
        if opening:
            fence = opening[1]
        elif fence and line.strip().startswith(fence) and not line.strip().strip(fence[0]):
            fence = ""


def _lone_line(found: list[str | _Heading]) -> str:
    """The last line, if it is a short paragraph by itself."""
    before, last = ["", "", *found[-2:]][-2:]
    is_first = not isinstance(before, str) or not before.strip()
    return last.strip() if is_first and isinstance(last, str) and len(last) <= MAX_ID_CHARS else ""


def _pieces(body: str) -> Iterator[str]:
    start = 0
    while start < len(body):
        stop = _piece_end(body, start)
        if piece := body[start:stop].strip():
            yield piece
        start = stop


def _piece_end(body: str, start: int) -> int:
    limit = start + _SECTION_CHARS
    if limit >= len(body):
        return len(body)
    ends = (body.rfind(mark, start + _SECTION_CHARS // 2, limit) for mark in _BREAKS)
    return next((end + 1 for end in ends if end >= 0), limit)

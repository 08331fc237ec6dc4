"""The records of a JSON or JSON Lines file, one at a time, in little memory.

A record is a value at the top of the file, an element of an array there, or an element of the array in a
wrapper such as `{"results": [...]}`. The standard decoder reads each one. Streaming parsers will not do:
they stop for good at half an emoji, which real exports contain.
"""

import io
import itertools
import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple, TextIO

from resonance_worker.importers.reading import Item, Notice, Problem
from resonance_worker.importers.sources import UNDECODABLE, is_undecoded

WRAPPERS = frozenset({"results", "memories", "conversations", "events", "data", "items", "records"})
MAX_RECORD = 256 << 20
LONGEST_FIRST_LINE = 8 << 20

_CHUNK = 1 << 20
_BLANK = re.compile("[ \t\r\n\ufeff\xa0\x1a\x1e]*")
_REST_OF_LINE = re.compile(".*")
_COMMENT = ("#", "//", "```")
_DECODER = json.JSONDecoder()


class JsonValue(NamedTuple):
    """`array` numbers the array that holds the value. `undecoded` marks bytes of another encoding."""

    data: Any
    line: int | None
    array: int | None = None
    position: int | None = None
    undecoded: bool = False

    @property
    def place(self) -> str:
        parts = (("line", self.line), ("record", self.position))
        return ", ".join(f"{name} {number}" for name, number in parts if number)


class _InvalidJsonError(Exception):
    def __init__(self, line: int, reason: str) -> None:
        self.line = line
        self.reason = reason


def layout(stream: TextIO) -> str | None:
    """ "lines" for JSON Lines, "document" for other JSON, and None for anything else."""
    stripped = (_stripped(stream.readline(LONGEST_FIRST_LINE)) for _ in range(200))
    lines: list[str] = []
    for line in (line for line in stripped if line and not line.startswith(_COMMENT)):
        lines.append(line)
        if len(lines) == 5 or len(line) > LONGEST_FIRST_LINE - 1024:
            break
    if not lines or _is_whole(lines[0]):
        return "lines"
    if re.match(r'\[\s*([\[{\]]|$)|\{$|\{\s*".*[,\[{]$', lines[0]):
        return "lines" if len(lines) > 1 and all(map(_is_whole, lines[1:])) else "document"
    if any(map(_is_whole, lines[1:])):
        return "lines"
    return "document" if lines[0].startswith("{") else None


def _stripped(line: str) -> str:
    return line.strip().strip("\ufeff\x1a\x1e")


def _is_whole(line: str) -> bool:
    try:
        return isinstance(json.loads(line.removesuffix(",")), dict | list)
    except (ValueError, RecursionError):
        return False


def values_of_lines(stream: TextIO) -> Iterator[JsonValue | Item]:
    """A bad line costs only itself."""
    arrays = itertools.count()
    for number in itertools.count(1):
        if not (line := stream.readline(MAX_RECORD)):
            return
        try:
            yield from list(_Cursor(io.StringIO(line.rstrip()), number, arrays).values())
        except _InvalidJsonError as error:
            yield Problem(f"line {number}", error.reason)


def values_of_document(stream: TextIO) -> Iterator[JsonValue | Item]:
    try:
        yield from _Cursor(stream, 1, itertools.count()).values()
    except _InvalidJsonError as error:
        yield Problem(f"line {error.line}", f"{error.reason} Nothing after it could be read.")


class _Cursor:
    """A position in a stream of JSON, with the text ahead of it read as it is needed."""

    def __init__(self, stream: TextIO, line: int, arrays: Iterator[int]) -> None:
        self._stream = stream
        self._text = ""
        self._at = 0
        self._line = line
        self._arrays = arrays

    def values(self) -> Iterator[JsonValue | Item]:
        while ahead := self._peek():
            if ahead == "[":
                yield from self._elements()
            elif self._text.startswith(_COMMENT, self._at) and (
                rest := _REST_OF_LINE.match(self._text, self._at)
            ):
                self._move(rest.end())
            elif ahead == "{":
                yield from self._object()
            else:
                yield self._value()
            self._take(",")

    def _object(self) -> Iterator[JsonValue | Item]:
        line, wrapped, undecoded = self._line, False, False
        fields: dict[str, Any] = {}
        for _ in self._entries("{", "}"):
            key = self._key(fields)
            if key in WRAPPERS and self._peek() == "[" and not self._at_turns(key):
                wrapped = True
                yield from self._elements()
            else:
                value = self._value()
                fields[key], undecoded = value.data, undecoded or value.undecoded
        if not wrapped:
            yield JsonValue(fields, line, undecoded=undecoded)
        elif fields.get("next"):
            yield Notice('It is partial: one page of a longer list, as "next" is set. Import the others too.')

    def _key(self, taken: dict[str, Any]) -> str:
        if self._peek() != '"':
            raise self._invalid("Expecting property name enclosed in double quotes")
        key: str = self._value().data
        if key in taken:
            raise _InvalidJsonError(self._line, f"The key {json.dumps(key[:40])} appears twice.")
        self._expect(":")
        return key

    def _at_turns(self, key: str) -> bool:
        """ShareGPT calls the turns of one conversation "conversations", which is no wrapper."""
        if key != "conversations":
            return False
        self._read_more()
        return bool(re.compile(r'\[\s*(\]|\{[^{\[]*?"(from|role)"\s*:)').match(self._text, self._at))

    def _elements(self) -> Iterator[JsonValue]:
        array = next(self._arrays)
        for position, _ in enumerate(self._entries("[", "]"), 1):
            yield self._value()._replace(array=array, position=position)

    def _entries(self, opening: str, closing: str) -> Iterator[None]:
        self._expect(opening)
        while not self._take(closing):
            yield
            if self._peek() != closing:
                self._expect(",")

    def _value(self) -> JsonValue:
        self._peek()
        data, end = self._decode()
        value = JsonValue(data, self._line, undecoded=is_undecoded(self._text[self._at : end]))
        self._move(end)
        return value

    def _decode(self) -> tuple[Any, int]:
        while True:
            try:
                data, end = _DECODER.raw_decode(self._text, self._at)
            except json.JSONDecodeError as error:
                cut = error.pos >= len(self._text) - 16 or error.msg.startswith("Unterminated")
                if not (cut and self._read_more(grow=True)):
                    raise self._invalid(error.msg, self._text.count("\n", self._at, error.pos)) from None
            except (RecursionError, ValueError):
                raise self._invalid("Nested too deeply, or a number is too long") from None
            else:
                # A number that ends near the end of the text may go on in the next chunk.
                if end < len(self._text) - 2 or not self._read_more(grow=True):
                    return data, end

    def _invalid(self, why: str, lines_ahead: int = 0) -> _InvalidJsonError:
        if is_undecoded(self._text[self._at : self._at + 100]):
            return _InvalidJsonError(self._line, UNDECODABLE)
        why = why.removesuffix(" at").removesuffix(" starting")
        return _InvalidJsonError(self._line + lines_ahead, f"Not valid JSON: {why[0].lower()}{why[1:]}.")

    def _expect(self, character: str) -> None:
        if not self._take(character):
            raise self._invalid(f"Expecting '{character}'" if self._peek() else "It is cut short")

    def _take(self, character: str) -> bool:
        if found := self._peek() == character:
            self._at += 1
        return found

    def _peek(self) -> str:
        """The next character that is not blank, or "" at the end."""
        while True:
            if blank := _BLANK.match(self._text, self._at):
                self._move(blank.end())
            if self._at < len(self._text) or not self._read_more():
                return self._text[self._at : self._at + 1]

    def _move(self, end: int) -> None:
        self._line += self._text.count("\n", self._at, end)
        self._at = end

    def _read_more(self, *, grow: bool = False) -> bool:
        held = len(self._text) - self._at
        if held > MAX_RECORD:
            raise _InvalidJsonError(self._line, f"A record is longer than {MAX_RECORD >> 20} MB.")
        if held >= _CHUNK and not grow:
            return True
        if chunk := self._stream.read(max(_CHUNK, held)):
            self._text, self._at = self._text[self._at :] + chunk, 0
        return bool(chunk)

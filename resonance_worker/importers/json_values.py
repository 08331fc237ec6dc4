"""The records of a JSON or JSON Lines file, one at a time, in little memory.

A record is a value at the top of the file, an element of an array there, or an element of the array in a
wrapper such as `{"results": [...]}`, or a message of a Telegram chat. The standard decoder reads each one.
Streaming parsers will not do: they stop for good at half an emoji, which real exports contain.
"""

import itertools
import json
import re
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple, TextIO

from producer.contract.errors import LimitError
from resonance_worker.importers.formats import telegram
from resonance_worker.importers.reading import (
    MAX_RECORD_CHARS,
    MAX_RECORD_KEYS,
    MAX_RECORD_VALUES,
    Item,
    Notice,
    Problem,
    over_the_limit,
)
from resonance_worker.importers.sources import UNDECODABLE, is_undecoded
from resonance_worker.json_extent import JsonExtent, count_values

COMMENT = ("#", "//", "```")
WRAPPERS = frozenset({"results", "memories", "conversations", "events", "data", "items", "records"})

_CHUNK = 1 << 20
_SHORT_FIELD = 1 << 16
_BLANK = re.compile("[ \t\r\n\ufeff\xa0\x1a\x1e]*")
_REST_OF_LINE = re.compile(".*")
_DECODER = json.JSONDecoder()


class JsonValue(NamedTuple):
    """`array` numbers the array that holds the value. `undecoded` marks bytes of another encoding.

    `chat` has the fields that came before a message of a Telegram chat, which may be too long to read whole.
    """

    data: Any
    line: int | None
    array: int | None = None
    position: int | None = None
    undecoded: bool = False
    chat: dict[str, Any] | None = None

    @property
    def place(self) -> str:
        parts = (("line", self.line), ("record", self.position))
        return ", ".join(f"{name} {number}" for name, number in parts if number)


class _InvalidJsonError(Exception):
    def __init__(self, line: int, reason: str) -> None:
        self.line = line
        self.reason = reason


@dataclass
class _RecordSize:
    """What the fields of a record have taken so far."""

    characters: int = 0
    values: int = 0

    def check(self, characters: int = 0, values: int = 0) -> None:
        if self.characters + characters > MAX_RECORD_CHARS:
            raise over_the_limit(MAX_RECORD_CHARS, "characters")
        if self.values + values > MAX_RECORD_VALUES:
            raise over_the_limit(MAX_RECORD_VALUES, "JSON values")

    def add(self, text: str, start: int, end: int) -> None:
        self.characters += end - start
        if text[start] in "[{" and end - start > _SHORT_FIELD:
            self.values += count_values(text[start:end], MAX_RECORD_VALUES)
        elif text[start] in "[{":
            # Quicker, and the punctuation in so little text makes no difference.
            self.values += sum(text.count(mark, start, end) for mark in "[{,")
        self.check()


def values_of_lines(stream: TextIO) -> Iterator[JsonValue | Item]:
    """A bad line costs only itself. A long one is read as it comes, like a document."""
    arrays = itertools.count()
    for number in itertools.count(1):
        if not (start := stream.readline(_CHUNK)):
            return
        blocks = _blocks_of_line(start, stream)
        values = _Cursor(partial(next, blocks, ""), number, arrays).values()
        try:
            yield from list(values) if len(start) < _CHUNK else values
        except _InvalidJsonError as error:
            unread = sum(map(len, blocks))
            too_long = f" {over_the_limit(MAX_RECORD_CHARS, 'characters')}" * (unread > MAX_RECORD_CHARS)
            yield Problem(f"line {number}", error.reason + too_long)


def _blocks_of_line(block: str, stream: TextIO) -> Iterator[str]:
    while len(block) == _CHUNK and not block.endswith("\n"):
        yield block
        block = stream.readline(_CHUNK)
    yield block.rstrip()


def values_of_document(stream: TextIO) -> Iterator[JsonValue | Item]:
    try:
        yield from _Cursor(partial(stream.read, _CHUNK), 1, itertools.count()).values()
    except _InvalidJsonError as error:
        yield Problem(f"line {error.line}", f"{error.reason} Nothing after it could be read.")


class _Cursor:
    """A position in a stream of JSON, with the text ahead of it read as it is needed.

    A value of more than a block is measured before it is decoded. A record over a limit costs only itself.
    """

    def __init__(self, read: Callable[[], str], line: int, arrays: Iterator[int]) -> None:
        self._read = read
        self._given_back: deque[str] = deque()
        self._text = ""
        self._at = 0
        self._line = line
        self._arrays = arrays

    def values(self) -> Iterator[JsonValue | Item]:
        while ahead := self._peek():
            if ahead == "[":
                yield from self._elements()
            elif self._text.startswith(COMMENT, self._at) and (
                rest := _REST_OF_LINE.match(self._text, self._at)
            ):
                self._move(rest.end())
            elif ahead == "{":
                yield from self._object()
            else:
                yield from self._record()
            self._take(",")

    def _object(self, outer: dict[str, Any] | None = None) -> Iterator[JsonValue | Item]:
        line = self._line
        try:
            yield from self._record_or_wrapper(dict(outer or {}))
        except LimitError as error:
            yield Problem(f"line {line}", str(error))
            self._skip(depth=1)

    def _record_or_wrapper(self, fields: dict[str, Any]) -> Iterator[JsonValue | Item]:
        line, wrapped, undecoded, size = self._line, False, False, _RecordSize()
        for _ in self._entries("{", "}"):
            key = self._key(fields, size)
            if key in WRAPPERS and self._peek() == "[" and not self._at_turns(key):
                wrapped = True
                yield from self._elements()
            elif key == "messages" and self._peek() == "[" and "id" in fields and telegram.is_chat(fields):
                wrapped = True
                for one in self._elements():
                    yield one._replace(chat=fields) if isinstance(one, JsonValue) else one
            elif key in telegram.CHAT_LISTS and self._peek() == "{" and telegram.OWNER in fields:
                wrapped = True
                yield from self._chats({telegram.OWNER: fields[telegram.OWNER]})
            else:
                value = self._value(size)
                fields[key], undecoded = value.data, undecoded or value.undecoded
        if not wrapped:
            yield JsonValue(fields, line, undecoded=undecoded)
        elif fields.get("next"):
            yield Notice('It is partial: one page of a longer list, as "next" is set. Import the others too.')

    def _chats(self, owner: dict[str, Any]) -> Iterator[JsonValue | Item]:
        for _ in self._entries("{", "}"):
            if self._key({}, _RecordSize()) != "list":
                self._value()
                continue
            for _ in self._entries("[", "]"):
                yield from self._object(owner)

    def _key(self, taken: dict[str, Any], size: _RecordSize) -> str:
        if self._peek() != '"':
            raise self._invalid("Expecting property name enclosed in double quotes")
        if len(taken) == MAX_RECORD_KEYS:
            raise over_the_limit(MAX_RECORD_KEYS, "keys")
        key: str = self._value(size).data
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

    def _elements(self) -> Iterator[JsonValue | Item]:
        array = next(self._arrays)
        for position, _ in enumerate(self._entries("[", "]"), 1):
            yield from self._record(array, position)

    def _record(self, array: int | None = None, position: int | None = None) -> Iterator[JsonValue | Item]:
        try:
            yield self._value()._replace(array=array, position=position)
        except LimitError as error:
            yield Problem(JsonValue(None, self._line, array, position).place, str(error))
            self._skip(depth=0)

    def _entries(self, opening: str, closing: str) -> Iterator[None]:
        self._expect(opening)
        while not self._take(closing):
            yield
            if self._peek() != closing:
                self._expect(",")

    def _value(self, record: _RecordSize | None = None) -> JsonValue:
        """A whole record, or a part of `record`. If it is over a limit, the position stays at its start."""
        self._peek()
        try:
            data, end = self._decode(record or _RecordSize())
            if record:
                record.add(self._text, self._at, end)
            value = JsonValue(data, self._line, undecoded=is_undecoded(self._text[self._at : end]))
        except MemoryError:
            # One emoji makes every character of the text take four bytes.
            raise LimitError("The record is over the limit of this process's memory. Split it.") from None
        self._move(end)
        return value

    def _decode(self, record: _RecordSize) -> tuple[Any, int]:
        while True:
            try:
                data, end = _DECODER.raw_decode(self._text, self._at)
            except json.JSONDecodeError as error:
                cut = error.pos >= len(self._text) - 16 or error.msg.startswith("Unterminated")
                if not (cut and self._read_on(record)):
                    raise self._invalid(error.msg, self._text.count("\n", self._at, error.pos)) from None
            except (RecursionError, ValueError):
                raise self._invalid("Nested too deeply, or a number is too long") from None
            else:
                # A number that ends near the end of the text may go on in the next chunk.
                cut = isinstance(data, int | float) and end >= len(self._text) - 2
                if not (cut and self._read_on(record)):
                    return data, end

    def _read_on(self, record: _RecordSize) -> bool:
        """More of a value that is cut off: the next block or, if it is long already, all the rest."""
        if len(self._text) - self._at < _CHUNK:
            return self._read_more()
        extent, blocks, length = JsonExtent(), [self._text[self._at :]], 0
        try:
            while blocks[-1] and (end := extent.feed(blocks[-1])) is None:
                length += len(blocks[-1])
                record.check(length, extent.values)
                blocks.append(self._next_block())
            record.check(length + (end or 0), extent.values)
            self._text, self._at = "".join(blocks), 0
        except (LimitError, MemoryError):
            self._given_back.extendleft(reversed(blocks[1:]))
            raise
        return len(self._text) > len(blocks[0])

    def _skip(self, *, depth: int) -> None:
        """Move past the end of the value that begins here, or that began `depth` brackets ago."""
        extent, line = JsonExtent(depth), self._line
        while (end := extent.feed(self._text[self._at :])) is None:
            self._move(len(self._text))
            if not self._read_more():
                raise _InvalidJsonError(line, "Not valid JSON: a bracket or a string is never closed.")
        self._move(self._at + end)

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

    def _read_more(self) -> bool:
        if len(self._text) - self._at >= _CHUNK:
            return True
        if block := self._next_block():
            self._text, self._at = self._text[self._at :] + block, 0
        return bool(block)

    def _next_block(self) -> str:
        return self._given_back.popleft() if self._given_back else self._read()

"""Cutting a table's text into rows of bounded size. `csv` would take in a row of any length."""

import re
from collections.abc import Iterator
from typing import NamedTuple, TextIO

from producer.contract.limits import MAX_EVENT_BYTES

MAX_ROW_CHARS = 2 * MAX_EVENT_BYTES
MAX_CELLS = 100_000

_CHUNK = 1 << 20
_QUOTED = r' *+"(?:[^"]++|"")*+"'
_UNQUOTED = r'(?! *+")'
_UP_TO_THE_END = re.compile(r'(?:[^"\n]++|"[^"]*+")*+')


class Row(NamedTuple):
    """`text` is None for a row that is over a limit."""

    text: str | None
    first_line: int
    last_line: int


class RowSplitter:
    """Rows end where `csv` ends them: at a line break that is not in a quoted cell."""

    def __init__(self, stream: TextIO, delimiter: str, line: int) -> None:
        cell = f"(?:{_QUOTED}|{_UNQUOTED}[^{re.escape(delimiter)}\n]*+){re.escape(delimiter)}"
        last = f"(?:{_QUOTED}|{_UNQUOTED})[^\n]*+\n"
        self._row = re.compile(f"(?:{cell}){{0,{MAX_CELLS - 1}}}+(?:(?P<one_too_many>{cell})|{last})")
        self._stream = stream
        self._text = ""
        self._at = 0
        self._line = line

    def rows(self) -> Iterator[Row]:
        while self._at < len(self._text) or self._read_more():
            first, end = self._line, self._end_of_row()
            text = None if end is None else self._text[self._at : end]
            ends_its_line = self._skip_row() if end is None else self._move(end)
            yield Row(text, first, self._line - ends_its_line)

    def _end_of_row(self) -> int | None:
        while not (found := self._row.match(self._text, self._at, self._at + MAX_ROW_CHARS)):
            if len(self._text) - self._at >= MAX_ROW_CHARS:
                return None
            if not self._read_more():
                return len(self._text)
        return None if found["one_too_many"] else found.end()

    def _skip_row(self) -> bool:
        """Up to the first line break after an even number of quotation marks."""
        quoted = False
        while self._at < len(self._text) or self._read_more():
            if quoted:
                closing = self._text.find('"', self._at)
                quoted = closing < 0
                self._move(len(self._text) if quoted else closing + 1)
            elif mark := self._next_mark():
                self._move(self._at + 1)
                if mark == "\n":
                    return True
                quoted = True
        return self._text.endswith("\n")

    def _next_mark(self) -> str:
        """Move to a line break or a quotation mark that is left open, or else to the end of the text."""
        marked = self._text.find('"', self._at) >= 0 or self._text.find("\n", self._at) >= 0
        passed = _UP_TO_THE_END.match(self._text, self._at) if marked else None
        self._move(passed.end() if passed else len(self._text))
        return self._text[self._at : self._at + 1]

    def _move(self, end: int) -> bool:
        """Says whether that is just after a line break."""
        self._line += self._text.count("\n", self._at, end)
        self._at = end
        return self._text.endswith("\n", 0, end)

    def _read_more(self) -> bool:
        if chunk := self._stream.read(max(_CHUNK, len(self._text) - self._at)):
            self._text, self._at = self._text[self._at :] + chunk, 0
        return bool(chunk)

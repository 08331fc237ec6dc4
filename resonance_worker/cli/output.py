"""Printing results and failures. A string is shown as it is, never as Rich markup or a terminal escape."""

import json
import logging
import os
import re
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import lru_cache
from typing import Any, TextIO

from rich import box
from rich.console import Console, RenderableType
from rich.table import Table
from rich.text import Text

# Control characters but newline and tab, the marks that reorder a line, and lone surrogates.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")

FAILED = 1
TRACEBACK_VARIABLE = "RESONANCE_TRACEBACK"


def plain(value: object) -> str:
    """The value as text, with anything that a terminal would obey spelled out as a JSON escape."""
    return _UNPRINTABLE.sub(lambda match: f"\\u{ord(match[0]):04x}", str(value).replace("\r\n", "\n"))


def text(value: object, style: str = "") -> Text:
    return value if isinstance(value, Text) else Text(plain(value), style=style)


def console(*, stderr: bool = False) -> Console:
    stream = sys.stderr if stderr else sys.stdout
    return _console_of(getattr(stream, "rich_proxied_file", stream))


@lru_cache(maxsize=2)
def _console_of(stream: TextIO) -> Console:
    """One for each stream, so that a remark goes above a progress bar rather than through it."""
    return Console(file=stream, markup=False, emoji=False, highlight=False)


def say(value: object = "", style: str = "") -> None:
    """A line of the result, on standard output. It is not wrapped, so that it can be piped."""
    console().print(text(value, style), soft_wrap=True)


def say_indented(value: object, by: int = 2) -> None:
    for line in text(value).split(allow_blank=True):
        say(Text.assemble(" " * by, line))


def show(renderable: RenderableType) -> None:
    console().print(renderable)


def remark(value: object) -> None:
    """A line that is no part of the result, on standard error."""
    console(stderr=True).print(text(value, "yellow"), soft_wrap=True)


def complain(value: object) -> None:
    console(stderr=True).print(text(value, "red"), soft_wrap=True)


class _Remarks(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        remark(record.getMessage())


@contextmanager
def remarking_logs() -> Iterator[None]:
    """Show warnings, and the downloads that would otherwise make a first run seem to hang."""
    for name in ("resonance_worker.downloads", "resonance_worker.language.onnx_embedder"):
        logging.getLogger(name).setLevel(logging.INFO)
    logging.root.addHandler(handler := _Remarks())
    try:
        yield
    finally:
        logging.root.removeHandler(handler)


def print_json(value: object) -> None:
    sys.stdout.write(plain(json.dumps(value, ensure_ascii=False, indent=2)) + "\n")


def table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> Table:
    """Cells are text; None is an empty cell. Give empty headers for a table without a head."""
    result = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, show_header=any(headers))
    for header in headers:
        result.add_column(text(header), overflow="fold")
    for row in rows:
        result.add_row(*(text("" if cell is None else cell) for cell in row))
    return result


def count(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def counted(counts: Mapping[str, Any]) -> str:
    """Numbers under plural names, as in "1 event, 2 messages". Other values are left out."""
    return ", ".join(count(n, name.removesuffix("s")) for name, n in counts.items() if isinstance(n, int))


def describe(error: Exception) -> str:
    from producer.contract.errors import ResonanceError

    if isinstance(error, ResonanceError):
        return str(error)
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror}."
    if getattr(error, "sqlite_errorname", "") == "SQLITE_FULL":
        return "The disk is full. Make room. An import also needs some in TMPDIR, about the size of its text."
    # The message of an unforeseen error may quote a conversation or a secret, so it is shown only on request.
    return f"Unexpected {type(error).__name__}. Set {TRACEBACK_VARIABLE}=1 and run it again to see where."


@contextmanager
def reporting_failures() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if os.environ.get(TRACEBACK_VARIABLE):
            raise
        complain(f"Error: {describe(error)}")
        sys.exit(FAILED)

"""Telling how a file's text is encoded."""

import codecs
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import TextIO

from resonance_worker.importers.sources import Source

WINDOWS = "cp1252"
ADVICE = "Save the file as UTF-8, or name its encoding, as in --encoding cp1250."

_CHUNK = 1 << 20
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8"),
)
_WESTERN = "àáâãäåæçèéêëíîïñóôõöøùúûüœßìòÀÁÂÄÅÆÇÈÉÊÍÑÓÖØÚÜ€£°«»¿¡‘’“”„–—…•©®™·×§½\xa0".encode(WINDOWS)
_FOREIGN = re.compile(b"[^\x00-\x7f" + _WESTERN + rb"]|[\xc0-\xff]{4}|[A-Za-z][\xa3\xbf][a-z]")
_UNDECODED = re.compile("[\udc80-\udcff]")


def detect_encoding(source: Source) -> str:
    """By its byte-order mark, or else by its bytes. When in doubt, UTF-8."""
    head = source.head(4096)
    for mark, encoding in _MARKS:
        if head.startswith(mark):
            return encoding
    even, odd = head[::2].count(0), head[1::2].count(0)
    if max(even, odd) > len(head) / 8 and min(even, odd) < max(even, odd) / 4:
        return "utf-16-be" if even > odd else "utf-16-le"
    return WINDOWS if _is_western_windows(source) else "utf-8"


def _is_western_windows(source: Source) -> bool:
    """Excel's plain "CSV". Other code pages give other letters, or long runs of them, and are not guessed."""
    found = False
    with source.open() as stream:
        for chunk in iter(partial(stream.read, _CHUNK), b""):
            if chunk.isascii():
                continue
            if _FOREIGN.search(chunk) or _is_mostly_utf8(chunk):
                return False
            found = True
    return found


def _is_mostly_utf8(chunk: bytes) -> bool:
    undecoded = len(chunk) - len(chunk.decode("utf-8", "ignore").encode())
    return undecoded <= (len(chunk) - len(chunk.decode("ascii", "ignore"))) / 2


@contextmanager
def open_text(source: Source, encoding: str) -> Iterator[TextIO]:
    """Any line ending reads as a newline. Bytes that do not decode are kept, for `is_undecoded` to find."""
    errors = "replace" if codecs.lookup(encoding).name.startswith(("utf-16", "utf-32")) else "surrogateescape"
    with source.open() as stream:
        yield io.TextIOWrapper(stream, encoding=encoding, errors=errors)


def is_undecoded(text: str) -> bool:
    return not text.isascii() and _UNDECODED.search(text) is not None

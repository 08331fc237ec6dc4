"""Cutting a message into passages that an embedder can take whole."""

import re
from collections.abc import Iterator
from itertools import islice

MAX_CHARACTERS = 1000
MAX_PIECES = 200
"""Pieces approximate a model's tokens, so that code and Chinese get shorter passages than English prose."""

_PIECE = re.compile(r"[A-Za-z]{1,9}|\d{1,3}|[\u00c0-\u052f]{1,2}|([^\w\s])\1*|\S")
_BREAKS = tuple(
    re.compile(pattern)
    for pattern in (r"\n\s*\n", r"\n", r"[.!?][\"')\]]*\s|[。！？]", r"[,;:]\s|[，、；]", r"\s")
)
_ROUGH = re.compile(
    r"\S(?:.{0,999}+\Z|.{500,999}(?=\n)|.{500,998}[.!?。](?!\w)|.{500,999}(?=\s)|.{0,999})",
    re.DOTALL,
)
_VISIBLE = re.compile(r"\S")
_DECORATION = re.compile(r"[*`#|\u2500-\u259f]{2,}|[|\u2500-\u259f]|([-=_~.])\1{2,}")


def split(text: str) -> list[tuple[int, int]]:
    """`(start, end)` of each passage. Together they hold all of the text but the space between them."""
    return list(spans(text))


def spans(text: str, start: int = 0) -> Iterator[tuple[int, int]]:
    end = start
    while visible := _VISIBLE.search(text, end):
        start = visible.start()
        end = _passage_end(text, start)
        yield start, start + len(text[start:end].rstrip())


def rough_spans(text: str, start: int, stop: int) -> list[tuple[int, int]]:
    """Like `split` for a range, but quick enough for recall: whole lines, sentences or words that fit."""
    return [(one.start(), one.start() + len(one[0].rstrip())) for one in _ROUGH.finditer(text, start, stop)]


def embedded_text(passage: str, name: str | None = None) -> str:
    """What the embedder reads: the speaker's name, then the passage without its rules and borders."""
    plain = _DECORATION.sub(" ", passage).strip() or passage
    return f"{name}: {plain}" if name else plain


def _passage_end(text: str, start: int) -> int:
    limit = _furthest_end(text, start)
    if limit == len(text):
        return limit
    for boundary in _BREAKS:
        if breaks := list(boundary.finditer(text, (start + limit) // 2, limit)):
            return breaks[-1].end()
    return limit


def _furthest_end(text: str, start: int) -> int:
    limit = min(len(text), start + MAX_CHARACTERS)
    if limit - start <= MAX_PIECES:
        return limit
    excess = next(islice(_PIECE.finditer(text, start, limit), MAX_PIECES, None), None)
    return excess.start() if excess else limit

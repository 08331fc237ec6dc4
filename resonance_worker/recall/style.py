"""How messages are worded, whatever their topic: whether they ask, recount, count or name something."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from resonance_worker.recall.lexical import Floats, Ids

Mask = NDArray[np.bool_]

_REACH = 20
"""Characters from "I" or "we" to the end of its verb."""
_MARGIN = "\n" * _REACH
_PAST = (b"ed", b" was", b" had", b" got", b" went", b" took", b" made", b" been")
_TIMES: tuple[bytes, ...] = (
    b"day",
    b"days",
    b"week",
    b"weeks",
    b"weekend",
    b"month",
    b"months",
    b"year",
    b"years",
    b" ago",
)
_TIMES += (
    b"night",
    b"uary",
    b" march",
    b" april",
    b" june",
    b" july",
    b" august",
    b"tember",
    b"vember",
    b"cember",
    b"tober",
)
_TASTES = (b" prefer", b" rather", b" always", b" never", b"avorite", b"vourite", b" chose", b" chosen")
_NUMBERS = (b" two", b" three", b" four", b" five", b" six", b" seven", b" eight", b" nine", b" ten")


@dataclass(frozen=True, slots=True)
class Style:
    """One value for each text. `names`, `recounts` and the persons are counts, and the rest are 0 or 1."""

    asks: Floats
    ends_asking: Floats
    numbers: Floats
    names: Floats
    recounts: Floats
    first_person: Floats
    second_person: Floats
    times: Floats
    prefers: Floats


def style_of(texts: Sequence[str]) -> Style:
    """All texts are scanned as one array of bytes: a regular expression for each would cost milliseconds."""
    codes = np.frombuffer((_MARGIN + _MARGIN.join(texts) + _MARGIN).encode("ascii", "replace"), np.uint8)
    starts = np.cumsum([0, *(len(text) + len(_MARGIN) for text in texts)])
    lower, upper = _within(codes, "az"), _within(codes, "AZ")
    letter = lower | upper
    word_ends = np.flatnonzero(letter[:-1] & ~letter[1:])
    tails = _tails(np.where(letter, codes | 32, 32).astype(np.uint8), word_ends)

    def count(places: Ids) -> Floats:
        return np.diff(np.searchsorted(places, starts)).astype(np.float64)

    @cache
    def last(characters: int) -> NDArray[np.uint64]:
        return tails >> np.uint64(64 - 8 * characters)

    def ending(*endings: bytes) -> Ids:
        found = [last(len(one)) == np.uint64(int.from_bytes(one, "little")) for one in endings]
        return word_ends[np.logical_or.reduce(found)]

    speaker, past = ending(b" i", b" we"), ending(*_PAST)
    return Style(
        asks=np.array(["?" in text or "？" in text for text in texts], np.float64),
        ends_asking=np.array([text.endswith(("?", "？")) for text in texts], np.float64),
        numbers=np.sign(count(np.flatnonzero(_within(codes, "09"))) + count(ending(*_NUMBERS))),
        names=count(np.flatnonzero(lower[:-3] & (codes[1:-2] == 32) & upper[2:-1] & lower[3:])),
        recounts=count(speaker[np.searchsorted(past, speaker) < np.searchsorted(past, speaker + _REACH)]),
        first_person=count(speaker) + count(ending(b" my", b" our")),
        second_person=count(ending(b" you", b" your")),
        times=np.sign(count(ending(*_TIMES))),
        prefers=np.sign(count(ending(*_TASTES))),
    )


def _tails(plain: NDArray[np.uint8], ends: Ids) -> NDArray[np.uint64]:
    """The eight characters up to each of `ends`, as one number whose highest byte is the last."""
    windows = np.lib.stride_tricks.sliding_window_view(plain, 8)
    return np.ascontiguousarray(windows[ends - 7]).view("<u8").ravel()


def _within(codes: NDArray[np.uint8], bounds: str) -> Mask:
    return (codes >= ord(bounds[0])) & (codes <= ord(bounds[1]))

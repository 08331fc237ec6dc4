"""How messages are worded, whatever their topic: whether they ask, recount, count or name something."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from resonance_worker.recall.lexical import Floats

Mask = NDArray[np.bool_]
_MARGIN = "\n" * 4


@dataclass(frozen=True, slots=True)
class Manner:
    """One value for each text."""

    questions: Floats
    ends_asking: Floats
    digits: Floats
    names: Floats
    first_person: Floats
    second_person: Floats
    past_tense: Floats


def manner(texts: Sequence[str]) -> Manner:
    """All texts are scanned as one array of bytes: a regular expression for each would cost milliseconds."""
    joined = (_MARGIN + _MARGIN.join(texts) + _MARGIN).encode("ascii", "replace")
    codes = np.frombuffer(joined, np.uint8)
    starts = np.cumsum([0, *(len(text) + len(_MARGIN) for text in texts)])
    lower, upper = _within(codes, "az"), _within(codes, "AZ")
    gap = ~(lower | upper)

    def count(found: Mask) -> Floats:
        return np.diff(np.searchsorted(np.flatnonzero(found), starts)).astype(np.float64)

    def ending(letters: str) -> Mask:
        found = gap.copy()
        for back, letter in enumerate(reversed(letters), 1):
            found[back:] &= codes[:-back] | 32 == ord(letter)
        return found

    def word(letters: str) -> Mask:
        return ending(letters) & np.roll(gap, len(letters) + 1)

    return Manner(
        questions=np.array(["?" in text or "？" in text for text in texts], np.float64),
        ends_asking=np.array([text.endswith(("?", "？")) for text in texts], np.float64),
        digits=count(_within(codes, "09")),
        names=count(upper & np.roll(lower, -1) & np.roll(codes == 32, 1) & np.roll(lower, 2)),
        first_person=count(word("i") | word("my") | word("we")),
        second_person=count(word("you") | word("your")),
        past_tense=count(
            ending("ed") | word("was") | word("had") | word("got") | word("went") | word("been")
        ),
    )


def _within(codes: NDArray[np.uint8], bounds: str) -> Mask:
    return (codes >= ord(bounds[0])) & (codes <= ord(bounds[1]))

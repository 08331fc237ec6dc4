"""Whether a text is worth weighing as a standing request or its withdrawal, by fitted weights of its words.

A cue costs a parse of the whole message, so the bar is set where about one other message in ten passes.
"""

import re
from collections.abc import Iterator, Mapping
from itertools import pairwise

from resonance_worker.rules.instruction_words import ASSISTING, FROM_NOW

BAR = -3.3
"""In log odds."""

_VERBS = frozenset(ASSISTING.split())
_FOR_GOOD = re.compile(rf"\b(?:{FROM_NOW})(?!\w)")


def pieces(text: str) -> Iterator[str]:
    """Its sentences, roughly."""
    return filter(str.strip, re.split(r"(?<=[.!?])\s|\n", text))


def cues(piece: str) -> set[str]:
    words = ["<", *re.findall(r"\w+|[?:]", piece.lower()), ">"]
    found = {*words, *map(" ".join, pairwise(words))}
    found |= {"A VERB"} if _VERBS.intersection(words) else set()
    return found | ({"A VERB FIRST"} if words[1] in _VERBS else set())


def passes(text: str, weights: Mapping[str, float]) -> bool:
    scores = (sum(weights.get(cue, 0) for cue in cues(piece)) for piece in pieces(text))
    return any(score >= BAR for score in scores) or bool(_FOR_GOOD.search(text.lower()))

"""Summarising a day without a language model: its main topics, and the sentences that cover them."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

TOPICS = 6
SENTENCES = 4
LONGEST_SENTENCE = 240


class DayText(NamedTuple):
    role: str
    text: str
    concepts: list[str]


class Digest(NamedTuple):
    """`quoted` holds the places of the messages that `text` quotes."""

    text: str
    topics: list[str]
    quoted: list[int]


def digest(messages: Sequence[DayText]) -> Digest:
    weights: Counter[str] = Counter()
    for message in messages:
        weights.update(dict.fromkeys(message.concepts, 3 if message.role == "user" else 1))
    chosen = _cover(_sentences(messages), weights)
    text = " ".join(sentence.text for sentence in chosen)
    return Digest(text, [topic for topic, _ in weights.most_common(TOPICS)], [s.message for s in chosen])


class _Sentence(NamedTuple):
    message: int
    place: int
    text: str
    concepts: frozenset[str]


def _sentences(messages: Sequence[DayText]) -> list[_Sentence]:
    """The user's sentences or, on a day when the user said nothing, the assistant's."""
    role = "user" if any(message.role == "user" for message in messages) else "assistant"
    found = []
    for index, message in enumerate(messages):
        pieces = re.split(r"(?<=[.!?])\s+|(?<=[。！？])|\n+", message.text) if message.role == role else []
        for place, piece in enumerate(filter(str.strip, pieces)):
            lowered = piece.casefold()
            concepts = frozenset(c for c in message.concepts if c.replace("_", " ").rstrip("y") in lowered)
            found.append(_Sentence(index, place, _clipped(" ".join(piece.split())), concepts))
    return found


def _cover(sentences: list[_Sentence], weights: Counter[str]) -> list[_Sentence]:
    """Take, each time, the sentence that says most of what those before it left unsaid."""
    chosen: list[_Sentence] = []
    covered: set[str] = set()

    def gain(sentence: _Sentence) -> float:
        return sum(weights[c] for c in sentence.concepts - covered) / math.sqrt(len(sentence.text) + 80)

    while sentences and len(chosen) < SENTENCES:
        best = max(sentences, key=gain)
        if chosen and not gain(best):
            break
        chosen.append(best)
        covered |= best.concepts
    return sorted(chosen)


def _clipped(sentence: str) -> str:
    if len(sentence) <= LONGEST_SENTENCE:
        return sentence
    return sentence[:LONGEST_SENTENCE].rsplit(" ", 1)[0] + "…"

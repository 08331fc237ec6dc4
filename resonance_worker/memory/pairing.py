"""Which pairs of concepts an event strengthens."""

import heapq
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from enum import Enum
from itertools import combinations
from typing import NamedTuple

from resonance_worker.memory.records import Pair

ALL_PAIRS_UP_TO = 12
REACH = 4


class Specificity(Enum):
    """How much a concept says about what a text is about."""

    GENERAL = 0.3
    NOUN = 1.0
    NAME = 1.5


class Mention(NamedTuple):
    concept: str
    specificity: Specificity = Specificity.NOUN


class Turn(NamedTuple):
    """One message, as the mentions in each of its sentences."""

    by_user: bool
    sentences: Sequence[Sequence[Mention]]

    @property
    def concepts(self) -> list[str]:
        return list(dict.fromkeys(mention.concept for sentence in self.sentences for mention in sentence))


def choose_pairs(turns: Sequence[Turn], *, limit: int) -> list[Pair]:
    salience: dict[str, float] = defaultdict(float)
    for turn in turns:
        for sentence in turn.sentences:
            for mention in sentence:
                salience[mention.concept] += mention.specificity.value * (3 if turn.by_user else 1)
    if len(salience) <= ALL_PAIRS_UP_TO:
        return list(combinations(sorted(salience), 2))
    nearby = set(_nearby(turns))
    return sorted(
        heapq.nsmallest(limit, nearby, key=lambda pair: (-salience[pair[0]] * salience[pair[1]], pair))
    )


def _nearby(turns: Sequence[Turn]) -> Iterator[Pair]:
    for turn in turns:
        mentions = [mention.concept for sentence in turn.sentences for mention in sentence]
        for index, a in enumerate(mentions):
            yield from ((min(a, b), max(a, b)) for b in mentions[index + 1 : index + 1 + REACH] if a != b)


def without_echo(pairs: Iterable[Pair], turns: Sequence[Turn], context: Collection[Pair]) -> list[Pair]:
    """Leave out what the agent only repeated of its `context`, or a memory would confirm itself.

    An agent that recites "python: pandas, jupyter" also puts pandas beside jupyter, so that pair goes too.
    """
    said = {concept for turn in turns if turn.by_user for concept in turn.concepts}
    recited = {concept for pair in context for concept in pair} - said
    return [
        pair for pair in pairs if said.issuperset(pair) or not (pair in context or recited.issuperset(pair))
    ]

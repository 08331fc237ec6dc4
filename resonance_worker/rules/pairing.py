"""Which pairs of concepts an event strengthens.

A long answer has thousands of pairs, and counting them all would tie everything to "code" and "example".
So beyond a dozen concepts, a pair must be close together in the text, or join the topic to a main concept.
"""

import heapq
import math
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from enum import Enum
from itertools import combinations
from typing import NamedTuple

from resonance_worker.rules.records import Pair

ALL_PAIRS_UP_TO = 12
USER_WEIGHT = 2.0
REACH = 8
"""How many mentions away a concept can be and still be nearby."""
NEXT_SENTENCE = 0.6
"""The closeness of mentions in neighbouring sentences, where sharing a sentence is 1."""
FADE_PER_MENTION = 0.95
TOPICS = 2
MAIN_CONCEPTS = 12
LEAST_SCORE = 0.9
"""Just under that of two plain nouns, mentioned once, side by side in an answer."""
FEWEST_PAIRS = 12
"""This many of the best pairs are kept whatever their scores."""


class Specificity(Enum):
    """How much a concept says about what a text is about."""

    GENERAL = 0.1
    NOUN = 1.0
    NAME = 1.5
    """Or a compound."""


class Mention(NamedTuple):
    """`sentence` counts within a message, and skips a number between paragraphs."""

    concept: str
    sentence: int
    specificity: Specificity


class MessageMentions(NamedTuple):
    """One message, as its mentions in order."""

    by_user: bool
    mentions: Sequence[Mention]

    @property
    def concepts(self) -> list[str]:
        return list(dict.fromkeys(mention.concept for mention in self.mentions))


def choose_pairs(messages: Sequence[MessageMentions], *, limit: int) -> list[Pair]:
    """All pairs of a short event, and up to `limit` of a longer one, in sorted order."""
    salience = _salience(messages)
    if len(salience) <= ALL_PAIRS_UP_TO:
        return list(combinations(sorted(salience), 2))
    scores: dict[Pair, float] = {}
    for links in (_topical(messages, salience), *map(_nearby, messages)):
        for a, b, closeness in links:
            pair = (a, b) if a < b else (b, a)
            scores[pair] = max(scores.get(pair, 0), closeness * salience[a] * salience[b])
    best = heapq.nlargest(limit, scores, key=scores.__getitem__)
    return sorted(best[:FEWEST_PAIRS] + [pair for pair in best[FEWEST_PAIRS:] if scores[pair] >= LEAST_SCORE])


def without_echo(
    pairs: Iterable[Pair], messages: Sequence[MessageMentions], context: Collection[Pair]
) -> list[Pair]:
    """Leave out what the agent only repeated of its `context`, or a memory would confirm itself.

    An agent that recites "python: pandas, jupyter" also puts pandas beside jupyter, so that pair goes too.
    """
    said = _concepts(messages, by_user=True)
    recited = {concept for pair in context for concept in pair} - said
    return [
        pair for pair in pairs if said.issuperset(pair) or not (pair in context or recited.issuperset(pair))
    ]


def _concepts(messages: Sequence[MessageMentions], *, by_user: bool) -> set[str]:
    return {
        mention.concept for message in messages if message.by_user == by_user for mention in message.mentions
    }


def _salience(messages: Sequence[MessageMentions]) -> dict[str, float]:
    """Higher for a concept that is specific, repeated, and the user's own."""
    mentions = [mention for message in messages for mention in message.mentions]
    specificity = {mention.concept: mention.specificity.value for mention in reversed(mentions)}
    said = _concepts(messages, by_user=True)
    return {
        concept: specificity[concept] * (1 + math.log(count)) * (USER_WEIGHT if concept in said else 1)
        for concept, count in Counter(mention.concept for mention in mentions).items()
    }


def _nearby(message: MessageMentions) -> Iterator[tuple[str, str, float]]:
    for index, first in enumerate(message.mentions):
        for between, second in enumerate(message.mentions[index + 1 : index + 1 + REACH]):
            sentences = second.sentence - first.sentence
            if sentences <= 1 and first.concept != second.concept:
                yield first.concept, second.concept, NEXT_SENTENCE**sentences * FADE_PER_MENTION**between


def _topical(
    messages: Sequence[MessageMentions], salience: Mapping[str, float]
) -> Iterator[tuple[str, str, float]]:
    """An answer is about its question throughout, though it may say "it" or nothing for the topic."""
    said, answered = _concepts(messages, by_user=True), _concepts(messages, by_user=False)
    candidates = said if len(said) <= TOPICS else said & answered
    ranked = sorted(salience, key=salience.__getitem__, reverse=True)
    topics = [concept for concept in ranked if concept in candidates][:TOPICS]
    main = [concept for concept in ranked if concept in answered and concept not in said][:MAIN_CONCEPTS]
    return ((topic, other, 1.0) for topic in topics for other in main)

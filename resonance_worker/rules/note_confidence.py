"""How a note's confidence grows and fades, and how it weighs in a ranking."""

import math

from producer.contract.times import DAY
from resonance_worker.rules.notes import FIRST_CONFIDENCE

DECAY_FACTOR = 0.95
DECAY_DAYS = 30
DECAY_PERIOD = DECAY_DAYS * DAY
MIN_CONFIDENCE = 0.1
SIMILARITY_WEIGHT = 0.7
CONFIDENCE_WEIGHT = 0.3


def reinforced(confidence: float, count: int) -> float:
    """The confidence after one more reinforcement, where `count` is the reinforcements so far."""
    return min(1.0, confidence + 0.1 / math.log(count + 2))


def confidence_after(reinforcements: int) -> float:
    confidence = FIRST_CONFIDENCE
    for count in range(reinforcements):
        confidence = reinforced(confidence, count)
        if confidence == 1:
            break
    return confidence


def faded(
    confidence: float, *, since: int, now: int, factor: float = DECAY_FACTOR, period: int = DECAY_PERIOD
) -> tuple[float, int]:
    """The confidence after the whole periods that have passed, and the time to count from next.

    Carrying that time forward makes the result the same however often decay runs.
    """
    periods = max(0, (now - since) // period)
    return confidence * factor**periods, since + periods * period


def score(similarity: float, confidence: float) -> float:
    return SIMILARITY_WEIGHT * similarity + CONFIDENCE_WEIGHT * confidence

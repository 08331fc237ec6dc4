"""Choosing which of a concept's neighbours to recall."""

import heapq
import math
import random
from collections.abc import Sequence
from typing import NamedTuple


class Neighbour(NamedTuple):
    """The far end of an edge. `strength` is `base_strength` decayed to the present generation."""

    concept: str
    strength: float
    base_strength: float
    activations: int
    last_generation: int


def rank(neighbour: Neighbour) -> tuple[float, int, str]:
    return -neighbour.strength, -neighbour.activations, neighbour.concept


def choose(
    ranked: Sequence[Neighbour], limit: int, *, exploration_rate: float, source: random.Random
) -> list[Neighbour]:
    """The strongest neighbours or, when exploring, a sample weighted by strength. Strongest first."""
    if len(ranked) <= limit or source.random() >= exploration_rate:
        return list(ranked[:limit])

    # Each neighbour draws an exponential waiting time; the first to arrive are a sample without replacement.
    def waiting_time(neighbour: Neighbour) -> float:
        return source.expovariate(1) / neighbour.strength if neighbour.strength else math.inf

    return sorted(heapq.nsmallest(limit, ranked, key=waiting_time), key=rank)

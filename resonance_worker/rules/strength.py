"""How an association grows and fades, and which of a concept's neighbours are recalled."""

import heapq
import math
import random
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from resonance_worker.rules.parameters import Growth, Parameters

FIRST_STRENGTH = 0.1
STEP = 0.1
FOREVER = 2**53


def base_strength(activations: int, *, growth: Growth = "compounding", cap: float = 1.0) -> float:
    """The strength of a pair that `activations` events have mentioned."""
    # Each repeat adds STEP * ln(1 + n), and those logarithms sum to ln(activations!).
    gain = math.lgamma(activations + 1) if growth == "compounding" else math.log(activations)
    return min(cap, FIRST_STRENGTH + STEP * gain)


def decayed(base: float, *, elapsed: int, rate: float) -> float:
    """The stronger an association, the slower it fades."""
    return base * math.exp(-rate * elapsed / base)


def lifespan(base: float, *, rate: float, floor: float) -> int:
    """The most generations that can pass with the decayed strength still at or above `floor`."""
    if base < floor:
        return -1
    if rate == 0 or floor == 0:
        return FOREVER
    return math.floor(min(FOREVER, base * math.log(base / floor) / rate))


@dataclass(frozen=True)
class Curve:
    """The parameters that fix an edge's strength and the last generation in which it is live."""

    growth: Growth
    cap: float
    rate: float
    floor: float
    _points: dict[int, tuple[float, int]] = field(default_factory=dict, compare=False, repr=False)

    @classmethod
    def of(cls, parameters: Parameters) -> "Curve":
        return cls(parameters.growth, parameters.max_strength, parameters.decay_rate, parameters.prune_below)

    def at(self, activations: int) -> tuple[float, int]:
        """Base strength and lifespan."""
        point = self._points.get(activations)
        if point is None:
            base = base_strength(activations, growth=self.growth, cap=self.cap)
            point = base, lifespan(base, rate=self.rate, floor=self.floor)
            if activations < 1000:
                self._points[activations] = point
        return point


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

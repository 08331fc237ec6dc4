"""Which pairs of concepts an event strengthens."""

from collections.abc import Collection
from itertools import combinations

from resonance_worker.memory.records import Pair


def all_pairs(concepts: Collection[str]) -> list[Pair]:
    return list(combinations(sorted(concepts), 2))

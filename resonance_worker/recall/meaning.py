"""Comparing a query's vector with passages, on a scale that holds across embedders and memories."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from sqlite3 import Connection

import numpy as np
from numpy.typing import NDArray

from resonance_worker.agent_stores import AgentStores
from resonance_worker.journal import episodes
from resonance_worker.journal.memories import Memory
from resonance_worker.language.change_direction import change_direction
from resonance_worker.language.reader import Language

Vector = NDArray[np.float32]

_SAMPLE = 256
_HALF_TRUSTED = 32
_CENTRES_KEPT = 256
_UNRELATED = (
    "The ferry leaves the harbour at dawn.",
    "How is compound interest calculated?",
    "She tuned the violin before the rehearsal.",
    "The compiler rejected my function.",
    "Tomatoes need plenty of sun.",
    "Who won the election?",
)


@dataclass(frozen=True, slots=True)
class Meaning:
    """A query's vector. `floor` is the embedder's cosine for unrelated texts, and `centre` is the part of
    a vector that the memory's messages have in common. `change` points to news of a change."""

    vector: Vector
    floor: float
    centre: Vector
    change: Vector

    def closeness(self, vectors: Vector) -> Vector:
        """0 for unrelated texts and 1 for the same text."""
        return ((vectors @ self.vector - self.floor) / (1 - self.floor)).astype(np.float32)

    def similarity(self, vectors: Vector) -> Vector:
        """Like `closeness`, with what all messages share taken out, so that small talk scores low."""
        # This is the cosine with `vectors - centre`, without making that matrix.
        squared = 1 - 2 * (vectors @ self.centre) + self.centre @ self.centre
        along = vectors @ self.vector - self.centre @ self.vector
        result: Vector = along / np.sqrt(np.maximum(squared, 0.02) * (1 - self.floor))
        return result


def meaning(
    stores: AgentStores, db: Connection, searched: Sequence[Memory], language: Language, vector: Vector
) -> Meaning:
    floor, common = _unrelated(language)
    total = sum(memory.passages for memory in searched)
    sampled = min(total, _SAMPLE)
    # A handful of messages share their subject, which must not be taken out.
    trust = sampled / (sampled + _HALF_TRUSTED)
    means = [_mean(stores, db, memory) * (memory.passages / total) for memory in searched if memory.passages]
    centre = trust * np.sum(means, axis=0) + (1 - trust) * floor * common if means else 0 * common
    return Meaning(vector, floor, centre, change_direction(language))


@lru_cache(maxsize=8)
def _unrelated(language: Language) -> tuple[float, Vector]:
    """The usual cosine of unrelated texts, which differs widely between embedders, and their mean vector."""
    vectors = language.embed(_UNRELATED)
    cosines = (vectors @ vectors.T)[np.triu_indices(len(vectors), 1)]
    return float(np.clip(cosines.mean(), 0, 0.95)), vectors.mean(axis=0)


def _mean(stores: AgentStores, db: Connection, memory: Memory) -> Vector:
    kept, sampled = stores.centres, min(memory.passages, _SAMPLE)
    key = memory.id, memory.erasures, sampled
    mean = kept.get(key)
    if mean is None:
        if len(kept) >= _CENTRES_KEPT:
            kept.clear()
        mean = kept[key] = episodes.first_passages(db, memory.id, sampled).vectors.mean(axis=0)
    return mean

"""Comparing a query's vector with passages, on a scale that holds across embedders and memories."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from sqlite3 import Connection

import numpy as np
from numpy.typing import NDArray

from resonance_worker.agent_stores import AgentStores
from resonance_worker.journal import episodes
from resonance_worker.journal.memories import Memory
from resonance_worker.language.calibration import Calibration
from resonance_worker.language.change_direction import change_direction
from resonance_worker.language.reader import Language

Vector = NDArray[np.float32]

SAMPLE = 256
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
    a vector that the memory's messages have in common. `change` points to news of a change.

    With any embedder but the default, `stretch` puts the vector on the default's scale, and `chance` is
    how close the memory's nearest passage usually comes to a question that is not about it.
    """

    vector: Vector
    floor: float
    centre: Vector
    change: Vector
    stretch: float | None = None
    chance: float = 0.0
    is_multilingual: bool = False

    @property
    def scaled(self) -> Vector:
        """For comparing with bars that were set for the default embedder."""
        return self.vector * (self.stretch or 1)

    def closeness(self, vectors: Vector) -> Vector:
        """0 for unrelated texts and 1 for the same text."""
        if self.stretch:
            return vectors @ self.scaled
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
    sampled = min(total, SAMPLE)
    # A handful of messages share their subject, which must not be taken out.
    trust = sampled / (sampled + _HALF_TRUSTED)
    means = [_mean(stores, db, memory) * (memory.passages / total) for memory in searched if memory.passages]
    centre = trust * np.sum(means, axis=0) + (1 - trust) * floor * common if means else 0 * common
    if (calibration := language.calibration) is None:
        return Meaning(vector, floor, centre, change_direction(language))
    return Meaning(
        vector - calibration.common,
        floor,
        centre,
        change_direction(language),
        calibration.stretch,
        _chance(stores, db, searched, calibration),
        calibration.is_multilingual,
    )


def _chance(
    stores: AgentStores, db: Connection, searched: Sequence[Memory], calibration: Calibration
) -> float:
    """The median, since a memory may well have the answers to a few of the probes."""
    best = [_nearest_to(calibration.probes, stores, db, memory) for memory in searched if memory.passages]
    return calibration.stretch * float(np.median(np.max(best, axis=0))) if best else 0.0


def _nearest_to(probes: Vector, stores: AgentStores, db: Connection, memory: Memory) -> Vector:
    return _of_sample(stores, db, memory, "probes", lambda vectors: (probes @ vectors.T).max(axis=1))


@lru_cache(maxsize=8)
def _unrelated(language: Language) -> tuple[float, Vector]:
    """The usual cosine of unrelated texts, which differs widely between embedders, and their mean vector."""
    vectors = language.embed(_UNRELATED)
    cosines = (vectors @ vectors.T)[np.triu_indices(len(vectors), 1)]
    return float(np.clip(cosines.mean(), 0, 0.95)), vectors.mean(axis=0)


def _mean(stores: AgentStores, db: Connection, memory: Memory) -> Vector:
    return _of_sample(stores, db, memory, "mean", lambda vectors: vectors.mean(axis=0))


def _of_sample(
    stores: AgentStores, db: Connection, memory: Memory, name: str, measure: Callable[[Vector], Vector]
) -> Vector:
    kept, sampled = stores.centres, min(memory.passages, SAMPLE)
    key = memory.id, memory.erasures, sampled, name
    found = kept.get(key)
    if found is None:
        if len(kept) >= _CENTRES_KEPT:
            kept.clear()
        found = kept[key] = measure(episodes.first_passages(db, memory.id, sampled).vectors)
    return found

"""Weighted sums of features. `python -m benchmarks.recall_fit` writes their weights."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from resonance_worker.recall.features import Features
from resonance_worker.recall.lexical import Floats

WEIGHTS_FILE = Path(__file__).with_name("weights.json")


@dataclass(frozen=True, slots=True)
class Model:
    bias: float
    weights: Mapping[str, float]

    def log_odds(self, features: Features) -> Floats:
        columns = np.array([features[name] for name in self.weights])
        result: Floats = self.bias + np.array(list(self.weights.values())) @ columns
        return result

    def contributions(self, features: Features, row: int) -> dict[str, float]:
        """What each feature adds to one row's log odds, the largest first."""
        parts = {name: round(weight * float(features[name][row]), 4) for name, weight in self.weights.items()}
        return {
            name: parts[name] for name in sorted(parts, key=lambda name: -abs(parts[name])) if parts[name]
        }


class Models(NamedTuple):
    """Which messages bear most on a query, which of their sentences do, and whether any does at all."""

    ranker: Model
    sentences: Model
    gate: Model


@cache
def fitted() -> Models:
    return Models(**{name: Model(**one) for name, one in json.loads(WEIGHTS_FILE.read_text("utf-8")).items()})

"""The ranker: a weighted sum of features. `python -m benchmarks.recall_fit` writes its weights."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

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


@cache
def fitted() -> Model:
    return Model(**json.loads(WEIGHTS_FILE.read_text("utf-8")))

"""What can be tuned for one agent."""

import hashlib
from collections.abc import Mapping
from functools import cached_property
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, StringConstraints

Growth = Literal["compounding", "diminishing"]
Generations = Literal["interval", "per_event", "manual"]
Preset = Literal["personal_assistant", "customer_support", "research"]
Phrase = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]

PRESETS: Mapping[Preset, Mapping[str, float]] = {
    "personal_assistant": {"exploration_rate": 0.2, "decay_rate": 0.005, "min_strength": 0.15},
    "customer_support": {"exploration_rate": 0.1, "decay_rate": 0.02, "min_strength": 0.1},
    "research": {"exploration_rate": 0.35, "decay_rate": 0.01, "min_strength": 0.05},
}


class Lexicon(BaseModel):
    """The parameters that shape extraction, which workers therefore need."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    spacy_model: str = Field("en_core_web_sm", min_length=1, max_length=1024)
    protected_terms: tuple[Phrase, ...] = Field((), max_length=10_000)
    aliases: dict[Phrase, Phrase] = Field(default_factory=dict, max_length=10_000)
    stop_concepts: tuple[Phrase, ...] = Field((), max_length=10_000)
    max_pairs: int = Field(150, ge=66, le=10_000)

    @cached_property
    def fingerprint(self) -> str:
        return hashlib.sha256(self.model_dump_json(include=set(Lexicon.model_fields)).encode()).hexdigest()[
            :16
        ]


class Parameters(Lexicon):
    exploration_rate: float = Field(0.2, ge=0, le=1)
    min_strength: float = Field(0.1, ge=0, le=100)
    max_strength: float = Field(1.0, gt=0, le=100)
    decay_rate: float = Field(0.01, ge=0, le=100)
    prune_below: float = Field(0.01, ge=0, le=100)
    growth: Growth = "compounding"
    generations: Generations = "interval"
    retention_days: float | None = Field(None, gt=0, le=100_000)
    strict_retention: bool = False

    @cached_property
    def lexicon(self) -> Lexicon:
        return Lexicon(**self.model_dump(include=set(Lexicon.model_fields)))

    def overridden(self, overrides: Mapping[str, Any]) -> "Parameters":
        return Parameters(**{**self.model_dump(include=set(Parameters.model_fields)), **overrides})

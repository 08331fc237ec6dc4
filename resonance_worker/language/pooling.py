"""How a model's token vectors become one vector, as its sentence-transformers configuration asks."""

import json
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from producer.contract.errors import InvalidInputError
from resonance_worker.language.embedding import Embeddings

Pool = Callable[[Embeddings], Any]


class _Mode(NamedTuple):
    """`flag` names the mode in configurations from before `pooling_mode`."""

    flag: str
    pool: Pool


# Vectors are scaled to unit length afterwards, so a mode's own divisor does not matter.
_MODES: Mapping[str, _Mode] = {
    "cls": _Mode("pooling_mode_cls_token", lambda tokens: tokens[0]),
    "lasttoken": _Mode("pooling_mode_lasttoken", lambda tokens: tokens[-1]),
    "max": _Mode("pooling_mode_max_tokens", lambda tokens: tokens.max(axis=0)),
    "mean": _Mode("pooling_mode_mean_tokens", lambda tokens: tokens.mean(axis=0)),
    "mean_sqrt_len_tokens": _Mode("pooling_mode_mean_sqrt_len_tokens", lambda tokens: tokens.mean(axis=0)),
    "weightedmean": _Mode(
        "pooling_mode_weightedmean_tokens", lambda tokens: np.arange(1, len(tokens) + 1) @ tokens
    ),
}


def pooling_in(config: Path | None) -> Pool:
    """The mean, unless the file asks for another mode."""
    asked = (_asked(config) if config else None) or ["mean"]
    if len(asked) > 1 or asked[0] not in _MODES:
        raise InvalidInputError(
            f"{config} asks for pooling by {' and '.join(asked)}, and Resonance takes one of "
            f"{', '.join(_MODES)}. Serve the model, and set RESONANCE_EMBEDDER_URL."
        )
    return _MODES[asked[0]].pool


def _asked(config: Path) -> list[str]:
    try:
        given = json.loads(config.read_bytes())
        named = given.get("pooling_mode") or [name for name, mode in _MODES.items() if given.get(mode.flag)]
    except (ValueError, AttributeError):
        raise InvalidInputError(f"{config} must be a JSON object.") from None
    return list(map(str, named if isinstance(named, list) else [named]))

"""What every embedder offers."""

from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from producer.contract.errors import InvalidInputError

Vectors = NDArray[np.float32]


class Embedder(Protocol):
    def embed(self, texts: Sequence[str]) -> Vectors:
        """One row of unit length for each of `texts`, which is not empty."""


def unit_rows(rows: Any, count: int) -> Vectors:
    """`rows` as `count` vectors of unit length. One that is not finite would spoil every later search."""
    try:
        vectors = np.asarray(rows, dtype=np.float32)
    except (TypeError, ValueError):
        raise InvalidInputError("The embedder must return vectors of numbers, all of one size.") from None
    if vectors.ndim != 2 or len(vectors) != count or not vectors.size:
        raise InvalidInputError(
            f"The embedder must return one vector per text, but gave shape {vectors.shape} for {count}."
        )
    if not np.isfinite(vectors).all():
        raise InvalidInputError("The embedder returned NaN or infinity. Check the model, or set another.")
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    return (vectors / np.where(lengths > 0, lengths, 1)).astype(np.float32, copy=False)

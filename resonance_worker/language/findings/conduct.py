"""How much a request is about how the assistant answers, by the embedder.

"Never use jargon" and "Never give up" have one grammar. What tells them apart is a direction among the
vectors. It is kept as a weighted sum of example sentences, so that any embedder can make its own.
"""

from collections.abc import Mapping
from functools import lru_cache

import numpy as np

from resonance_worker.language.embedding import Embed, Embeddings

WIDEST = 0.25


def margin(request: str, examples: Mapping[str, float], embed: Embed) -> float:
    """From `-WIDEST` to `WIDEST`."""
    return float(np.clip(embed([request])[0] @ _direction(tuple(examples.items()), embed), -WIDEST, WIDEST))


@lru_cache(4)
def _direction(examples: tuple[tuple[str, float], ...], embed: Embed) -> Embeddings:
    """The weights add up to 0, which cancels what all of an embedder's vectors share."""
    texts, weights = zip(*examples, strict=True)
    summed: Embeddings = np.array(weights, np.float32) @ embed(texts)
    return summed / max(float(np.linalg.norm(summed)), 1e-6)

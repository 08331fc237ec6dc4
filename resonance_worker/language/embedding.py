"""What embedders share, and text to vectors by the caller's own object."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from producer.contract.errors import InvalidInputError

Embeddings = NDArray[np.float32]
Embed = Callable[[Sequence[str]], Embeddings]

_PROBE = ["one", "two", "three"]


class TextRefusedError(InvalidInputError):
    """The embedder works, but not on one of the texts."""


class Embedder(Protocol):
    def embed(self, texts: Sequence[str]) -> Embeddings:
        """One row of unit length for each of `texts`, which is not empty."""


def unit_rows(rows: Any, count: int) -> Embeddings:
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


class CustomEmbedder:
    """Libraries differ on whether `embed` takes a list or one text, so the first call finds out."""

    def __init__(self, model: Any) -> None:
        if not callable(getattr(model, "embed", None)):
            raise InvalidInputError("embedder must be a model's name, a folder, or an object with `embed`.")
        self._model = model
        self._takes_list: bool | None = None

    @property
    def name(self) -> str:
        """The object's `name` or `model_name`, or else the name of its class."""
        names = (getattr(self._model, attribute, None) for attribute in ("name", "model_name"))
        return next((name for name in names if name and isinstance(name, str)), type(self._model).__name__)

    def embed(self, texts: Sequence[str]) -> Embeddings:
        if self._takes_list is None:
            self._takes_list = self._probe()
        return self._by_text(texts) if self._takes_list is False else self._by_list(texts)

    def _probe(self) -> bool | None:
        """None if neither way works. The fault may pass, and the real call will report it."""
        for takes_list, embed in ((True, self._by_list), (False, self._by_text)):
            with suppress(Exception):
                embed(_PROBE)
                return takes_list
        return None

    def _by_list(self, texts: Sequence[str]) -> Embeddings:
        return unit_rows(self._call(list(texts)), len(texts))

    def _by_text(self, texts: Sequence[str]) -> Embeddings:
        rows = [self._call(text) for text in texts]
        return unit_rows([row[0] if np.ndim(row) == 2 and len(row) == 1 else row for row in rows], len(texts))

    def _call(self, given: str | list[str]) -> Any:
        result = self._model.embed(given)
        return list(result) if isinstance(result, Iterator) else result

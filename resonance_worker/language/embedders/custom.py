"""The caller's own object with an `embed` method."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from producer.errors import InvalidInputError
from resonance_worker.language.embedders.base import Vectors, unit_rows

_PROBE = ["one", "two", "three"]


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

    def embed(self, texts: Sequence[str]) -> Vectors:
        takes_list = self._accepts_list() if self._takes_list is None else self._takes_list
        rows = self._call(list(texts)) if takes_list else [np.ravel(self._call(text)) for text in texts]
        vectors = unit_rows(rows, len(texts))
        # Only a success settles it: the probe may have failed for a passing reason.
        self._takes_list = takes_list
        return vectors

    def _accepts_list(self) -> bool:
        try:
            unit_rows(self._call(list(_PROBE)), len(_PROBE))
        except (ConnectionError, TimeoutError):
            raise
        except Exception:
            return False
        return True

    def _call(self, given: str | list[str]) -> Any:
        result = self._model.embed(given)
        return list(result) if isinstance(result, Iterator) else result

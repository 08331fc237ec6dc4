"""The caller's own object with an `embed` method."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from producer.contract.errors import InvalidInputError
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

    def _by_list(self, texts: Sequence[str]) -> Vectors:
        return unit_rows(self._call(list(texts)), len(texts))

    def _by_text(self, texts: Sequence[str]) -> Vectors:
        rows = [self._call(text) for text in texts]
        return unit_rows([row[0] if np.ndim(row) == 2 and len(row) == 1 else row for row in rows], len(texts))

    def _call(self, given: str | list[str]) -> Any:
        result = self._model.embed(given)
        return list(result) if isinstance(result, Iterator) else result

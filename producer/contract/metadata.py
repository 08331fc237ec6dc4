"""An event's metadata, as a private copy that is plain JSON."""

import math
from collections.abc import Mapping
from datetime import date
from typing import Any
from uuid import UUID

import orjson

from producer.contract.errors import InvalidInputError, LimitError
from producer.contract.limits import MAX_METADATA_BYTES, MAX_METADATA_DEPTH
from producer.contract.text import clean, is_clean


def checked_metadata(metadata: object) -> dict[str, Any]:
    """NaN and the infinities become null; dates, times and UUIDs become strings."""
    if not isinstance(metadata, (dict, Mapping)):
        raise InvalidInputError(f"metadata must be an object, not {type(metadata).__name__}.")
    copy: dict[str, Any] = _Copier().copy(metadata, 1)
    if len(orjson.dumps(copy)) > MAX_METADATA_BYTES:
        raise _too_large()
    return copy


class _Copier:
    """Counts values as it goes, so that a huge or self-sharing structure is refused without being walked."""

    def __init__(self) -> None:
        self._values_left = MAX_METADATA_BYTES // 2

    def copy(self, value: object, depth: int) -> Any:
        if isinstance(value, str):
            return self._text(value)
        if not isinstance(value, (dict, list, tuple, Mapping)):
            return _scalar(value)
        if depth > MAX_METADATA_DEPTH:
            raise LimitError(f"metadata is nested over the limit of {MAX_METADATA_DEPTH} levels.")
        self._spend(len(value))
        if isinstance(value, (list, tuple)):
            return [self.copy(item, depth + 1) for item in value]
        return {self._key(key): self.copy(item, depth + 1) for key, item in value.items()}

    def _key(self, key: object) -> str:
        if not isinstance(key, str) or not is_clean(key):
            raise InvalidInputError("The keys of metadata must be strings with no NUL or lone surrogate.")
        return self._text(key)

    def _text(self, text: str) -> str:
        self._spend(len(text) // 2)
        return clean(text)

    def _spend(self, values: int) -> None:
        self._values_left -= values
        if self._values_left < 0:
            raise _too_large()


def _scalar(value: object) -> Any:
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, int):
        if not -(2**63) <= value < 2**63:
            raise LimitError("An integer in metadata is over the limit of 64 bits. Send it as a string.")
        return int(value)
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, UUID):
        return str(value)
    raise InvalidInputError(f"metadata must hold JSON values, not {type(value).__name__}.")


def _too_large() -> LimitError:
    return LimitError(f"metadata is over the limit of {MAX_METADATA_BYTES} bytes as JSON.")

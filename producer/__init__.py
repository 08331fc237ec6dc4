"""The agent's side of Resonance: a light client that remembers in the background and recalls on demand."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from producer.contract.errors import (
    AccessError,
    FolderLockedError,
    InvalidInputError,
    LimitError,
    MismatchError,
    NotFoundError,
    ResonanceError,
    UnavailableError,
)

if TYPE_CHECKING:
    from producer.async_client import AsyncProducer
    from producer.client import Producer
    from producer.wrapper.clients import with_memory

__all__ = [
    "AccessError",
    "AsyncProducer",
    "FolderLockedError",
    "InvalidInputError",
    "LimitError",
    "MismatchError",
    "NotFoundError",
    "Producer",
    "ResonanceError",
    "UnavailableError",
    "with_memory",
]
_LAZY = {
    "AsyncProducer": "producer.async_client",
    "Producer": "producer.client",
    "with_memory": "producer.wrapper.clients",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        """Redis, RQ and httpx load only with `Producer`, so that errors and the event schema come cheap."""
        if name not in _LAZY:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(_LAZY[name]), name)

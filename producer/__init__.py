"""The agent's side of Resonance: a light client that remembers in the background and recalls on demand."""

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
    from producer.client import Producer

__all__ = [
    "AccessError",
    "FolderLockedError",
    "InvalidInputError",
    "LimitError",
    "MismatchError",
    "NotFoundError",
    "Producer",
    "ResonanceError",
    "UnavailableError",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        """Redis, RQ and httpx load only with `Producer`, so that errors and the event schema come cheap."""
        if name != "Producer":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from producer.client import Producer

        return Producer

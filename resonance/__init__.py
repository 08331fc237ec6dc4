"""Long-term associative memory for LLM agents."""

from producer import (
    AccessError,
    FolderLockedError,
    InvalidInputError,
    LimitError,
    MismatchError,
    NotFoundError,
    Producer,
    ResonanceError,
    UnavailableError,
)
from resonance_worker.embedded.memory import ResonanceMemory

__all__ = [
    "AccessError",
    "FolderLockedError",
    "InvalidInputError",
    "LimitError",
    "MismatchError",
    "NotFoundError",
    "Producer",
    "ResonanceError",
    "ResonanceMemory",
    "UnavailableError",
]

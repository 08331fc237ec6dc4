"""Long-term associative memory for LLM agents."""

import concurrent.futures.thread  # noqa: F401 (so that its hook runs after ours)
import threading
from contextlib import suppress
from importlib import import_module
from typing import TYPE_CHECKING, Any

from producer import (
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
    from producer import AsyncProducer, Producer, with_memory
    from producer.contract.results import Note
    from resonance_worker.companions.composite_agent import CompositeAgent
    from resonance_worker.companions.entries import MemoryEntry, PreferenceResult
    from resonance_worker.companions.llm_agent import LLMAgent
    from resonance_worker.companions.memory_manager import MemoryManager, PreferenceExtractor
    from resonance_worker.companions.memory_store import (
        MemoryStore,
        apply_decay,
        compute_reinforcement,
        cosine_similarity,
        format_memories_for_prompt,
        score_memories,
    )
    from resonance_worker.embedded.memory import ResonanceMemory

__all__ = [
    "AccessError",
    "AsyncProducer",
    "CompositeAgent",
    "FolderLockedError",
    "InvalidInputError",
    "LLMAgent",
    "LimitError",
    "MemoryEntry",
    "MemoryManager",
    "MemoryStore",
    "MismatchError",
    "NotFoundError",
    "Note",
    "PreferenceExtractor",
    "PreferenceResult",
    "Producer",
    "ResonanceError",
    "ResonanceMemory",
    "UnavailableError",
    "apply_decay",
    "compute_reinforcement",
    "cosine_similarity",
    "format_memories_for_prompt",
    "score_memories",
    "with_memory",
]

_MODULES = {
    "producer": ("AsyncProducer", "Producer", "with_memory"),
    "producer.contract.results": ("Note",),
    "resonance_worker.companions.composite_agent": ("CompositeAgent",),
    "resonance_worker.companions.entries": ("MemoryEntry", "PreferenceResult"),
    "resonance_worker.companions.llm_agent": ("LLMAgent",),
    "resonance_worker.companions.memory_manager": ("MemoryManager", "PreferenceExtractor"),
    "resonance_worker.companions.memory_store": (
        "MemoryStore",
        "apply_decay",
        "compute_reinforcement",
        "cosine_similarity",
        "format_memories_for_prompt",
        "score_memories",
    ),
    "resonance_worker.embedded.memory": ("ResonanceMemory",),
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        """A client never imports the engine, nor an in-process memory Redis."""
        for module, names in _MODULES.items():
            if name in names:
                return globals().setdefault(name, getattr(import_module(module), name))
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})

    def _import_for_remaining_threads() -> None:
        """Once the main thread has ended, Python refuses the thread pools that these use at their import."""
        if sum(not thread.daemon for thread in threading.enumerate()) > 1:
            for module in (*_MODULES, "chromadb"):
                with suppress(Exception):
                    import_module(module)

    # `atexit` would be too late: it runs after the other threads have ended.
    with suppress(RuntimeError):
        threading._register_atexit(_import_for_remaining_threads)

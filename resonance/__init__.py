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
]

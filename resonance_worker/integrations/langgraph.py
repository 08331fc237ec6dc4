"""Another name for `resonance.integrations.langgraph`, which existing programs import."""

from resonance.integrations.langgraph import MemoryNodes, MemoryState

__all__ = ["MemoryNodes", "MemoryState"]

"""For LangGraph: a node that recalls before the model, one that remembers after it, and a store."""

from resonance_worker.integrations.langgraph import MemoryNodes, MemoryState
from resonance_worker.integrations.langgraph_store import ResonanceStore

__all__ = ["MemoryNodes", "MemoryState", "ResonanceStore"]

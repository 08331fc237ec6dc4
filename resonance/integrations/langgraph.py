"""Two LangGraph nodes: one recalls before the model, and the other remembers after it."""

from resonance_worker.integrations.langgraph import MemoryNodes, MemoryState

__all__ = ["MemoryNodes", "MemoryState"]

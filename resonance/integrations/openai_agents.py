"""Memory for a run of the OpenAI Agents SDK: recalled before the model is called, remembered afterwards."""

from resonance_worker.integrations.openai_agents import MemoryTurn

__all__ = ["MemoryTurn"]

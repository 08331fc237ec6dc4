"""Another name for `resonance.integrations.openai_agents`, which existing programs import."""

from resonance.integrations.openai_agents import MemoryTurn

__all__ = ["MemoryTurn"]

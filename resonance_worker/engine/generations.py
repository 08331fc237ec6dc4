"""Advancing one memory's generation on request."""

from resonance_worker.agent_stores import AgentStores
from resonance_worker.journal import memories


def advance(
    stores: AgentStores, user: str, *, now: int, key: str | None = None, to: int | None = None
) -> int:
    """By one, or up to `to`. A repeated `key` changes nothing."""
    with stores.journal.write() as db:
        memory = memories.ensure(db, user)
        if key is not None and not memories.claim_advance(db, f"{memory.id}:{key}", now):
            return memory.generation
        generation = memory.generation + 1 if to is None else max(memory.generation, to)
        memories.set_generation(db, memory.id, generation, active=False)
        return generation

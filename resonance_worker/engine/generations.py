"""Advancing a memory's generation, and taking the edges that have faded out of the graph."""

from resonance_worker.agent_stores import AgentStores
from resonance_worker.journal import edges, memories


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


def prune(stores: AgentStores, memory: int | None = None) -> tuple[int, int]:
    """How many edges and concepts go with the graph's next flush, of one memory or all. Counts stay."""
    with stores.journal.write() as db:
        faded, concepts = edges.faded(db, memory)
        memories.mark_pruned(db, memory)
        if faded:
            stores.graph.pruned(db)
    return faded, concepts

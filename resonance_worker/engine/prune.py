"""Taking faded edges, and the concepts that they leave alone, out of the graph. Their counts stay."""

from resonance_worker.agent_stores import AgentStores
from resonance_worker.journal import edge_views, memories


def prune(stores: AgentStores, memory: int | None = None) -> tuple[int, int]:
    """How many edges and concepts go with the graph's next flush, from one memory or from all."""
    with stores.journal.write() as db:
        edges, concepts = edge_views.faded(db, memory)
        memories.mark_pruned(db, memory)
        if edges:
            stores.graph.pruned(db)
    return edges, concepts

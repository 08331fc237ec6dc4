"""Comparing the indexes with the journal, and the journal with itself."""

from resonance_worker.agent_stores import AgentStores
from resonance_worker.journal import edges, memories


def verify(stores: AgentStores) -> list[str]:
    """What is wrong, in sentences. Damage that the store knew of is reported, and mended on the way."""
    problems = [f"The store was {stores.degraded}."] if stores.degraded else []
    problems += _journal_problems(stores)
    if count := stores.graph.differences():
        problems.append(f"The graph differs from the journal in {count} edges. Run `resonance rebuild`.")
    if count := stores.vectors.differences():
        problems.append(f"Chroma lacks {count} of the journal's vectors. Run `resonance rebuild`.")
    return problems


def _journal_problems(stores: AgentStores) -> list[str]:
    if not stores.journal.is_sound():
        return ["The journal's file is damaged. Use `resonance restore`."]
    with stores.journal.read() as db:
        wrong = sum(edges.stored(db, one.id) != edges.replayed(db, one.id) for one in memories.page(db))
    return (
        [f"In {wrong} memories the edges are not the sum of the events. Run `resonance rebuild`."]
        if wrong
        else []
    )

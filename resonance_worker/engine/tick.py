"""What happens to an agent once in every interval."""

from typing import NamedTuple

from producer.contract.times import DAY
from resonance_worker.agent_stores import AgentStores
from resonance_worker.engine import notes
from resonance_worker.engine.prune import prune
from resonance_worker.engine.purge import purge
from resonance_worker.engine.retention import expire
from resonance_worker.journal import memories, meta
from resonance_worker.language.llm import Llm

_PURGE_SECONDS = 2.0


class TickReport(NamedTuple):
    advanced: int = 0
    edges: int = 0
    concepts: int = 0
    purged: bool = False


def tick(stores: AgentStores, *, slot: int, now: int, llm: Llm | None = None) -> TickReport:
    """A slot advances generations once, however often it is delivered. The rest is safe to repeat."""
    advanced = _advance(stores, slot, now)
    try:
        edges, concepts = prune(stores)
        tidy(stores, now=now, llm=llm)
    finally:  # Forgotten text must go even from an agent whose other upkeep keeps failing.
        purged = purge(stores, seconds=_PURGE_SECONDS)
    return TickReport(advanced, edges, concepts, purged)


def tidy(stores: AgentStores, *, now: int, llm: Llm | None = None) -> None:
    """The part of a tick that goes by the clock, not by generations."""
    notes.tick(stores, now, llm)
    if days := stores.parameters.retention_days:
        expire(stores, now - int(days * DAY))


def _advance(stores: AgentStores, slot: int, now: int) -> int:
    with stores.journal.write() as db:
        if slot <= meta.get(db, "slot", -1):
            return 0
        meta.put(db, "slot", slot)
        memories.drop_old_advances(db, now)
        return memories.advance_active(db) if stores.parameters.generations == "interval" else 0

"""Removing the bytes of what was forgotten from all of an agent's files."""

import math

from resonance_worker.stores import keywords, meta
from resonance_worker.stores.agent import AgentStores


def purge(stores: AgentStores, *, seconds: float = math.inf, force: bool = False) -> bool:
    """Whether there was anything to purge. A vector index not remade in `seconds` is finished by upkeep."""
    with stores.journal.read() as db:
        erasures, has_dead_vectors = meta.get(db, "purge"), meta.get(db, "vectors_dropped", 0) > 0
    if erasures is None and not force:
        return False
    with stores.journal.write() as db:
        keywords.purge(db)
    stores.graph.flush()
    stores.journal.compact()
    if has_dead_vectors:
        stores.vectors.replace()
        stores.vectors.flush(seconds)
    with stores.journal.write() as db:
        if meta.get(db, "purge") == erasures:
            meta.drop(db, "purge")
    return True

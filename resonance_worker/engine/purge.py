"""Removing the bytes of what was forgotten from all of an agent's files."""

import math

from resonance_worker.agent_stores import AgentStores
from resonance_worker.engine.backup import DRAFT
from resonance_worker.journal import keywords, meta


def purge(stores: AgentStores, *, seconds: float = math.inf) -> bool:
    """Whether there was anything to purge. A vector index not remade in `seconds` is finished by upkeep."""
    # One at a time: the count of erasures starts again after each, which would deceive a slower one.
    with stores.purging:
        with stores.journal.read() as db:
            erasures, has_dead_vectors = meta.get(db, "purge"), meta.get(db, "vectors_dropped", 0) > 0
        if erasures is not None:
            _rewrite(stores, vectors=has_dead_vectors)
            with stores.journal.write() as db:
                if meta.get(db, "purge") == erasures:
                    meta.drop(db, "purge")
    # A caller with no time limit also waits for the index that an earlier purge left unfinished.
    if stores.vectors.urgent and (erasures is not None or seconds == math.inf):
        stores.vectors.flush(seconds)
    return erasures is not None


def _rewrite(stores: AgentStores, *, vectors: bool) -> None:
    for killed_restore in stores.folder.glob(f"{DRAFT}*"):
        killed_restore.unlink(missing_ok=True)
    with stores.journal.write() as db:
        keywords.purge(db)
    stores.graph.flush()
    stores.journal.compact()
    if vectors:
        stores.vectors.replace()

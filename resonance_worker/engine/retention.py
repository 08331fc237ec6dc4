"""Removing old messages' text and vectors. Ids, counted pairs and derived notes stay."""

from resonance_worker.engine import notes
from resonance_worker.stores import messages, meta
from resonance_worker.stores.agent import AgentStores


def expire(stores: AgentStores, before: int, memory: int | None = None) -> int:
    """How many messages were emptied, in one memory or in all."""
    with stores.journal.read() as db:
        old = messages.older_than(db, before, memory)
    if not old:
        return 0
    emptied = 0
    with stores.journal.write() as db:
        for owner, rows in old.items():
            if expired := set(rows) - notes.kept_messages(db, owner):
                messages.blank(db, owner, expired)
                emptied += len(expired)
        # Chroma cannot really delete, so it is remade once the dead rows are a good part of it.
        is_cluttered = meta.get(db, "vectors_dropped", 0) > max(1000, messages.passage_count(db) // 4)
    if is_cluttered:
        stores.vectors.replace()
    return emptied

"""Removing old messages' text and vectors. Ids, counted pairs and derived notes stay."""

from collections.abc import Sequence
from itertools import groupby
from operator import itemgetter

from resonance_worker.agent_stores import AgentStores
from resonance_worker.engine import notes
from resonance_worker.journal import messages, meta

_BATCH = 2000


def expire(stores: AgentStores, before: int, memory: int | None = None) -> int:
    """How many messages were emptied, in one memory or in all."""
    with stores.journal.read() as db:
        old = messages.older_than(db, before, memory)
    if not old:
        return 0
    owned = [(owner, row) for owner, rows in old.items() for row in rows]
    emptied = sum(_empty(stores, owned[start : start + _BATCH]) for start in range(0, len(owned), _BATCH))
    with stores.journal.read() as db:
        # Chroma cannot really delete, so it is remade once the dead rows are a good part of it.
        is_cluttered = meta.get(db, "vectors_dropped", 0) > max(1000, messages.passage_count(db) // 4)
    if is_cluttered:
        stores.vectors.replace()
    return emptied


def _empty(stores: AgentStores, owned: Sequence[tuple[int, int]]) -> int:
    """A short transaction, so that other writes get their turn."""
    emptied = 0
    with stores.journal.write() as db:
        for owner, run in groupby(owned, key=itemgetter(0)):
            if expired := {row for _, row in run} - notes.kept_messages(db, owner):
                messages.blank(db, owner, expired)
                emptied += len(expired)
    return emptied

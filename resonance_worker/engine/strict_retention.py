"""Retention that spares only pinned notes: old events are erased as `forget` would erase them."""

from sqlite3 import Connection

from producer.contract import times
from resonance_worker.agent_stores import AgentStores
from resonance_worker.engine.forget import erase_events
from resonance_worker.journal import erasures, events, memories
from resonance_worker.journal.erasures import Erased
from resonance_worker.journal.tombstones import Tombstones
from resonance_worker.notes import recording, statements

_BATCH = 500


def erase_older(stores: AgentStores, before: int, only: int | None = None) -> int:
    """In one memory or in all. Returns how many messages went. Their bytes go with the next purge."""
    with stores.journal.read() as db:
        due = [one for one in memories.page(db) if only in (None, one.id) and _is_due(db, one.id, before)]
    record, erased = None, 0
    for memory in due:
        while True:
            # Short transactions, so that other writes get their turn.
            with stores.journal.write() as db:
                batch = _erase_batch(stores, db, memory, before)
                if not any(batch):
                    break
                user = None if only is None else memory.user
                record = erasures.add(db, "retention", user, batch, at=times.steady(), continuing=record)
            erased += batch.messages
    return erased


def _is_due(db: Connection, memory: int, before: int) -> bool:
    return bool(events.older_than(db, memory, before, 1)) or recording.has_older(db, memory, before)


def _erase_batch(stores: AgentStores, db: Connection, memory: memories.Memory, before: int) -> Erased:
    statements.adopt_pinned(db, memory.id, before)
    if rows := events.older_than(db, memory.id, before, _BATCH):
        erased, gone = erase_events(stores, db, memory, rows)
        Tombstones(db, memory.user).add_events(gone, times.stamp())
        return erased
    return Erased(notes=recording.erase_older(db, memory.id, before))

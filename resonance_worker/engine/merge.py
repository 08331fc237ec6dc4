"""Moving one user's memory into another's, with no model run."""

from sqlite3 import Connection

from producer.contract.exchange_ids import is_from_history
from producer.contract.results import Merged
from resonance_worker.agent_stores import AgentStores
from resonance_worker.engine.forget import erase_rows
from resonance_worker.engine.selection import by_memory
from resonance_worker.journal import contributions, edges, events, memories, merges, moving
from resonance_worker.journal.memories import Memory
from resonance_worker.journal.tombstones import Tombstones
from resonance_worker.notes import merging


def merge(stores: AgentStores, user: str, into: str, *, submitted: int) -> Merged:
    """One transaction. Events submitted for `user` up to `submitted` follow when they arrive."""
    stores.points.flush(stores.journal)
    with stores.journal.write() as db:
        source, target = memories.find(db, user), memories.ensure(db, into)
        merges.add(db, user, target.id, submitted)
        _drop_doubled_contributions(stores, db, user, target)
        moved = Merged(events=0, messages=0, notes=0, associations=0)
        if source:
            keys = events.keys_of(db, events.select(db, source.id))
            Tombstones(db, user).add("moved", keys.values(), submitted)
            moved = _move(stores, db, source, target)
            merges.follow(db, source.id, target.id, submitted)
        contributions.change_author(db, user, into)
    stores.notify()
    return moved


def _move(stores: AgentStores, db: Connection, source: Memory, target: Memory) -> Merged:
    moving.mark_as_merged(db, source.id)
    _settle_ids(stores, db, source, target)
    before, pairs = memories.ensure(db, source.user), len(edges.stored(db, source.id))
    notes = merging.prepare(db, source.id, target.id)
    moving.move(db, before, memories.ensure(db, target.user))
    merging.finish(db, notes)
    edges.recount(db, target.id, stores.graph.curve)
    for memory in (source, target):
        stores.graph.weakened(db, memory.id)
    return Merged(events=before.events, messages=before.messages, notes=len(notes), associations=pairs)


def _settle_ids(stores: AgentStores, db: Connection, source: Memory, target: Memory) -> None:
    """Where both have an id, the target keeps it. An exchange of a history that both hold is one event."""
    keys = events.keys_of(db, events.select(db, source.id))
    taken, doubled = events.known(db, target.id, keys.values()), []
    for row, key in keys.items():
        if key in taken and _is_one_exchange(db, row, target, key):
            doubled.append(row)
        elif key in taken:
            contributions.rename(db, source.id, key, contributions.free_key(db, key, source.id, target.id))
    if doubled:
        erase_rows(stores, db, source.id, doubled)


def _is_one_exchange(db: Connection, row: int, target: Memory, key: str) -> bool:
    held = events.held(db, target.id, [key])[key]
    ours, theirs = (events.with_text(db, after=one - 1, limit=1) for one in (row, held.row))
    if not (ours and theirs and (ours[0].row, theirs[0].row) == (row, held.row)):
        return False
    both = ours[0].event, theirs[0].event
    is_own = not any("author" in event for event in both)
    return is_own and is_from_history(both[0]) and both[0]["messages"] == both[1]["messages"]


def _drop_doubled_contributions(stores: AgentStores, db: Connection, user: str, target: Memory) -> None:
    """What either gave to the other, and what a third gave to both."""
    doubled = [one for one in contributions.of_author(db, user) if one.user == target.user]
    doubled += contributions.held_twice(db, user, target)
    for memory, given in by_memory(doubled):
        erase_rows(stores, db, memory, [one.row for one in given])

"""What happens to an agent once in every interval, down to the expiry of old messages."""

from collections.abc import Sequence
from itertools import groupby
from operator import itemgetter
from typing import TYPE_CHECKING, NamedTuple

from producer.contract.times import DAY
from resonance_worker.agent_stores import AgentStores
from resonance_worker.engine.forget import purge
from resonance_worker.engine.generations import prune
from resonance_worker.engine.strict_retention import erase_older
from resonance_worker.journal import marks, memories, messages, meta
from resonance_worker.notes.decay import decay
from resonance_worker.notes.summaries import summarise
from resonance_worker.rules.notes import KEEP_POINTS

if TYPE_CHECKING:
    from resonance_worker.language.llm import Llm

_PURGE_SECONDS = 2.0

_BATCH = 2000
_SLOTS_KEPT = 3


class TickReport(NamedTuple):
    advanced: int = 0
    edges: int = 0
    concepts: int = 0
    purged: bool = False


def tick(stores: AgentStores, *, slot: int, now: int, llm: "Llm | None" = None) -> TickReport:
    """A slot advances generations once, however often it is delivered. The rest is safe to repeat."""
    advanced = _advance(stores, slot, now)
    try:
        edges, concepts = prune(stores)
        tidy(stores, now=now, llm=llm)
        _clear_dead_vectors(stores)
    finally:  # Forgotten text must go even from an agent whose other upkeep keeps failing.
        purged = purge(stores, seconds=_PURGE_SECONDS)
    return TickReport(advanced, edges, concepts, purged)


def tidy(stores: AgentStores, *, now: int, llm: "Llm | None" = None) -> None:
    """The part of a tick that goes by the clock, not by generations. Call it outside any transaction."""
    stores.points.flush(stores.journal)
    decay(stores.journal, now)
    days, is_strict = stores.parameters.retention_days, stores.parameters.strict_retention
    # Summaries outlive ordinary retention, so they come before it. Strict retention takes them.
    if days and is_strict:
        expire(stores, now - int(days * DAY))
    summarise(stores.journal, now, llm)
    if days and not is_strict:
        expire(stores, now - int(days * DAY))


def _advance(stores: AgentStores, slot: int, now: int) -> int:
    with stores.journal.write() as db:
        # Not by their order: after a clock that ran ahead is corrected, new slots are below the last.
        recent = meta.get(db, "slots") or [meta.get(db, "slot")]
        if slot in recent:
            return 0
        meta.put(db, "slots", [*recent, slot][-_SLOTS_KEPT:])
        memories.drop_old_advances(db, now)
        return memories.advance_active(db) if stores.parameters.generations == "interval" else 0


def expire(stores: AgentStores, before: int, memory: int | None = None) -> int:
    """Empty old messages, in one memory or in all, and count them.

    Ids, pairs and derived notes stay, unless the agent's retention is strict.
    """
    if stores.parameters.strict_retention:
        return erase_older(stores, before, memory)
    with stores.journal.read() as db:
        old = messages.older_than(db, before, memory)
    if not old:
        return 0
    owned = [(owner, row) for owner, rows in old.items() for row in rows]
    emptied = sum(_empty(stores, owned[start : start + _BATCH]) for start in range(0, len(owned), _BATCH))
    _clear_dead_vectors(stores)
    return emptied


def _clear_dead_vectors(stores: AgentStores) -> None:
    with stores.journal.read() as db:
        # Chroma cannot really delete, so it is remade once the dead rows are a good part of it.
        is_cluttered = meta.get(db, "vectors_dropped", 0) > max(1000, messages.passage_count(db) // 4)
    if is_cluttered and not stores.vectors.urgent:
        stores.vectors.replace()


def _empty(stores: AgentStores, owned: Sequence[tuple[int, int]]) -> int:
    """A short transaction, so that other writes get their turn."""
    emptied = 0
    with stores.journal.write() as db:
        for owner, run in groupby(owned, key=itemgetter(0)):
            if expired := {row for _, row in run} - marks.messages_with_points(db, owner, KEEP_POINTS):
                messages.blank(db, owner, expired)
                emptied += len(expired)
    return emptied

"""Which later message of a user revises an earlier one. Links are found when asked for, and never stored."""

from collections.abc import Sequence
from sqlite3 import Connection
from weakref import WeakKeyDictionary

import numpy as np

from resonance_worker.agent_stores import AgentStores
from resonance_worker.journal import episodes_search, keywords, statements
from resonance_worker.journal.memories import Memory
from resonance_worker.journal.statements import RecentStatements, Statements
from resonance_worker.language import changes
from resonance_worker.recall.linker import MOST_ANCHORS, Linker, Revision, terms_of
from resonance_worker.recall.meaning import Meaning

_SEARCHED = 2
_NEIGHBOURS = 24
_RARE_TERMS = 3
_POSTINGS = 12

_recent: WeakKeyDictionary[AgentStores, tuple[object, RecentStatements]] = WeakKeyDictionary()


def revisions(
    stores: AgentStores,
    db: Connection,
    memory: Memory,
    anchors: Sequence[int],
    *,
    until: int | None,
    terms: Sequence[str] = (),
    meaning: Meaning | None = None,
    pool: Sequence[int] = (),
) -> list[Revision]:
    """Links from and to the first few `anchors`, and onward from their revisions, the surest first.

    The query's `terms` and `meaning` choose the part of a long anchor that is meant. `pool` holds messages
    that were found for the query, which a memory too large to scan needs as candidates.
    """
    anchors = list(dict.fromkeys(anchors))[:MOST_ANCHORS]
    if not anchors:
        return []
    if memory.messages <= statements.MOST_MESSAGES:
        said = _held(stores).of(db, memory)
    else:
        said = _neighbourhood(stores, db, memory, anchors, pool)
    return Linker(db, said, until=until, terms=terms, meaning=meaning).links(anchors)


def _held(stores: AgentStores) -> RecentStatements:
    embedder, held = _recent.get(stores, (None, None))
    if held is None or embedder != stores.embedder:
        held = RecentStatements()
        _recent[stores] = stores.embedder, held
    return held


def _neighbourhood(
    stores: AgentStores, db: Connection, memory: Memory, anchors: list[int], pool: Sequence[int]
) -> Statements:
    """The anchors, the pool, and what the indexes find for the first anchors."""
    first = statements.among(db, memory, anchors[:_SEARCHED])
    rows = np.unique(first.column("message"), return_index=True)[1].tolist()
    found = {*anchors, *pool[: 4 * _NEIGHBOURS]}
    for row, text in zip(rows, statements.texts(db, map(first.place, rows)), strict=True):
        if first.vectors[row].any():
            nearest = stores.vectors.nearest(db, memory, first.vectors[row], _NEIGHBOURS)
            found.update(message for _, message in episodes_search.owners(db, nearest))
        counts = keywords.counts(db, memory.id, terms_of(changes.sentences(text)))
        shared = sorted((term for term in counts if counts[term] > 1), key=counts.__getitem__)
        for term in shared[:_RARE_TERMS]:
            found.update(keywords.holding(db, memory.id, [term], _POSTINGS)[0].tolist())
    return statements.among(db, memory, found)

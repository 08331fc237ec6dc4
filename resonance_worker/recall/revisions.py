"""Which later message of a user revises an earlier one. Links are found when asked for, and never stored."""

from collections.abc import Sequence
from functools import reduce
from sqlite3 import Connection
from weakref import WeakKeyDictionary

import numpy as np

from resonance_worker.agent_stores import AgentStores
from resonance_worker.journal import episodes_search, keywords, statements
from resonance_worker.journal.memories import Memory
from resonance_worker.journal.statements import RecentStatements, Statements
from resonance_worker.language import changes
from resonance_worker.recall.lexical import term_counts
from resonance_worker.recall.linker import MOST_ANCHORS, Linker, Revision
from resonance_worker.recall.meaning import Meaning
from resonance_worker.recall.seeds import nearest_passages
from resonance_worker.recall.wording import terms_of

_SEARCHED = 2
_NEIGHBOURS = 24
_RARE_TERMS = 3
_POSTINGS = 12

_recent: WeakKeyDictionary[AgentStores, tuple[object, RecentStatements]] = WeakKeyDictionary()


def revisions(
    stores: AgentStores,
    db: Connection,
    searched: Sequence[Memory],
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
    if sum(memory.messages for memory in searched) <= statements.MOST_MESSAGES:
        said = reduce(Statements.joined, (_held(stores).of(db, memory) for memory in searched))
    else:
        said = _neighbourhood(stores, db, searched, anchors, pool)
    return Linker(db, said, until=until, terms=terms, meaning=meaning, own=searched[0].id).links(anchors)


def _held(stores: AgentStores) -> RecentStatements:
    embedder, held = _recent.get(stores, (None, None))
    if held is None or embedder != stores.embedder:
        held = RecentStatements()
        _recent[stores] = stores.embedder, held
    return held


def _neighbourhood(
    stores: AgentStores, db: Connection, searched: Sequence[Memory], anchors: list[int], pool: Sequence[int]
) -> Statements:
    """The anchors, the pool, and what the indexes find for the first anchors."""
    ids = [memory.id for memory in searched]
    first = statements.among(db, ids, anchors[:_SEARCHED])
    rows = np.unique(first.column("message"), return_index=True)[1].tolist()
    found = {*anchors, *pool[: 4 * _NEIGHBOURS]}
    for row, text in zip(rows, statements.texts(db, map(first.place, rows)), strict=True):
        if first.vectors[row].any():
            nearest = nearest_passages(db, stores.vectors, searched, first.vectors[row], _NEIGHBOURS)
            found.update(message for _, message in episodes_search.owners(db, nearest))
        counts = term_counts(db, searched, terms_of(changes.sentences(text)))
        shared = sorted((term for term in counts if counts[term] > 1), key=counts.__getitem__)
        for term in shared[:_RARE_TERMS]:
            found.update(keywords.holding(db, ids, [term], _POSTINGS)[0].tolist())
    return statements.among(db, ids, found)

"""From a query to a pool of messages with their features, and from those to the best few."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from sqlite3 import Connection

import numpy as np

from producer.contract.filters import names_values
from resonance_worker.agent_stores import AgentStores
from resonance_worker.journal import episodes_search
from resonance_worker.journal.episodes_search import Filters
from resonance_worker.journal.memories import Memory
from resonance_worker.recall import lexical
from resonance_worker.recall.features import Features, features
from resonance_worker.recall.lexical import Floats, Keywords
from resonance_worker.recall.linker import Revision
from resonance_worker.recall.meaning import Meaning
from resonance_worker.recall.pool import Pool, gather
from resonance_worker.recall.query import Query
from resonance_worker.recall.seeds import DEPTH, Seeder

_FILTERED_POSTINGS = 4 * lexical.POSTINGS


@dataclass(frozen=True, slots=True)
class Candidates:
    """All that was weighed for one query, in memories of so many `passages`.

    Rows that fail a filter are not `allowed`, but still lend context to their neighbours.
    """

    query: Query
    keywords: Keywords
    meaning: Meaning | None
    pool: Pool
    features: Features
    allowed: list[bool]
    passages: int
    filters: Filters

    @property
    def is_pointed_at(self) -> bool:
        """Whether the asker has said which messages are meant, whatever their words."""
        return bool(names_values(self.filters.metadata) or self.filters.session or "recap" in self.query.cues)

    def best(self, log_odds: Floats, limit: int, *, session: str | None = None) -> list[int]:
        """Rows of the pool. Ties go to the current session, and then to the latest."""
        current = np.array([session is not None and row.session == session for row in self.pool.rows])
        order = np.lexsort((self.pool.ids, self.pool.at, current, log_odds.round(6)))[::-1]
        return [row for row in order.tolist() if self.allowed[row]][:limit]


@dataclass(frozen=True, slots=True)
class Ranking:
    """What the searched memories have for a query. `rows` are those of the pool, best first."""

    candidates: Candidates
    log_odds: Floats
    rows: list[int]
    revisions: list[Revision]


def survey(
    stores: AgentStores,
    db: Connection,
    searched: Sequence[Memory],
    query: Query,
    *,
    meaning: Meaning | None,
    associated: Mapping[int, float],
    filters: Filters,
    wanted: int,
) -> Candidates | None:
    keywords = lexical.search(
        db, searched, query.terms, postings=_FILTERED_POSTINGS if filters else lexical.POSTINGS
    )
    seeder = Seeder(db, searched, stores.vectors, filters, max(DEPTH, wanted))
    seeds = seeder.seeds(query, meaning.vector if meaning else None, keywords.ranked, list(associated))
    pool = gather(db, searched, seeds)
    if pool is None:
        return None
    ids = pool.ids.tolist()
    passing = episodes_search.passing(db, ids, filters) if filters else set(ids)
    found = features(pool, query, keywords, meaning, associated)
    passages = sum(memory.passages for memory in searched)
    return Candidates(query, keywords, meaning, pool, found, [id in passing for id in ids], passages, filters)

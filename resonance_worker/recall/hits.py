"""The best of the candidates, with their text, their exchanges and the reasons for their scores."""

import math
from dataclasses import dataclass, replace
from sqlite3 import Connection
from typing import Any

from resonance_worker.journal import episodes
from resonance_worker.journal.episodes import MessageRow
from resonance_worker.recall.excerpts import excerpts
from resonance_worker.recall.model import fitted
from resonance_worker.recall.ranking import Candidates
from resonance_worker.recall.relevance import relevant

REACH = 2
"""An exchange is the messages of an event up to this far from the one that matched."""


@dataclass(frozen=True, slots=True)
class Hit:
    """Long messages are already cut to their best passage. `exchange` includes `message`."""

    message: MessageRow
    exchange: list[MessageRow]
    score: float
    explanation: dict[str, Any] | None = None


def hits(
    db: Connection,
    candidates: Candidates,
    limit: int,
    *,
    session: str | None,
    explain: bool,
    only_relevant: bool,
) -> list[Hit]:
    model = fitted()
    log_odds = model.log_odds(candidates.features)
    if only_relevant:
        candidates = replace(candidates, allowed=relevant(candidates, log_odds).tolist())
    rows = candidates.best(log_odds, limit, session=session)
    shown = _shown(db, candidates, [candidates.pool.rows[row].id for row in rows])
    found = []
    for row in rows:
        candidate = candidates.pool.rows[row]
        places = ((candidate.event, candidate.position + step) for step in range(-REACH, REACH + 1))
        exchange = [shown[place] for place in places if place in shown]
        reasons = (
            {"bias": model.bias, "features": model.contributions(candidates.features, row)}
            if explain
            else None
        )
        score = 1 / (1 + math.exp(-log_odds[row]))
        found.append(Hit(shown[candidate.event, candidate.position], exchange, score, reasons))
    return found


def _shown(db: Connection, candidates: Candidates, ids: list[int]) -> dict[tuple[int, int], MessageRow]:
    rows = [one for one in episodes.exchanges(db, ids, REACH) if candidates.role in (None, one.role)]
    texts = excerpts(db, rows, candidates.keywords, candidates.meaning)
    return {(one.event, one.position): one._replace(content=texts[one.id]) for one in rows}

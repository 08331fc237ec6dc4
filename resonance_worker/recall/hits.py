"""The best of the candidates, with their text, their exchanges and the reasons for their scores."""

import math
from dataclasses import dataclass
from sqlite3 import Connection
from typing import Any

from producer.contract.times import format_time
from resonance_worker.journal import episodes, events, unlinked
from resonance_worker.journal.episodes import MessageRow
from resonance_worker.recall.excerpts import excerpts
from resonance_worker.recall.linker import SURE, Revision
from resonance_worker.recall.model import fitted
from resonance_worker.recall.ranking import Candidates, Ranking

REACH = 2
"""An exchange is the messages of an event up to this far from the one that matched. A document has none."""


@dataclass(frozen=True, slots=True)
class Hit:
    """Long messages are already cut to their best passage. `exchange` includes `message`."""

    message: MessageRow
    exchange: list[MessageRow]
    score: float
    revises: list[str]
    revised_by: list[str]
    metadata: dict[str, Any]
    explanation: dict[str, Any] | None = None


def hits(db: Connection, ranking: Ranking, limit: int, *, explain: bool) -> list[Hit]:
    candidates, model = ranking.candidates, fitted().ranker
    links = [link[:2] for link in ranking.revisions if link.confidence >= SURE]
    rows = dict(list(_with_revisions(ranking, links).items())[:limit])
    shown = _shown(db, candidates, list(rows))
    by_id = {one.id: one for one in shown.values()}
    keys = (
        {one.id: one.key for one in episodes.exchanges(db, {id for link in links for id in link}, 0)}
        if links
        else {}
    )
    found, metadata = [], events.metadata_of(db, {by_id[id].event for id in rows})
    for id, row in rows.items():
        message = by_id[id]
        reach = REACH if message.title is None else 0
        places = ((message.event, message.position + step) for step in range(-reach, reach + 1))
        reasons: dict[str, Any] | None = None
        if explain:
            reasons = {"bias": model.bias, "features": model.contributions(candidates.features, row)}
            reasons["revisions"] = _chain(db, id, ranking.revisions)
        found.append(
            Hit(
                message,
                [shown[place] for place in places if place in shown],
                1 / (1 + math.exp(-ranking.log_odds[row])),
                [keys[earlier] for earlier, later in links if later == id],
                [keys[later] for earlier, later in links if earlier == id],
                metadata[message.event],
                reasons,
            )
        )
    return found


def _chain(db: Connection, id: int, revisions: list[Revision]) -> list[dict[str, Any]]:
    """The messages that sure links join to this one, oldest first. `revises` holds fingerprints."""
    links, joined = [link for link in revisions if link.confidence >= SURE], {id}
    for _ in links:
        joined.update(*(link[:2] for link in links if not joined.isdisjoint(link[:2])))
    if len(joined) == 1:
        return []
    spans = {end: slice(*span) for link in links for end, span in zip(link[:2], link[3:], strict=True)}
    names = unlinked.fingerprints(db, joined)
    return [
        {
            "id": one.key,
            "event_id": one.event_key,
            "memory": one.memory,
            "at": format_time(one.at),
            "text": one.content[spans[one.id]],
            "fingerprint": names[one.id],
            "revises": [names[link.earlier] for link in links if link.later == one.id],
        }
        for one in sorted(episodes.exchanges(db, joined, 0), key=lambda one: (one.at, one.id))
    ]


def _with_revisions(ranking: Ranking, links: list[tuple[int, int]]) -> dict[int, int]:
    """Message ids in order, each with the row that gives it its score. A revision follows what it revises."""
    ordered: dict[int, int] = {}
    for row in ranking.rows:
        waiting = [ranking.candidates.pool.rows[row].id]
        while waiting:
            if (id := waiting.pop(0)) not in ordered:
                ordered[id] = row
                waiting += [later for earlier, later in links if earlier == id]
    return ordered


def _shown(db: Connection, candidates: Candidates, ids: list[int]) -> dict[tuple[int, int], MessageRow]:
    rows = [one for one in episodes.exchanges(db, ids, REACH) if candidates.filters.role in (None, one.role)]
    texts = excerpts(db, rows, candidates.keywords, candidates.meaning)
    return {(one.event, one.position): one._replace(content=texts[one.id]) for one in rows}

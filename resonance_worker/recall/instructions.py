"""The standing instructions that apply to a query."""

from collections.abc import Sequence
from sqlite3 import Connection
from typing import Any

import numpy as np

from resonance_worker.language.terms import light_terms
from resonance_worker.language.terms import terms as terms_of
from resonance_worker.notes import history, rows
from resonance_worker.notes.search import Vector, similarities
from resonance_worker.rules.instructions import CONDITION, READ_CHARS
from resonance_worker.rules.notes import REPLACED_BY, WITHDRAWS, StoredNote

MOST_GENERAL = 100
MOST_CONDITIONAL = 12
SCANNED = 1000
"""The newest conditional instructions are compared with the query."""
APPLIES = 0.1
SHARED_WORDS_BONUS = 0.3
MAY_WITHDRAW = 0.2
"""The cosine from which a withdrawal that ended no instruction is quoted beside the nearest one."""

_CONDITION = f"json_extract(details, '$.{CONDITION}')"
_NEWEST = f"""SELECT id, substr({_CONDITION}, 1, {READ_CHARS}) FROM notes INDEXED BY notes_of_kind
              WHERE memory = :memory AND kind = 'instruction' AND (current OR :past)
                  AND ({_CONDITION} IS NOT NULL) = :conditional
              ORDER BY at DESC, submitted DESC, id DESC LIMIT :limit"""
_OF_KIND = (
    "FROM notes INDEXED BY notes_of_kind WHERE memory = :memory AND kind = 'instruction' AND NOT current"
)
_UNMATCHED = f"""SELECT id {_OF_KIND} AND json_extract(details, '$.{WITHDRAWS}') IS NOT NULL
                     AND (:until IS NULL OR at <= :until)
                     AND key NOT IN (SELECT coalesce(json_extract(details, '$.{REPLACED_BY}'), '') {_OF_KIND})
                 ORDER BY at DESC LIMIT {MOST_GENERAL}"""


def applying(
    db: Connection, memory_id: int, *, vector: Vector | None, terms: Sequence[str], until: int | None = None
) -> list[dict[str, Any]]:
    """The general instructions, newest first and with a score of 1, and then the conditional, best first."""
    values = {"memory": memory_id, "past": until is not None}
    limit = MOST_GENERAL if until is None else SCANNED
    general = [id for id, _ in db.execute(_NEWEST, {**values, "conditional": False, "limit": limit})]
    conditions = dict(db.execute(_NEWEST, {**values, "conditional": True, "limit": SCANNED}))
    if not general and not conditions:
        return []
    scores = _scores(db, conditions, vector, terms)
    best = sorted(scores, key=scores.__getitem__, reverse=True)
    if until is None:
        notes = rows.by_ids(db, general + best[:MOST_CONDITIONAL])
    else:
        notes = history.current_at(db, general + best, until)
    always = sorted((note for note in notes if note.id not in scores), key=lambda note: -note.at)
    chosen = always[:MOST_GENERAL] + [note for note in notes if note.id in scores][:MOST_CONDITIONAL]
    doubts = _doubts(db, memory_id, chosen, until)
    return [
        {**one.public(), "score": round(scores.get(note.id, 1.0), 4)}
        for note in chosen
        for one in (*doubts.get(note.id, ()), note)
    ]


def _doubts(
    db: Connection, memory_id: int, chosen: list[StoredNote], until: int | None
) -> dict[int, list[StoredNote]]:
    """By instruction, a withdrawal that may mean it. The reader of "the smileys can come back" will know."""
    ids = [id for (id,) in db.execute(_UNMATCHED, {"memory": memory_id, "until": until})]
    stored = rows.vectors(db, [*ids, *(note.id for note in chosen)]) if ids else {}
    doubts: dict[int, list[StoredNote]] = {}
    for withdrawal in rows.by_ids(db, [id for id in ids if id in stored]):
        earlier = [note.id for note in chosen if note.at < withdrawal.at]
        vector = np.frombuffer(stored[withdrawal.id], "<f2").astype(np.float32)
        cosines = similarities([stored.get(id) for id in earlier], vector)
        if max(cosines, default=0) >= MAY_WITHDRAW:
            doubts.setdefault(earlier[cosines.index(max(cosines))], [withdrawal])
    return doubts


def _scores(
    db: Connection, conditions: dict[int, str], vector: Vector | None, terms: Sequence[str]
) -> dict[int, float]:
    """For those that apply. Missing one is worse than a needless line, so the bar is low."""
    stored, asked = rows.vectors(db, conditions), set(terms)
    cosines = similarities([stored.get(id) for id in conditions], vector)
    scores = {
        id: min(1.0, cosine + SHARED_WORDS_BONUS * (not asked.isdisjoint(_telling_terms(condition))))
        for (id, condition), cosine in zip(conditions.items(), cosines, strict=True)
    }
    return {id: score for id, score in scores.items() if score >= APPLIES}


def _telling_terms(condition: str) -> set[str]:
    return set(terms_of(condition)) - light_terms()

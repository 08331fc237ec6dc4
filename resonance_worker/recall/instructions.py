"""The standing instructions that apply to a query."""

from collections.abc import Sequence
from sqlite3 import Connection
from typing import Any

from resonance_worker.language.terms import light_terms
from resonance_worker.language.terms import terms as terms_of
from resonance_worker.notes import history, rows
from resonance_worker.notes.search import Vector, similarities
from resonance_worker.rules.instructions import CONDITION, READ_CHARS

MOST_GENERAL = 100
MOST_CONDITIONAL = 12
SCANNED = 1000
"""The newest conditional instructions are compared with the query."""
APPLIES = 0.1
SHARED_WORDS_BONUS = 0.3

_CONDITION = f"json_extract(details, '$.{CONDITION}')"
_NEWEST = f"""SELECT id, substr({_CONDITION}, 1, {READ_CHARS}) FROM notes INDEXED BY notes_of_kind
              WHERE memory = :memory AND kind = 'instruction' AND (current OR :past)
                  AND ({_CONDITION} IS NOT NULL) = :conditional
              ORDER BY at DESC, submitted DESC, id DESC LIMIT :limit"""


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
    return [{**note.public(), "score": round(scores.get(note.id, 1.0), 4)} for note in chosen]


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

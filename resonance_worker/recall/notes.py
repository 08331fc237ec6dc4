"""Notes on the path of a recall: finding those that bear on a query, and crediting what was recalled."""

import json
from collections import Counter
from collections.abc import Sequence
from sqlite3 import Connection
from typing import Any

from resonance_worker.notes import rows as note_rows
from resonance_worker.notes.search import Vector, similarities
from resonance_worker.rules.notes import clears_the_bar, score

SCANNED = 1000
"""The most important notes are all compared with the query. The rest must share a word with it."""
QUERY_TERMS = 24
NOTES_PER_TERM = 40
SHARED_WORDS_BONUS = 0.25

_RECALLABLE = "current AND NOT completed AND origin != 'scheduler'"
_CANDIDATES = "SELECT n.id, n.importance, v.vector FROM notes n LEFT JOIN note_vectors v ON v.note = n.id"


def relevant(
    db: Connection, memory_id: int, *, vector: Vector | None, terms: Sequence[str], now: int, limit: int
) -> list[dict[str, Any]]:
    """The current notes that bear on a query, best first. Their age does not count against them."""
    order = "ORDER BY importance DESC, at DESC LIMIT ?"
    rows = db.execute(
        f"{_CANDIDATES} WHERE memory = ? AND {_RECALLABLE} {order}", (memory_id, SCANNED)
    ).fetchall()
    if not rows or limit <= 0:
        return []
    shares = _shares_of_terms(db, memory_id, terms)
    if unseen := shares.keys() - {row[0] for row in rows}:
        listed = "n.id IN (SELECT value FROM json_each(?))"
        rows += db.execute(f"{_CANDIDATES} WHERE {listed} AND {_RECALLABLE}", (json.dumps(list(unseen)),))
    scores = {}
    for (id, importance, _), similarity in zip(
        rows, similarities([row[2] for row in rows], vector), strict=True
    ):
        closeness = min(1.0, similarity + SHARED_WORDS_BONUS * shares.get(id, 0))
        if clears_the_bar(closeness, importance=importance):
            scores[id] = score(closeness, importance)
    best = sorted(scores, key=lambda id: (-scores[id], -id))[:limit]
    return [{**note.public(), "score": round(scores[note.id], 4)} for note in note_rows.by_ids(db, best)]


def _shares_of_terms(db: Connection, memory: int, terms: Sequence[str]) -> dict[int, float]:
    """For notes that have words of the query, the share of its words that they have."""
    wanted = list(dict.fromkeys(terms))[:QUERY_TERMS]
    query = "SELECT note FROM note_terms WHERE memory = ? AND term = ? ORDER BY note DESC LIMIT ?"
    hits = Counter(note for term in wanted for (note,) in db.execute(query, (memory, term, NOTES_PER_TERM)))
    return {note: count / len(wanted) for note, count in hits.items()}

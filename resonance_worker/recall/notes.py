"""Notes on the path of a recall: those that bear on a query."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from sqlite3 import Connection
from typing import Any

from resonance_worker.journal.memories import Memory
from resonance_worker.journal.rows import AMONG, array
from resonance_worker.language.terms import FUNCTION_WORDS, terms
from resonance_worker.notes import history
from resonance_worker.notes import rows as note_rows
from resonance_worker.notes.search import Vector, similarities
from resonance_worker.recall.question import telling_terms
from resonance_worker.rules.notes import StoredNote, clears_the_bar, score

SCANNED = 1000
"""The most important notes are all compared with the query. The rest must share a word with it."""
QUERY_TERMS = 24
NOTES_PER_TERM = 40
SHARED_WORDS_BONUS = 0.25
TAG_BONUS = 0.4
MOST_ABOUT_USER = 30

_RECALLABLE = "(current OR :past) AND NOT completed AND origin != 'scheduler'"
_CANDIDATES = "SELECT n.id, n.importance, v.vector FROM notes n LEFT JOIN note_vectors v ON v.note = n.id"
_LONG = 1000


def best_of(
    db: Connection,
    searched: Sequence[Memory],
    text: str,
    *,
    vector: Vector | None,
    until: int | None,
    limit: int,
) -> list[dict[str, Any]]:
    """Of the asker's memory, which is first, and the shared ones. Another's instructions are not theirs."""
    found: list[dict[str, Any]] = []
    for memory in searched:
        known = {note["content"] for note in found}
        theirs = held_by(memory, relevant(db, memory.id, text, vector=vector, until=until, limit=limit))
        is_own = memory is searched[0]
        found += [
            one for one in theirs if is_own or (one["kind"] != "instruction" and one["content"] not in known)
        ]
    return sorted(found, key=lambda note: -note["score"])[:limit]


def held_by(memory: Memory, notes: Iterable[Mapping[str, Any]]) -> list[dict[str, Any]]:
    return [{**note, "memory": memory.user} for note in notes]


def relevant(
    db: Connection, memory_id: int, text: str, *, vector: Vector | None, until: int | None, limit: int
) -> list[dict[str, Any]]:
    """The notes that bear on a query and are current, or were at `until`, best first. Age does not count."""
    values = {"memory": memory_id, "past": until is not None, "limit": SCANNED}
    order = "ORDER BY importance DESC, at DESC LIMIT :limit"
    rows = db.execute(f"{_CANDIDATES} WHERE memory = :memory AND {_RECALLABLE} {order}", values).fetchall()
    if not rows:
        return []
    bonuses = _bonuses(db, memory_id, text)
    if unseen := bonuses.keys() - {row[0] for row in rows}:
        listed = "n.id IN (SELECT value FROM json_each(:ids))"
        rows += db.execute(
            f"{_CANDIDATES} WHERE {listed} AND {_RECALLABLE}", {**values, "ids": array(unseen)}
        )
    scores = {}
    for (id, importance, _), similarity in zip(
        rows, similarities([row[2] for row in rows], vector), strict=True
    ):
        closeness = min(1.0, max(0.0, similarity) + bonuses.get(id, 0))
        if clears_the_bar(closeness, importance=importance):
            scores[id] = score(closeness, importance)
    best = _standing(db, sorted(scores, key=lambda id: (-scores[id], -id)), until, limit)
    return [{**note.public(), "score": round(scores[note.id], 4)} for note in best]


def about_user(db: Connection, memory_id: int, *, until: int | None) -> list[dict[str, Any]]:
    """The profile, and then whatever else matters most."""
    query = f"""SELECT id FROM notes WHERE memory = :memory AND {_RECALLABLE}
                AND kind NOT IN ('instruction', 'reminder', 'mood', 'summary')
                ORDER BY kind = 'profile' DESC, importance DESC, at DESC LIMIT :limit"""
    ids = [
        id for (id,) in db.execute(query, {"memory": memory_id, "past": until is not None, "limit": SCANNED})
    ]
    return [
        {**note.public(), "score": note.importance} for note in _standing(db, ids, until, MOST_ABOUT_USER)
    ]


def _standing(db: Connection, ids: list[int], until: int | None, limit: int) -> list[StoredNote]:
    return note_rows.by_ids(db, ids[:limit]) if until is None else history.current_at(db, ids, until)[:limit]


def _bonuses(db: Connection, memory: int, text: str) -> dict[int, float]:
    """What its words and tags add to a note's similarity. The vector of a long note covers only its start."""
    shares = _shares_of_terms(db, memory, telling_terms(text) or terms(text))
    query = f"SELECT id FROM notes WHERE id {AMONG} AND length(content) > {_LONG}"
    long = {id for (id,) in db.execute(query, (array(shares),))}
    bonuses: dict[int, float] = {
        id: SHARED_WORDS_BONUS * share * (1 + (id in long)) for id, share in shares.items()
    }
    words = re.findall(r"\w[\w-]*", text.casefold())[: 2 * QUERY_TERMS]
    tags = {
        *words,
        *(word.removesuffix("s") for word in words),
        *map("_".join, pairwise(words)),
    } - FUNCTION_WORDS
    query = f"""SELECT DISTINCT note FROM note_terms CROSS JOIN notes n ON n.id = note
                WHERE note_terms.memory = ? AND term {AMONG} AND origin = 'caller' LIMIT {SCANNED}"""
    for (id,) in db.execute(query, (memory, array(f"#{tag}" for tag in tags))):
        bonuses[id] = bonuses.get(id, 0) + TAG_BONUS
    return bonuses


def _shares_of_terms(db: Connection, memory: int, asked: Sequence[str]) -> dict[int, float]:
    """For notes that have words of the query, the share of its words that they have."""
    wanted = list(dict.fromkeys(asked))[:QUERY_TERMS]
    query = "SELECT note FROM note_terms WHERE memory = ? AND term = ? ORDER BY note DESC LIMIT ?"
    hits = Counter(note for term in wanted for (note,) in db.execute(query, (memory, term, NOTES_PER_TERM)))
    return {note: count / len(wanted) for note, count in hits.items()}

"""Listing a memory's notes by filter."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from sqlite3 import Connection
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from resonance_worker.rules.notes import tag_key

Vector = NDArray[np.float32]

Sorting = Literal["importance", "confidence", "newest", "due"]

CHUNK = 2000

_ORDERS = {
    "importance": "importance DESC, at DESC, submitted DESC, id DESC",
    "confidence": "confidence DESC, at DESC, submitted DESC, id DESC",
    "newest": "at DESC, submitted DESC, current DESC, id DESC",
    "due": "json_extract(details, '$.due') NULLS LAST, importance DESC, at, id",
}
_CONDITIONS = {
    "memory": "memory = :memory",
    "ids": "key IN (SELECT value FROM json_each(:ids))",
    "kinds": "kind IN (SELECT value FROM json_each(:kinds))",
    "category": "category = :category",
    "tags": """id IN (SELECT note FROM note_terms
                      WHERE memory = :memory AND term IN (SELECT value FROM json_each(:tags)))""",
    "min_importance": "importance >= :min_importance",
    "since": "at >= :since",
    "completed": "completed = :completed",
    "fades": "(fades_from IS NOT NULL) = :fades",
    "pinned": "pinned = :pinned",
    "current": "current = :current",
}


@dataclass(frozen=True)
class Filter:
    """A field that is None lets every note pass. A note needs only one of `tags`."""

    memory: int
    ids: Sequence[str] | None = None
    kinds: Sequence[str] | None = None
    category: str | None = None
    tags: Sequence[str] | None = None
    min_importance: float | None = None
    since: int | None = None
    completed: bool | None = None
    fades: bool | None = None
    pinned: bool | None = None
    current: bool | None = True


class ScannedNote(NamedTuple):
    id: int
    confidence: float
    importance: float
    similarity: float
    content: str
    tags: str


def count(db: Connection, wanted: Filter) -> int:
    condition, values = _where(wanted)
    return int(db.execute(f"SELECT count(*) FROM notes WHERE {condition}", values).fetchone()[0])


def sorted_ids(db: Connection, wanted: Filter, order: Sorting, *, limit: int, offset: int) -> list[int]:
    condition, values = _where(wanted)
    query = f"SELECT id FROM notes WHERE {condition} ORDER BY {_ORDERS[order]} LIMIT :limit OFFSET :offset"
    return [id for (id,) in db.execute(query, {**values, "limit": limit, "offset": offset})]


def scan(db: Connection, wanted: Filter, vector: Vector | None) -> Iterator[ScannedNote]:
    """Every note that passes, with its similarity to `vector`. Only a chunk is in memory at a time."""
    condition, values = _where(wanted)
    stored = "NULL" if vector is None else "(SELECT vector FROM note_vectors WHERE note = notes.id)"
    query = f"SELECT id, confidence, importance, {stored}, content, tags FROM notes WHERE {condition}"
    cursor = db.execute(query, values)
    while rows := cursor.fetchmany(CHUNK):
        for row, similarity in zip(rows, similarities([row[3] for row in rows], vector), strict=True):
            yield ScannedNote(row[0], row[1], row[2], similarity, row[4], row[5])


def term_counts(db: Connection, memory: int, terms: Sequence[str]) -> Counter[int]:
    """How many of the terms each note's content has."""
    query = "SELECT note FROM note_terms WHERE memory = ? AND term IN (SELECT value FROM json_each(?))"
    return Counter(note for (note,) in db.execute(query, (memory, json.dumps(list(terms)))))


def tagged(db: Connection, memory: int, spellings: Sequence[str], *, limit: int) -> set[int]:
    """The latest notes that can be recalled, up to `limit` for each spelling of a tag."""
    query = """SELECT n.id FROM note_terms t JOIN notes n ON n.id = t.note
               WHERE t.memory = ? AND t.term = ? AND n.current AND NOT n.completed AND n.origin != 'scheduler'
               ORDER BY t.note DESC LIMIT ?"""
    return {id for spelling in spellings for (id,) in db.execute(query, (memory, f"#{spelling}", limit))}


def _where(wanted: Filter) -> tuple[str, dict[str, object]]:
    values = {name: value for name, value in asdict(wanted).items() if value is not None}
    if wanted.tags is not None:
        values["tags"] = [f"#{tag_key(tag)}" for tag in wanted.tags]
    values |= {name: json.dumps(list(values[name])) for name in ("ids", "kinds", "tags") if name in values}
    return " AND ".join(_CONDITIONS[name] for name in values), values


def similarities(stored: Sequence[bytes | None], vector: Vector | None) -> list[float]:
    """The cosine of each stored vector with the query's, and 0 where either is missing."""
    if vector is None or not stored:
        return [0.0] * len(stored)
    blank = bytes(2 * len(vector))
    joined = b"".join(blob if blob and len(blob) == len(blank) else blank for blob in stored)
    matrix = np.frombuffer(joined, dtype="<f2").reshape(len(stored), -1).astype(np.float32)
    cosines: list[float] = np.clip(matrix @ vector, -1, 1).tolist()
    return cosines

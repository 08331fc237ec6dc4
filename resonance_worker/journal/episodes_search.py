"""Finding messages by what is not their text: filters, times and concepts."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from sqlite3 import Connection
from typing import Any

import numpy as np
import orjson
from numpy.typing import NDArray

from resonance_worker.journal.passages import unpack_vectors
from resonance_worker.journal.rows import array, gathered
from resonance_worker.rules.records import Period

_SCAN_BATCH = 2000
_LABELS_SCANNED = 10_000
# No wanted pair may be missing. json_each takes any key, which a JSON path would not.
# 1 equals 1.0 but not true, and nested values are compared leaf by leaf.
_HAS_METADATA = """NOT EXISTS (SELECT 1 FROM json_each(:metadata) wanted WHERE NOT EXISTS (
    SELECT 1 FROM json_each(e.metadata) held WHERE held.key = wanted.key AND (
        CASE WHEN wanted.type IN ('object', 'array') THEN held.type = wanted.type AND
            (SELECT count(*) FROM json_tree(held.value)) = (SELECT count(*) FROM json_tree(wanted.value))
            AND NOT EXISTS (SELECT fullkey, type, atom FROM json_tree(wanted.value)
                            EXCEPT SELECT fullkey, type, atom FROM json_tree(held.value))
        ELSE held.atom IS wanted.atom
            AND replace(held.type, 'real', 'integer') = replace(wanted.type, 'real', 'integer') END)))"""


@dataclass(frozen=True, slots=True)
class Filters:
    """`since` and `until` both include their instant."""

    since: int | None = None
    until: int | None = None
    role: str | None = None
    exclude_session: str | None = None
    metadata: Mapping[str, Any] = field(default_factory=dict)
    session: str | None = None

    def __bool__(self) -> bool:
        return self != Filters()


def _condition(filters: Filters) -> tuple[str, dict[str, Any]]:
    """Over `events e` and `messages m`."""
    clauses = {
        "since": ("e.at >= :since", filters.since),
        "until": ("e.at <= :until", filters.until),
        "role": ("m.role = :role", filters.role),
        "excluded": ("e.session IS NOT :excluded", filters.exclude_session),
        "session": ("e.session = :session", filters.session),
        "metadata": (
            f"e.metadata != '{{}}' AND {_HAS_METADATA}",
            orjson.dumps(filters.metadata).decode() if filters.metadata else None,
        ),
    }
    given = {name: clause for name, clause in clauses.items() if clause[1] is not None}
    condition = " AND ".join(text for text, _ in given.values()) or "1"
    return condition, {name: value for name, (_, value) in given.items()}


def passing(db: Connection, ids: Iterable[int], filters: Filters) -> set[int]:
    condition, arguments = _condition(filters)
    query = f"""SELECT json_group_array(m.id) FROM messages m CROSS JOIN events e ON e.id = m.event
                WHERE m.id IN (SELECT value FROM json_each(:ids)) AND {condition}"""
    return set(gathered(db, query, {"ids": array(ids), **arguments}))


def latest_passing(db: Connection, memory: int, filters: Filters, limit: int) -> list[int]:
    condition, arguments = _condition(filters)
    index = "events_in_time" if filters.session is None else "events_in_session"
    query = f"""SELECT json_group_array(id) FROM (
                    SELECT m.id FROM events e INDEXED BY {index}
                    CROSS JOIN messages m ON m.event = e.id
                    WHERE e.memory = :memory AND {condition} AND content != ''
                    ORDER BY e.at DESC LIMIT :limit)"""
    return gathered(db, query, {"memory": memory, "limit": limit, **arguments})


def latest_events(db: Connection, memory: int, filters: Filters, limit: int) -> list[tuple[str | None, int]]:
    """The session and time of each, the latest first."""
    condition, arguments = _condition(filters)
    query = f"""SELECT session, at FROM events e INDEXED BY events_in_time WHERE memory = :memory
                AND EXISTS (SELECT 1 FROM messages m WHERE m.event = e.id AND content != '' AND {condition})
                ORDER BY at DESC, submitted DESC LIMIT :limit"""
    return db.execute(query, {"memory": memory, "limit": limit, **arguments}).fetchall()


def session_named(db: Connection, memory: int, name: str) -> str | None:
    query = "SELECT session FROM events WHERE memory = ? AND session IN (?, ?, ?) LIMIT 1"
    row = db.execute(query, (memory, name, name.upper(), name.lower())).fetchone()
    return row[0] if row else None


def metadata_with(db: Connection, memory: int, value: str) -> dict[str, Any]:
    """The key and value, in whatever letter case, of the latest event that has this value."""
    query = """SELECT held.key, held.atom FROM (
                   SELECT metadata FROM events INDEXED BY events_in_time
                   WHERE memory = ?1 ORDER BY at DESC LIMIT ?3) e, json_each(e.metadata) held
               WHERE instr(lower(e.metadata), lower(?2)) AND lower(held.atom) = lower(?2) LIMIT 1"""
    return dict(db.execute(query, (memory, value, _LABELS_SCANNED)))


def said_during(db: Connection, memory: int, period: Period, limit: int) -> list[int]:
    """The first `limit` messages of the period."""
    query = """SELECT json_group_array(id) FROM (
                   SELECT m.id FROM events e INDEXED BY events_in_time CROSS JOIN messages m ON m.event = e.id
                   WHERE e.memory = ? AND e.at >= ? AND e.at < ? ORDER BY e.at, e.submitted LIMIT ?)"""
    return gathered(db, query, (memory, *period, limit))


def referring_to(db: Connection, memory: int, period: Period, *, scanned: int, limit: int) -> list[int]:
    """Messages whose text speaks of the period, among the events said nearest before and after its end."""
    events = "SELECT id FROM events WHERE memory = :memory AND at"
    query = f"""SELECT json_group_array(id) FROM (SELECT m.id FROM (
                    SELECT * FROM ({events} >= :until ORDER BY at LIMIT :scanned) UNION ALL
                    SELECT * FROM ({events} < :until ORDER BY at DESC LIMIT :scanned)) e
                CROSS JOIN messages m ON m.event = e.id WHERE periods != '[]' AND EXISTS (
                    SELECT 1 FROM json_each(periods) WHERE json_extract(value, '$[0]') < :until
                    AND json_extract(value, '$[1]') > :since
                    AND json_extract(value, '$[1]') - json_extract(value, '$[0]') <= 8 * (:until - :since))
                LIMIT :limit)"""
    arguments = {"memory": memory, "since": period[0], "until": period[1], "scanned": scanned, "limit": limit}
    return gathered(db, query, arguments)


def latest_mentions(db: Connection, concept_ids: Iterable[int], each: int) -> dict[int, list[int]]:
    query = """SELECT json_group_array(json_array(wanted.value, json((SELECT json_group_array(message) FROM (
                   SELECT message FROM mentions WHERE concept = wanted.value
                   ORDER BY message DESC LIMIT ?)))))
               FROM json_each(?) wanted"""
    return dict(gathered(db, query, (each, array(concept_ids))))


def owners(db: Connection, passages: list[int]) -> list[tuple[int, int]]:
    """Each passage with its message, in the order given."""
    query = """SELECT json_group_array(json_array(id, message)) FROM passages
               WHERE id IN (SELECT value FROM json_each(?))"""
    found = dict(gathered(db, query, (array(passages),)))
    return [(passage, found[passage]) for passage in passages if passage in found]


def nearest_among(db: Connection, messages: list[int], vector: NDArray[np.float32], k: int) -> list[int]:
    """Passage ids, best first, by an exact scan of these messages."""
    query = """SELECT group_concat(id, ' '), CAST(group_concat(vector, '') AS BLOB) FROM passages
               WHERE message IN (SELECT value FROM json_each(?))"""
    ids, scores = np.empty(0, np.int64), np.empty(0, np.float32)
    for start in range(0, len(messages), _SCAN_BATCH):
        listed, packed = db.execute(query, (array(messages[start : start + _SCAN_BATCH]),)).fetchone()
        if listed:
            batch = np.fromstring(listed, dtype=np.int64, sep=" ")
            ids = np.concatenate([ids, batch])
            scores = np.concatenate([scores, unpack_vectors(packed, len(batch)) @ vector])
    best: list[int] = ids[np.argsort(-scores, kind="stable")[:k]].tolist()
    return best

"""Finding messages by what is not their text: filters, times and concepts."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from sqlite3 import Connection
from typing import Any

import numpy as np
from numpy.typing import NDArray

from producer.contract.filters import Conditions
from resonance_worker.journal import metadata_filter
from resonance_worker.journal.metadata_filter import Arguments
from resonance_worker.journal.passages import unpack_vectors
from resonance_worker.journal.rows import array, gathered
from resonance_worker.rules.records import Period

_SCAN_BATCH = 2000
_LABELS_SCANNED = 10_000
_OTHER_ROLES = "role NOT IN ('user', 'assistant')"
"""The condition of the index `messages_of_other_roles`."""


@dataclass(frozen=True, slots=True)
class Filters:
    """`since` and `until` both include their instant."""

    since: int | None = None
    until: int | None = None
    role: str | None = None
    exclude_session: str | None = None
    metadata: Conditions = ()
    session: str | None = None

    def __bool__(self) -> bool:
        return self != Filters()


def _condition(filters: Filters, arguments: Arguments) -> str:
    """Over `events e` and `messages m`."""
    tests = _comparisons(
        {
            "e.at >=": filters.since,
            "e.at <=": filters.until,
            "m.role =": filters.role,
            "e.session IS NOT": filters.exclude_session,
            "e.session =": filters.session,
        },
        arguments,
    )
    if filters.metadata:
        tests.append(metadata_filter.holds(filters.metadata, arguments))
    return " AND ".join(tests) or "1"


def _comparisons(values: dict[str, object], arguments: Arguments) -> list[str]:
    return [f"{test} {arguments.add(value)}" for test, value in values.items() if value is not None]


def _lookups(filters: Filters, arguments: Arguments) -> Iterator[str]:
    """Indexed queries for event ids in `:memory`. Each finds every event that passes, and may find others."""
    yield from metadata_filter.lookups(filters.metadata, arguments)
    events = "SELECT id FROM events INDEXED BY {} WHERE memory = :memory AND {}".format
    if filters.session is not None:
        yield events("events_in_session", f"session = {arguments.add(filters.session)}")
    if period := _comparisons({"at >=": filters.since, "at <=": filters.until}, arguments):
        yield events("events_in_time", " AND ".join(period))
    if filters.role not in (None, "user", "assistant"):
        role = arguments.add(filters.role)
        yield f"SELECT event FROM messages WHERE memory = :memory AND role = {role} AND {_OTHER_ROLES}"
    if filters.exclude_session is not None:
        session = arguments.add(filters.exclude_session)
        others = ("session IS NULL", f"session < {session}", f"session > {session}")
        yield " UNION ALL ".join(events("events_in_session", test) for test in others)


def _narrowest(db: Connection, filters: Filters, arguments: Arguments, most: int) -> str | None:
    """The lookup that finds the fewest events, unless each finds more than `most`."""
    best = None
    for lookup in _lookups(filters, arguments):
        (count,) = db.execute(f"SELECT count(*) FROM ({lookup} LIMIT {most + 1:d})", arguments).fetchone()
        if count <= most:
            best, most = lookup, count
    return best


def passing(db: Connection, ids: Iterable[int], filters: Filters) -> set[int]:
    arguments = Arguments(ids=array(ids))
    query = f"""SELECT json_group_array(m.id) FROM messages m CROSS JOIN events e ON e.id = m.event
                WHERE m.id IN (SELECT value FROM json_each(:ids)) AND {_condition(filters, arguments)}"""
    return set(gathered(db, query, arguments))


def few_passing(
    db: Connection, memory: int, filters: Filters, *, events: int, limit: int
) -> list[int] | None:
    """The latest messages that pass, or None unless an index narrows them down to so many `events`."""
    arguments = Arguments(memory=memory, limit=limit)
    if not (lookup := _narrowest(db, filters, arguments, events)):
        return None
    return _latest(db, "", f"e.id IN ({lookup}) AND {_condition(filters, arguments)}", arguments)


def latest_passing(db: Connection, memory: int, filters: Filters, limit: int) -> list[int]:
    if (found := few_passing(db, memory, filters, events=limit, limit=limit)) is not None:
        return found
    arguments = Arguments(memory=memory, limit=limit)
    index = "events_in_time" if filters.session is None else "events_in_session"
    condition = f"e.memory = :memory AND {_condition(filters, arguments)}"
    return _latest(db, f"INDEXED BY {index}", condition, arguments)


def _latest(db: Connection, index: str, condition: str, arguments: Arguments) -> list[int]:
    query = f"""SELECT json_group_array(id) FROM (
                    SELECT m.id FROM events e {index} CROSS JOIN messages m ON m.event = e.id
                    WHERE {condition} AND content != '' ORDER BY e.at DESC LIMIT :limit)"""
    return gathered(db, query, arguments)


def latest_events(db: Connection, memory: int, filters: Filters, limit: int) -> list[tuple[str | None, int]]:
    """The session and time of each, the latest first."""
    arguments = Arguments(memory=memory, limit=limit)
    query = f"""SELECT session, at FROM events e INDEXED BY events_in_time WHERE memory = :memory
                AND EXISTS (SELECT 1 FROM messages m WHERE m.event = e.id AND content != ''
                            AND {_condition(filters, arguments)})
                ORDER BY at DESC, submitted DESC LIMIT :limit"""
    return db.execute(query, arguments).fetchall()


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

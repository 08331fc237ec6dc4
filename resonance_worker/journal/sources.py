"""Where a concept or an association came from."""

from collections.abc import Iterator
from contextlib import closing
from itertools import groupby, islice
from sqlite3 import Connection
from typing import Any

from producer.contract.times import format_time
from resonance_worker.journal import concepts
from resonance_worker.journal.rows import array

_EXCERPT = 2000


def events_of_pair(db: Connection, a: int, b: int, limit: int) -> list[str]:
    """The ids of the latest events that counted this pair."""
    return [key for _, key in islice(_counting(db, a, b), limit)]


def messages_about(db: Connection, concept: int, other: int | None, limit: int) -> list[dict[str, Any]]:
    """The latest messages that mention `concept`, or the ones behind its association with `other`."""
    rows = [] if other is None else [row for row, _ in islice(_counting(db, concept, other), limit)]
    within = "" if other is None else "AND event IN (SELECT value FROM json_each(:events))"
    found = db.execute(
        f"""SELECT messages.key, events.key, role, name, substr(content, 1, {_EXCERPT}), at, session
            FROM messages JOIN events ON events.id = event
            WHERE messages.id IN (SELECT message FROM mentions WHERE concept IN (:concept, :other))
            AND content != '' {within} ORDER BY at DESC, submitted DESC, position LIMIT :limit""",
        {"concept": concept, "other": other, "events": array(rows), "limit": limit},
    )
    fields = ("id", "event_id", "role", "name", "text", "at", "session")
    return [dict(zip(fields, row, strict=True)) | {"at": format_time(row[5])} for row in found]


def _counting(db: Connection, a: int, b: int) -> Iterator[tuple[int, str]]:
    """Newest first, stepping through the rarer concept's mentions only as far as the caller reads."""
    counted = "SELECT count(*) FROM (SELECT 1 FROM mentions WHERE concept = ? LIMIT 2000)"
    rare, common = sorted((a, b), key=lambda concept: db.execute(counted, (concept,)).fetchone())
    query = """SELECT events.id, events.key, pairs FROM mentions
               CROSS JOIN messages ON messages.id = mentions.message CROSS JOIN events ON events.id = event
               WHERE concept = ? AND EXISTS (
                   SELECT 1 FROM messages beside CROSS JOIN mentions other
                   ON other.concept = ? AND other.message = beside.id WHERE beside.event = messages.event)
               ORDER BY mentions.message DESC"""
    pair = min(a, b), max(a, b)
    with closing(db.execute(query, (rare, common))) as rows:
        for (row, key, pairs), _ in groupby(rows):
            if pair in concepts.unpack_pairs(pairs):
                yield row, key

"""Which days await a summary, and the messages of a day."""

import json
import struct
from collections.abc import Iterable
from sqlite3 import Connection
from typing import NamedTuple

from producer.contract.times import DAY
from resonance_worker.journal import meta

_SEEN = "notes_last_event"


class DayMessage(NamedTuple):
    row: int
    role: str
    content: str


def behind(db: Connection) -> bool:
    """Whether events have landed since their days were last listed."""
    return bool(db.execute("SELECT 1 FROM events WHERE id > ? LIMIT 1", (_last_seen(db),)).fetchone())


def catch_up(db: Connection) -> None:
    """List the days of new events. Doing so here, once a tick, keeps it off the path of each event."""
    seen = _last_seen(db)
    db.execute(
        """INSERT OR IGNORE INTO unsummarised
           SELECT DISTINCT at / ?1 - (at % ?1 < 0), memory FROM events WHERE id > ?2""",
        (DAY, seen),
    )
    meta.put(db, _SEEN, db.execute("SELECT coalesce(max(id), ?) FROM events", (seen,)).fetchone()[0])


def _last_seen(db: Connection) -> int:
    return int(meta.get(db, _SEEN, 0))


def erased_since(db: Connection, moment: int) -> bool:
    return db.execute("SELECT 1 FROM tombstones WHERE until >= ? LIMIT 1", (moment,)).fetchone() is not None


def reopen(db: Connection, memory: int, days: Iterable[int]) -> None:
    db.executemany("INSERT OR IGNORE INTO unsummarised VALUES (?, ?)", [(day, memory) for day in days])


def close(db: Connection, memory: int, day: int) -> None:
    db.execute("DELETE FROM unsummarised WHERE day = ? AND memory = ?", (day, memory))


def waiting(db: Connection, *, before: int, limit: int) -> list[tuple[int, int]]:
    """Memories and days, latest first."""
    query = "SELECT memory, day FROM unsummarised WHERE day < ? ORDER BY day DESC LIMIT ?"
    return [(memory, day) for memory, day in db.execute(query, (before, limit))]


def messages(db: Connection, memory: int, day: int, *, limit: int, length: int) -> list[DayMessage]:
    """The beginnings of up to `limit` of the day's messages, in order. The user's own are chosen first."""
    rows = db.execute(
        """SELECT m.id, m.role, substr(m.content, 1, ?), e.at, e.submitted, m.position
           FROM events e JOIN messages m ON m.event = e.id
           WHERE e.memory = ? AND e.at >= ? AND e.at < ?
               AND m.content != '' AND m.role IN ('user', 'assistant')
           ORDER BY m.role != 'user', e.at DESC, e.submitted DESC, m.position LIMIT ?""",
        (length, memory, day * DAY, (day + 1) * DAY, limit),
    )
    return [DayMessage(*row[:3]) for row in sorted(rows, key=lambda row: tuple(row[3:]))]


def first_vector(db: Connection, message: int) -> bytes:
    row = db.execute("SELECT vector FROM passages WHERE message = ? ORDER BY start", (message,)).fetchone()
    return bytes(row[0]) if row else b""


def concepts(db: Connection, message: int) -> list[str]:
    (packed,) = db.execute("SELECT concepts FROM messages WHERE id = ?", (message,)).fetchone()
    ids = json.dumps(struct.unpack(f"<{len(packed) // 4}I", packed))
    query = "SELECT c.name FROM json_each(?) j JOIN concepts c ON c.id = j.value ORDER BY j.key"
    return [name for (name,) in db.execute(query, (ids,))]

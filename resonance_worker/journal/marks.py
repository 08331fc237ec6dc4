"""What messages gather after they are stored: points, tags, and a caller's last word on their notes."""

import json
from collections.abc import Callable, Collection, Mapping, Sequence
from sqlite3 import Connection
from typing import NamedTuple

from producer.contract.times import DAY
from resonance_worker.journal import unlinked


class MessageName(NamedTuple):
    event: str
    message: str
    session: str | None
    day: int
    row: int


class Mark(NamedTuple):
    event: str
    message: str
    points: int
    settled: bool
    tags: list[str]
    inherited: list[str]
    withheld: bool = False
    unlinked: Sequence[str] = ()


def names(db: Connection, rows: Collection[int]) -> list[MessageName]:
    found = db.execute(
        """SELECT e.key, m.key, e.session, e.at + e.utc_offset, m.id
           FROM messages m JOIN events e ON e.id = m.event WHERE m.id IN (SELECT value FROM json_each(?))""",
        (json.dumps(list(rows)),),
    )
    return [
        MessageName(event, message, session, at // DAY, row) for event, message, session, at, row in found
    ]


def settled_in(db: Connection, memory: int, event: str) -> set[str]:
    query = "SELECT message FROM marks WHERE memory = ? AND event = ? AND settled"
    return {message for (message,) in db.execute(query, (memory, event))}


def withhold(db: Connection, note: int) -> set[int]:
    """Keep summaries from quoting the messages that said a note. Returns those messages' days."""
    db.execute(
        """INSERT INTO marks (memory, event, message, withheld)
           SELECT memory, event, key, 1 FROM statements WHERE note = ? AND event != ''
           ON CONFLICT DO UPDATE SET withheld = 1""",
        (note,),
    )
    local_times = """SELECT s.at + coalesce(utc_offset, 0) FROM statements s
                     LEFT JOIN events e ON e.memory = s.memory AND e.key = s.event
                     WHERE s.event != '' AND note = ?"""
    return {at // DAY for (at,) in db.execute(local_times, (note,))}


def award_messages(db: Connection, points: Mapping[int, int]) -> None:
    """A message that was erased since it was recalled has no row, and so gets no mark."""
    db.executemany(
        """INSERT INTO marks (memory, event, message, points)
           SELECT m.memory, e.key, m.key, ?2 FROM messages m JOIN events e ON e.id = m.event WHERE m.id = ?1
           ON CONFLICT DO UPDATE SET points = points + excluded.points""",
        points.items(),
    )


def award_notes(db: Connection, points: Mapping[tuple[int, str], int]) -> None:
    rows = [(earned, memory, key) for (memory, key), earned in points.items()]
    db.executemany("UPDATE notes SET points = points + ? WHERE memory = ? AND key = ?", rows)


def messages_with_points(db: Connection, memory: int, at_least: int) -> set[int]:
    found = db.execute(
        """SELECT m.id FROM marks k
           JOIN events e ON e.memory = k.memory AND e.key = k.event
           JOIN messages m ON m.event = e.id AND m.key = k.message
           WHERE k.memory = ? AND k.points >= ?""",
        (memory, at_least),
    )
    return {row for (row,) in found}


def merge(db: Connection, memory: int, mark: Mark) -> None:
    """Add a mark to what the message has. Merging it again changes nothing."""
    db.execute(
        """INSERT INTO marks (memory, event, message, points, settled, withheld) VALUES (?, ?, ?, ?, ?, ?)
           ON CONFLICT DO UPDATE SET points = max(points, excluded.points),
               settled = max(settled, excluded.settled), withheld = max(withheld, excluded.withheld)
           WHERE excluded.points > points OR excluded.settled > settled OR excluded.withheld > withheld""",
        (memory, mark.event, mark.message, mark.points, mark.settled, mark.withheld),
    )
    unlinked.add(db, memory, mark.event, mark.message, mark.unlinked)
    tags = {**dict.fromkeys(mark.inherited, True), **dict.fromkeys(mark.tags, False)}
    db.executemany(
        """INSERT INTO message_tags VALUES (?, ?, ?, ?, ?)
           ON CONFLICT DO UPDATE SET inherited = 0 WHERE inherited AND NOT excluded.inherited""",
        [(memory, mark.event, mark.message, tag, inherited) for tag, inherited in tags.items()],
    )


def tags_of(db: Connection, memory: int, event: str, message: str, *, inherited: bool) -> list[str]:
    query = "SELECT tag FROM message_tags WHERE memory = ? AND event = ? AND message = ? AND inherited = ?"
    return [tag for (tag,) in db.execute(query, (memory, event, message, inherited))]


def page(db: Connection, memory: int, *, after: tuple[str, str], limit: int) -> list[Mark]:
    rows = db.execute(
        """SELECT event, message, points, settled, withheld, unlinked FROM marks
           WHERE memory = ? AND (event, message) > (?, ?) ORDER BY event, message LIMIT ?""",
        (memory, *after, limit),
    ).fetchall()
    return [
        Mark(
            event,
            message,
            points,
            bool(settled),
            tags_of(db, memory, event, message, inherited=False),
            tags_of(db, memory, event, message, inherited=True),
            bool(withheld),
            json.loads(earlier or "[]"),
        )
        for event, message, points, settled, withheld, earlier in rows
    ]


def erase(
    db: Connection,
    memory: int,
    *,
    messages: Collection[MessageName],
    event_id: str | None,
    mentions: Callable[[str], bool] | None,
) -> None:
    """Erase the marks of these messages and of this event, and the tags that mention what is forgotten."""
    rows = [(memory, name.event, name.message) for name in messages]
    for table in ("marks", "message_tags"):
        db.executemany(f"DELETE FROM {table} WHERE memory = ? AND event = ? AND message = ?", rows)
        db.execute(f"DELETE FROM {table} WHERE memory = ? AND event = ?", (memory, event_id))
    unlinked.erase(db, memory, (name.row for name in messages))
    # Any inherited tag in their sessions may have come from one of them.
    db.executemany(
        """DELETE FROM message_tags WHERE memory = ?1 AND inherited
           AND event IN (SELECT key FROM events WHERE memory = ?1 AND session IS ?2)""",
        {(memory, name.session) for name in messages},
    )
    if mentions is not None:
        tags = db.execute("SELECT DISTINCT tag FROM message_tags WHERE memory = ?", (memory,)).fetchall()
        named = [(memory, tag) for (tag,) in tags if mentions(tag.replace("_", " "))]
        db.executemany("DELETE FROM message_tags WHERE memory = ? AND tag = ?", named)

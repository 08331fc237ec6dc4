"""Messages by tag, and the last turns of a session. A message's concepts count as its tags."""

import json
from collections.abc import Collection, Sequence
from sqlite3 import Connection
from typing import NamedTuple

PER_TAG = 1000
"""Only a tag's latest messages are considered, so that a common one costs no more than this."""

_SAID = "m.content != '' AND m.role IN ('user', 'assistant')"
_SELECT = """SELECT m.id, m.key, e.key, m.role, substr(m.content, 1, :length), e.at, e.session
             FROM events e JOIN messages m ON m.event = e.id"""


class TaggedMessage(NamedTuple):
    row: int
    id: str
    event_id: str
    role: str
    text: str
    at: int
    session: str | None


class MessagePoints(NamedTuple):
    row: int
    event_id: str
    points: int
    at: int


def last_turns(db: Connection, memory: int, session: str, *, limit: int, length: int) -> list[TaggedMessage]:
    rows = db.execute(
        f"""{_SELECT} WHERE e.memory = :memory AND e.session = :session AND {_SAID}
            ORDER BY e.at DESC, e.submitted DESC, m.position DESC LIMIT :limit""",
        {"memory": memory, "session": session, "limit": limit, "length": length},
    )
    return [TaggedMessage(*row) for row in rows][::-1]


def by_rows(db: Connection, rows: Collection[int], *, length: int) -> dict[int, TaggedMessage]:
    query = f"{_SELECT} WHERE m.id IN (SELECT value FROM json_each(:rows))"
    return {
        row[0]: TaggedMessage(*row)
        for row in db.execute(query, {"rows": json.dumps(list(rows)), "length": length})
    }


def exists(db: Connection, memory: int, event: str, message: str) -> bool:
    query = """SELECT 1 FROM events e JOIN messages m ON m.event = e.id
               WHERE e.memory = ? AND e.key = ? AND m.key = ?"""
    return db.execute(query, (memory, event, message)).fetchone() is not None


def messages_tagged(db: Connection, memory: int, spellings: Sequence[str]) -> set[int]:
    mentioning = """SELECT message FROM mentions
                    WHERE concept = (SELECT id FROM concepts WHERE memory = ?1 AND name = ?2)
                    ORDER BY message DESC LIMIT ?3"""
    tagged = """SELECT m.id FROM message_tags t JOIN events e ON e.memory = t.memory AND e.key = t.event
                JOIN messages m ON m.event = e.id AND m.key = t.message
                WHERE t.memory = ?1 AND t.tag = ?2 ORDER BY m.id DESC LIMIT ?3"""
    return {
        row
        for query in (mentioning, tagged)
        for spelling in spellings
        for (row,) in db.execute(query, (memory, spelling, PER_TAG))
    }


def points_of(db: Connection, rows: Collection[int]) -> list[MessagePoints]:
    """The points and times of those messages that still have their text."""
    found = db.execute(
        f"""SELECT m.id, e.key, coalesce(k.points, 0), e.at FROM messages m JOIN events e ON e.id = m.event
            LEFT JOIN marks k ON k.memory = m.memory AND k.event = e.key AND k.message = m.key
            WHERE m.id IN (SELECT value FROM json_each(?)) AND {_SAID}""",
        (json.dumps(list(rows)),),
    )
    return [MessagePoints(*row) for row in found]

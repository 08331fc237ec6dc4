"""A memory's messages as a person reads them: by session, in order, a page at a time."""

from collections.abc import Sequence
from sqlite3 import Connection
from typing import Any

from typing_extensions import TypedDict

from producer.contract.times import DAY, format_time
from resonance_worker.journal.rows import array, gathered

EXCERPT = 2000
_OPENING = 200
_ORDER = "e.at, e.submitted, e.id, m.position"
_SAID = "events e CROSS JOIN messages m ON m.event = e.id"


class ShownMessage(TypedDict):
    """`text` is null once retention has removed it. `author` is who gave it to this shared memory."""

    id: str
    event_id: str
    role: str
    name: str | None
    text: str | None
    at: str
    session: str | None
    author: str | None
    title: str | None


class Session(TypedDict):
    """`event_id` and `opening` are of its first event. Events with no session are grouped by their day."""

    session: str | None
    event_id: str
    opening: str | None
    events: int
    started: str
    ended: str


class Document(TypedDict):
    id: str
    title: str | None
    opening: str | None
    sections: int
    at: str


def shown(db: Connection, rows: Sequence[int], *, characters: int = EXCERPT) -> list[ShownMessage]:
    """In the order asked for."""
    query = """SELECT m.key AS id, e.key AS event_id, role, name, substr(content, 1, ?) AS text, at, session,
                   author, title
               FROM json_each(?) wanted CROSS JOIN messages m ON m.id = wanted.value
               CROSS JOIN events e ON e.id = m.event ORDER BY wanted.key"""
    return _records(db, query, (characters, array(rows)), times=["at"])


def find(db: Connection, memory: int, event: str, message: str | None = None) -> int | None:
    """The row of a message, or else of its event's first."""
    query = f"""SELECT min(m.id) FROM {_SAID}
                WHERE e.memory = ?1 AND e.key = ?2 AND (?3 IS NULL OR m.key = ?3)"""
    row: int | None = db.execute(query, (memory, event, message)).fetchone()[0]
    return row


def first_of_day(db: Connection, memory: int, day: int) -> int | None:
    """`day` is counted from the epoch, in each event's own zone."""
    query = f"""SELECT (SELECT m.id FROM {_SAID} WHERE e.memory = :memory AND title IS NULL
                    AND at > :start - :day AND at < :start + 2 * :day
                    AND at + utc_offset >= :start AND at + utc_offset < :start + :day ORDER BY {_ORDER})"""
    row: int | None = db.execute(query, {"memory": memory, "start": day * DAY, "day": DAY}).fetchone()[0]
    return row


def around(db: Connection, row: int) -> list[int]:
    """The rows of all of a message's conversation, in order. A document stands alone."""
    query = f"""SELECT json_group_array(id) FROM (
                    SELECT m.id FROM messages seed CROSS JOIN events here ON here.id = seed.event
                    CROSS JOIN {_SAID}
                    WHERE seed.id = ? AND e.memory = here.memory AND e.session IS here.session
                    AND (e.id = here.id OR coalesce(e.title, here.title) IS NULL) ORDER BY {_ORDER})"""
    return gathered(db, query, (row,))


def sessions(db: Connection, memory: int, *, limit: int, offset: int) -> tuple[list[Session], int]:
    """A page, with the most recently active first, and the count of all pages."""
    grouped = f"""SELECT session, count(*) AS events, min(at) AS started, max(at) AS ended, max(id) AS last
                  FROM events WHERE memory = :memory AND title IS NULL
                  GROUP BY session, CASE WHEN session IS NULL THEN (at + utc_offset) / {DAY} END"""
    first = """SELECT id FROM events WHERE memory = :memory AND session IS page.session AND at = page.started
               AND title IS NULL ORDER BY submitted, id LIMIT 1"""
    opening = f"""SELECT substr(content, 1, {_OPENING}) FROM messages WHERE event = e.id
                  ORDER BY role != 'user', position"""
    query = f"""SELECT page.session, e.key AS event_id, ({opening}) AS opening, events, started, ended
                FROM ({grouped} ORDER BY ended DESC, last DESC LIMIT :limit OFFSET :offset) page
                CROSS JOIN events e ON e.id = ({first}) ORDER BY ended DESC, last DESC"""
    values = {"memory": memory, "limit": limit, "offset": offset}
    total = db.execute(f"SELECT count(*) FROM ({grouped})", values).fetchone()[0]
    return _records(db, query, values, times=["started", "ended"]), total


def documents(db: Connection, memory: int, *, limit: int, offset: int) -> tuple[list[Document], int]:
    """A page, newest first, and the count of all pages."""
    held = "FROM events WHERE memory = :memory AND title IS NOT NULL"
    own = "FROM messages WHERE event = events.id"
    query = f"""SELECT key AS id, title, (SELECT count(*) {own}) AS sections, at,
                    (SELECT substr(content, 1, {_OPENING}) {own} ORDER BY position) AS opening
                {held} ORDER BY at DESC, events.id DESC LIMIT :limit OFFSET :offset"""
    values = {"memory": memory, "limit": limit, "offset": offset}
    total = db.execute(f"SELECT count(*) {held}", values).fetchone()[0]
    return _records(db, query, values, times=["at"]), total


def shared_by(db: Connection, user: str) -> list[str]:
    """The shared memories that hold events of this user's."""
    query = """SELECT user FROM memories WHERE id IN (
                   SELECT memory FROM events WHERE author = ? AND sent_as IS NOT NULL) ORDER BY user"""
    return [name for (name,) in db.execute(query, (user,))]


def _records(db: Connection, query: str, arguments: Any, *, times: Sequence[str]) -> list[Any]:
    cursor = db.execute(query, arguments)
    names = [column[0] for column in cursor.description]
    records = (dict(zip(names, row, strict=True)) for row in cursor)
    return [record | {name: format_time(record[name]) for name in times} for record in records]

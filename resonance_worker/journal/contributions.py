"""Events that came from another memory: those that users gave to shared memories, and merged ones."""

from collections.abc import Container, Iterable, Sequence
from itertools import count
from sqlite3 import Connection
from typing import NamedTuple

from producer.contract.limits import MAX_ID_CHARS
from resonance_worker.journal.memories import Memory
from resonance_worker.journal.rows import AMONG, array, gathered

_BY_EVENT_ID = {"marks": "message", "message_tags": "message", "statements": "key"}
"""The tables that name a message by the caller's ids, with the column that holds the message's own."""


class Contribution(NamedTuple):
    """An author's event as a shared memory holds it."""

    row: int
    memory: int
    user: str
    key: str
    sent_as: str


def of_author(db: Connection, author: str, keys: Iterable[str] | None = None) -> list[Contribution]:
    """What a user has given to any shared memory, of these events of theirs or of all."""
    query = """SELECT e.id, memory, user, key, sent_as FROM events e INDEXED BY events_by_author
               CROSS JOIN memories ON memories.id = memory WHERE author = ? AND sent_as IS NOT NULL"""
    if keys is None:
        return list(map(Contribution._make, db.execute(query, (author,))))
    return list(map(Contribution._make, db.execute(f"{query} AND sent_as {AMONG}", (author, array(keys)))))


def held_twice(db: Connection, user: str, other: Memory) -> list[Contribution]:
    """The contributions in a user's memory that the other memory made, or holds too."""
    query = """SELECT e.id, memory, user, key, sent_as
               FROM memories CROSS JOIN events e ON memory = memories.id
               WHERE user = :user AND (author = :other OR author IS NOT NULL AND EXISTS (
                   SELECT 1 FROM events twin INDEXED BY events_by_author
                   WHERE twin.author = e.author AND twin.sent_as = e.sent_as AND twin.memory = :memory))"""
    rows = db.execute(query, {"user": user, "other": other.user, "memory": other.id})
    return list(map(Contribution._make, rows))


def repeated(db: Connection, searched: Sequence[Memory], messages: Iterable[int]) -> set[int]:
    """Those whose event another of these memories holds too. The author's stands, or else the oldest's."""
    if len(searched) < 2:
        return set()
    query = """WITH searched (memory) AS (SELECT value FROM json_each(?))
        SELECT json_group_array(m.id) FROM json_each(?) wanted CROSS JOIN messages m ON m.id = wanted.value
        CROSS JOIN events e ON e.id = m.event WHERE e.author IS NOT NULL AND (
            EXISTS (SELECT 1 FROM memories CROSS JOIN events own ON own.memory = memories.id
                    WHERE user = e.author AND own.key = e.sent_as AND +memories.id IN searched)
            OR EXISTS (SELECT 1 FROM events twin INDEXED BY events_by_author
                       WHERE twin.author = e.author AND twin.sent_as = e.sent_as
                       AND twin.memory < e.memory AND twin.memory IN searched))"""
    return set(gathered(db, query, (array(memory.id for memory in searched), array(messages))))


def submitted_as(db: Connection, memory: int, sent_as: Iterable[str]) -> dict[str, int]:
    """When the latest event that came here under each of these ids was submitted."""
    query = f"""SELECT sent_as, max(submitted) FROM events INDEXED BY events_sent_as
                WHERE memory = ? AND sent_as {AMONG} AND sent_as IS NOT NULL GROUP BY sent_as"""
    return dict(db.execute(query, (memory, array(sent_as))))


def change_author(db: Connection, old: str, new: str) -> None:
    db.execute("UPDATE events SET author = ? WHERE author = ? AND sent_as IS NOT NULL", (new, old))
    # Recall's caches hold who said what.
    given = "SELECT memory FROM events WHERE author = ? AND sent_as IS NOT NULL"
    db.execute(f"UPDATE memories SET erasures = erasures + 1 WHERE id IN ({given})", (new,))


def merged_as(db: Connection, memory: int, sent_as: str) -> str | None:
    """The present id of the event that a merge last brought here under this one."""
    query = """SELECT key FROM events INDEXED BY events_sent_as
               WHERE author IS NULL AND sent_as = ? AND memory = ? ORDER BY id DESC LIMIT 1"""
    row = db.execute(query, (sent_as, memory)).fetchone()
    return row[0] if row else None


def free_key(
    db: Connection, key: str, *memories: int, besides: Container[str] = (), table: str = "events"
) -> str:
    """`key`, or else the first of `key~2`, `key~3` and so on that none of these memories has."""
    query = f"SELECT 1 FROM {table} WHERE memory {AMONG} AND key = ?"
    numbered = (f"{key[: MAX_ID_CHARS - 12]}~{number}" if number > 1 else key for number in count(1))
    unused = (one for one in numbered if not db.execute(query, (array(memories), one)).fetchone())
    return next(one for one in unused if one not in besides)


def message_key(key: str, old_event: str, new_event: str) -> str:
    """A message's default id holds its event's, and follows it. A caller's own id stays."""
    return new_event + key.removeprefix(old_event) if key.startswith(f"{old_event}:") else key


def rename(db: Connection, memory: int, old: str, new: str) -> None:
    """Give an event another id, in all that names it."""
    db.create_function("renamed", 1, lambda key: message_key(key, old, new), deterministic=True)
    names = {"memory": memory, "old": old, "new": new}
    row = "SELECT id FROM events WHERE memory = :memory AND key = :old"
    db.execute(f"UPDATE messages SET key = renamed(key) WHERE event = ({row})", names)
    db.execute(f"UPDATE events SET key = :new WHERE id = ({row})", names)
    author = "SELECT user FROM memories WHERE id = :memory"
    db.execute(f"UPDATE events SET sent_as = :new WHERE author = ({author}) AND sent_as = :old", names)
    given = f"SELECT memory FROM events WHERE author = ({author}) AND sent_as = :new"
    db.execute(f"UPDATE memories SET erasures = erasures + 1 WHERE id = :memory OR id IN ({given})", names)
    naming = "memory = :memory AND event = :old"
    stated = f"id IN (SELECT note FROM statements WHERE {naming})"
    db.execute(f"UPDATE notes SET event = :new WHERE {stated} AND event = :old", names)
    for table, column in _BY_EVENT_ID.items():
        db.execute(
            f"UPDATE OR REPLACE {table} SET event = :new, {column} = renamed({column}) WHERE {naming}", names
        )

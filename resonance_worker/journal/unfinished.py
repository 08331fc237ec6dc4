"""The messages whose extraction a worker left for the store to finish. The rows hold no text."""

from collections.abc import Iterable, Mapping, Sequence
from sqlite3 import Connection
from typing import NamedTuple

from resonance_worker.journal.rows import AMONG, array, insert
from resonance_worker.rules.records import Rest


class Unfinished(NamedTuple):
    message: int
    memory: int
    event: int
    position: int
    start: int | None
    unread: bool


def put(db: Connection, memory: int, rests: Mapping[int, Rest]) -> None:
    """A message of which nothing is left loses its row."""
    left = {row: rest for row, rest in rests.items() if rest.unread or rest.start is not None}
    insert(db, "REPLACE INTO unfinished", [(row, memory, *rest) for row, rest in left.items()])
    if done := rests.keys() - left.keys():
        drop(db, done)


def drop(db: Connection, messages: Iterable[int]) -> None:
    db.execute(f"DELETE FROM unfinished WHERE message {AMONG}", (array(messages),))


def count(db: Connection) -> int:
    return int(db.execute("SELECT count(*) FROM unfinished").fetchone()[0])


def of_one_event(db: Connection, limit: int) -> list[Unfinished]:
    """Of the oldest event of a memory that is drawn at random, so that no user waits for all of another's."""
    drawn = "SELECT memory FROM unfinished GROUP BY memory ORDER BY random() LIMIT 1"
    found = _select(db, f"u.memory = ({drawn}) ORDER BY message LIMIT ?", limit)
    return [one for one in found if one.event == found[0].event]


def still_are(db: Connection, rows: Sequence[Unfinished]) -> bool:
    return _select(db, f"message {AMONG} ORDER BY message", array(one.message for one in rows)) == list(rows)


def _select(db: Connection, selection: str, argument: int | str) -> list[Unfinished]:
    query = f"""SELECT message, u.memory, event, position, start, unread
                FROM unfinished u CROSS JOIN messages m ON m.id = message WHERE {selection}"""
    return list(map(Unfinished._make, db.execute(query, (argument,))))

"""Reading the messages that recall ranks and returns. Each function is one statement, however many rows."""

from collections.abc import Iterable
from sqlite3 import Connection
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from producer.contract.documents import DOCUMENT
from resonance_worker.journal import concepts
from resonance_worker.journal.passages import unpack_vectors
from resonance_worker.journal.rows import AMONG, array, gathered

OPENING = 600
"""Characters of a message from which its style is judged."""
TERMS_READ = 6000
_LAST_START = 8000
_MOST_SPEAKERS = 200
_SPOKEN = "role != 'tool' AND role != 'document'"


class Candidate(NamedTuple):
    """A message as the ranker sees it. `terms` and `opening` are cut short, so that size cannot slow it."""

    id: int
    event: int
    session: str | None
    at: int
    submitted: int
    position: int
    role: str
    name: str | None
    periods: list[list[int]]
    terms: str
    opening: str
    thread: str = ""
    """Differs between memories, between the authors in a shared one, and between documents."""

    @property
    def is_firsthand(self) -> bool:
        """Whether it tells something, as users and documents do, and is not an answer."""
        return self.role in ("user", DOCUMENT)


class MessageRow(NamedTuple):
    id: int
    event: int
    position: int
    key: str
    event_key: str
    role: str
    name: str | None
    at: int
    session: str | None
    content: str
    time_zone: str | None = None
    memory: str = ""
    author: str | None = None
    title: str | None = None


class Passages(NamedTuple):
    """Parallel arrays."""

    messages: NDArray[np.int64]
    starts: NDArray[np.int64]
    stops: NDArray[np.int64]
    vectors: NDArray[np.float32]


def _adjacent(comparison: str, direction: str) -> str:
    return f"""json((SELECT json_group_array(id) FROM (
        SELECT m.id FROM events e INDEXED BY events_in_session CROSS JOIN messages m ON m.event = e.id
        WHERE e.memory = here.memory AND e.session IS here.session
        AND (e.at, e.submitted) {comparison}= (here.at, here.submitted)
        AND (e.at, e.submitted, e.id, m.position)
            {comparison} (here.at, here.submitted, here.id, seed.position)
        ORDER BY e.at {direction}, e.submitted {direction}, e.id {direction}, m.position {direction}
        LIMIT 2)))"""


_SURROUNDINGS = f"""
    SELECT json_group_array(json_array(seed.id, {_adjacent("<", "DESC")}, {_adjacent(">", "ASC")}))
    FROM messages seed CROSS JOIN events here ON here.id = seed.event WHERE seed.id {AMONG}"""


def surroundings(db: Connection, ids: Iterable[int]) -> list[tuple[int, list[int], list[int]]]:
    """Each message with the two before it and the two after it in its session, nearest first."""
    return gathered(db, _SURROUNDINGS, (array(ids),))


def candidates(db: Connection, ids: Iterable[int]) -> list[Candidate]:
    """Those that still have text."""
    query = f"""SELECT json_group_array(json_array(m.id, event, session, at, submitted, position, role, name,
                json(periods), ' ' || substr(terms, 1, {TERMS_READ}) || ' ', substr(content, 1, {OPENING}),
                printf('%d %d %s', e.memory, iif(title IS NULL, 0, event), author)))
                FROM messages m CROSS JOIN events e ON e.id = event WHERE m.id {AMONG} AND content != ''"""
    return list(map(Candidate._make, gathered(db, query, (array(ids),))))


def exchanges(db: Connection, ids: Iterable[int], reach: int) -> list[MessageRow]:
    """These messages and the others of their events within `reach` positions, in order."""
    query = f"""SELECT json_group_array(json_array(
                    m.id, event, position, m.key, e.key, role, name, at, session, content, e.time_zone,
                    user, author, title))
                FROM messages m CROSS JOIN events e ON e.id = event
                CROSS JOIN memories ON memories.id = e.memory WHERE content != '' AND m.id IN (
                    SELECT near.id FROM messages seed CROSS JOIN messages near ON near.event = seed.event
                    AND near.position BETWEEN seed.position - ? AND seed.position + ?
                    WHERE seed.id {AMONG})"""
    found = map(MessageRow._make, gathered(db, query, (reach, reach, array(ids))))
    return sorted(found, key=lambda said: (said.event, said.position))


def leading_passages(
    db: Connection, messages: Iterable[int], *, also: Iterable[int], of: Iterable[int]
) -> Passages:
    """The first few passages of each message, and those in `also` that are of the messages in `of`."""
    wanted = f"message {AMONG} AND (start < {_LAST_START} OR +id {AMONG} AND +message {AMONG})"
    return _passages(
        db, f"id IN (SELECT id FROM passages WHERE {wanted})", array(messages), array(also), array(of)
    )


def all_passages(db: Connection, messages: Iterable[int]) -> Passages:
    return _passages(db, f"message {AMONG}", array(messages))


def first_passages(db: Connection, memory: int, limit: int) -> Passages:
    return _passages(db, "memory = ? ORDER BY id LIMIT ?", memory, limit)


def _passages(db: Connection, selection: str, *arguments: str | int) -> Passages:
    listed, packed = db.execute(
        f"""SELECT group_concat(message || ' ' || start || ' ' || stop, ' '),
                   CAST(group_concat(vector, '') AS BLOB)
            FROM (SELECT message, start, stop, vector FROM passages WHERE {selection})""",
        arguments,
    ).fetchone()
    messages, starts, stops = np.fromstring(listed or "", dtype=np.int64, sep=" ").reshape(-1, 3).T
    return Passages(messages, starts, stops, unpack_vectors(packed, len(messages)))


def speakers(db: Connection, memory: int) -> list[str]:
    """Found by stepping through the index from one name to the next."""
    following = f"SELECT min(name) FROM messages WHERE memory = :memory AND {_SPOKEN} AND name >"
    query = f"""WITH RECURSIVE names (found) AS (
                    SELECT ({following} '') UNION ALL
                    SELECT ({following} found) FROM names WHERE found IS NOT NULL LIMIT {_MOST_SPEAKERS})
                SELECT json_group_array(found) FROM names WHERE found IS NOT NULL"""
    return gathered(db, query, {"memory": memory})


def concepts_of(db: Connection, ids: Iterable[int]) -> tuple[int, ...]:
    """The concept ids of these messages, once for each message that has one."""
    query = f"SELECT CAST(group_concat(concepts, '') AS BLOB) FROM messages WHERE id {AMONG}"
    return concepts.unpack(db.execute(query, (array(ids),)).fetchone()[0] or b"")

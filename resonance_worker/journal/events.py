"""Events in the journal, with their counted pairs: storing, erasing and reading them out."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from sqlite3 import Connection
from typing import Any, NamedTuple, cast

import orjson

from producer.contract.events import Event
from producer.contract.times import format_time, parse_time
from producer.contract.zones import utc_offset, zone_named
from resonance_worker.journal import concepts, memories
from resonance_worker.journal.edges import IdPair
from resonance_worker.journal.rows import AMONG, array, gathered, insert, last_id
from resonance_worker.rules.records import Extraction

EventPlace = tuple[int, int, int]
"""An event's `at`, `submitted` and row: its place in the order of a memory."""

BEFORE_ALL: EventPlace = (-(2**63), 0, 0)
_OPTIONAL = "events.time_zone, author, sent_as, title"


class CountedEvent(NamedTuple):
    """An event ready for its row."""

    extraction: Extraction
    generation: int
    pairs: list[IdPair]
    sent_as: str | None = None


class HeldEvent(NamedTuple):
    """What decides whether another event with this id is the same one, and what a replacement inherits."""

    row: int
    key: str
    author: str | None
    sent_as: str | None
    session: str | None
    at: int
    submitted: int
    generation: int
    metadata: str
    time_zone: str | None


class StoredEvent(NamedTuple):
    row: int
    memory: int
    event: Event
    message_rows: list[int]


def known(db: Connection, memory: int, keys: Iterable[str]) -> set[str]:
    query = f"SELECT json_group_array(key) FROM events WHERE memory = ? AND key {AMONG}"
    return set(gathered(db, query, (memory, array(keys))))


def held(db: Connection, memory: int, keys: Iterable[str]) -> dict[str, HeldEvent]:
    query = f"""SELECT json_group_array(json_array(id, {", ".join(HeldEvent._fields[1:])}))
                FROM events WHERE memory = ? AND key {AMONG}"""
    return {row[1]: HeldEvent._make(row) for row in gathered(db, query, (memory, array(keys)))}


def keys_of(db: Connection, rows: Iterable[int]) -> dict[int, str]:
    query = f"SELECT json_group_array(json_array(id, key)) FROM events WHERE id {AMONG}"
    return dict(gathered(db, query, (array(rows),)))


def metadata_of(db: Connection, rows: Iterable[int]) -> dict[int, dict[str, Any]]:
    query = f"SELECT json_group_array(json_array(id, json(metadata))) FROM events WHERE id {AMONG}"
    return dict(gathered(db, query, (array(rows),)))


def submitted_of(db: Connection, memory: int, key: str) -> int:
    query = "SELECT submitted FROM events WHERE memory = ? AND key = ?"
    return int(db.execute(query, (memory, key)).fetchone()[0])


def add(db: Connection, memory: int, counted: Sequence[CountedEvent]) -> range:
    """Returns the new rows' ids."""
    first = last_id(db, "events") + 1
    insert(db, "INSERT INTO events", [_row(row, memory, one) for row, one in enumerate(counted, first)])
    memories.add_counts(db, memory, events=len(counted))
    return range(first, first + len(counted))


def _row(row: int, memory: int, counted: CountedEvent) -> tuple[object, ...]:
    event = counted.extraction.event
    # Only pairs within the event can be echoes. The rest would keep other events' words past `forget`.
    mentioned = set(counted.extraction.concepts) if event["context"] else set()
    return (
        row,
        memory,
        event["id"],
        event["session"],
        parse_time(event["at"]),
        parse_time(event["submitted"]),
        counted.generation,
        orjson.dumps(event["metadata"]).decode(),
        array(pair for pair in event["context"] if mentioned.issuperset(pair)),
        concepts.pack_pairs(counted.pairs),
        *_zone_columns(event),
        *((author["user"], author["id"]) if (author := event.get("author")) else (None, counted.sent_as)),
        event.get("title"),
    )


def _zone_columns(event: Event) -> tuple[str | None, int]:
    name = event.get("time_zone")
    return name, utc_offset(parse_time(event["at"]), zone_named(name)) if name else 0


def set_zone(db: Connection, row: int, event: Event) -> None:
    db.execute("UPDATE events SET time_zone = ?, utc_offset = ? WHERE id = ?", (*_zone_columns(event), row))


def select(db: Connection, memory: int, *, key: str | None = None, session: str | None = None) -> list[int]:
    """The rows of one event, of one session, or of the whole memory."""
    condition = (
        "AND key = :key" if key is not None else "AND session = :session" if session is not None else ""
    )
    query = f"SELECT json_group_array(id) FROM events WHERE memory = :memory {condition}"
    return gathered(db, query, {"memory": memory, "key": key, "session": session})


def older_than(db: Connection, memory: int, before: int, limit: int) -> list[int]:
    """Documents have no age."""
    query = """SELECT json_group_array(id) FROM (
                   SELECT id FROM events WHERE memory = ? AND at < ? AND title IS NULL LIMIT ?)"""
    return gathered(db, query, (memory, before, limit))


def pairing(db: Connection, memory: int, wanted: Collection[int]) -> list[int]:
    """The events that count a pair with any of these concepts."""
    rows = db.execute("SELECT id, pairs FROM events WHERE memory = ?", (memory,))
    among = set(wanted)
    return [row for row, pairs in rows if not among.isdisjoint(concepts.unpack(pairs))]


def pairs_of(db: Connection, rows: Iterable[int]) -> dict[int, list[IdPair]]:
    found = db.execute(f"SELECT id, pairs FROM events WHERE id {AMONG}", (array(rows),))
    return {row: concepts.unpack_pairs(pairs) for row, pairs in found}


def set_pairs(db: Connection, row: int, pairs: Iterable[IdPair]) -> None:
    db.execute("UPDATE events SET pairs = ? WHERE id = ?", (concepts.pack_pairs(pairs), row))


def narrow_context(db: Connection, row: int, mentioned: set[str]) -> None:
    (context,) = db.execute("SELECT context FROM events WHERE id = ?", (row,)).fetchone()
    kept = array(pair for pair in orjson.loads(context) if mentioned.issuperset(pair))
    db.execute("UPDATE events SET context = ? WHERE id = ?", (kept, row))


def delete(db: Connection, memory: int, rows: Collection[int]) -> dict[str, int]:
    """Returns when each deleted event was submitted, by its id."""
    query = f"SELECT json_group_array(json_array(key, submitted)) FROM events WHERE id {AMONG}"
    keys = dict(gathered(db, query, (array(rows),)))
    db.execute(f"DELETE FROM events WHERE id {AMONG}", (array(rows),))
    memories.add_counts(db, memory, events=-len(keys))
    return keys


def with_text(db: Connection, *, after: int, limit: int) -> list[StoredEvent]:
    """The next events that still have text, each with just the messages that do."""
    rows = db.execute(
        f"""SELECT events.id, memory, key, user, session, at, submitted, metadata, context, {_OPTIONAL}
           FROM events CROSS JOIN memories ON memories.id = memory WHERE events.id > ?
           AND EXISTS (SELECT 1 FROM messages WHERE event = events.id AND content != '')
           ORDER BY events.id LIMIT ?""",
        (after, limit),
    )
    found = []
    for row, memory, key, user, session, at, submitted, metadata, context, *optional in rows.fetchall():
        said = db.execute(
            """SELECT id, key, role, name, content FROM messages
               WHERE event = ? AND content IS NOT NULL ORDER BY position""",
            (row,),
        ).fetchall()
        event = Event(
            id=key,
            agent="default",
            user=user,
            session=session,
            at=format_time(at),
            submitted=format_time(submitted),
            metadata=orjson.loads(metadata),
            context=orjson.loads(context),
            messages=[{"id": one[1], "role": one[2], "name": one[3], "content": one[4]} for one in said],
        )
        whole = cast(Event, {**event, **_optional_fields(*optional)})
        found.append(StoredEvent(row, memory, whole, [one[0] for one in said]))
    return found


def _optional_fields(zone: str | None, author: str | None, sent_as: str, title: str | None) -> dict[str, Any]:
    fields: dict[str, Any] = {"time_zone": zone} if zone else {}
    fields |= {} if author is None else {"author": {"user": author, "id": sent_as}}
    return fields if title is None else {**fields, "title": title, "pairs": []}


def page(
    db: Connection, memory: int, after: EventPlace, limit: int
) -> Iterator[tuple[EventPlace, dict[str, Any]]]:
    """Each event in the form that `accept` takes. Text that retention has removed is empty."""
    rows = db.execute(
        f"""SELECT at, submitted, id, key, session, generation, metadata, context, pairs, {_OPTIONAL}
           FROM events WHERE memory = ? AND (at, submitted, id) > (?, ?, ?)
           ORDER BY at, submitted, id LIMIT ?""",
        (memory, *after, limit),
    )
    for at, submitted, row, key, session, generation, metadata, context, pairs, *optional in rows.fetchall():
        event = {
            "id": key,
            "session": session,
            "at": format_time(at),
            **_optional_fields(*optional),
            "metadata": orjson.loads(metadata),
            "context": orjson.loads(context),
            "messages": _messages(db, row),
            "generation": generation,
            "pairs": _named_pairs(db, pairs),
        }
        yield (at, submitted, row), event


def _messages(db: Connection, event: int) -> list[dict[str, Any]]:
    query = "SELECT key, role, name, coalesce(content, '') FROM messages WHERE event = ? ORDER BY position"
    return [
        dict(zip(("id", "role", "name", "content"), row, strict=True)) for row in db.execute(query, (event,))
    ]


def _named_pairs(db: Connection, packed: bytes) -> list[list[str]]:
    names = concepts.names(db, set(concepts.unpack(packed)))
    return sorted(sorted((names[a], names[b])) for a, b in concepts.unpack_pairs(packed))

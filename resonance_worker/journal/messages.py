"""Messages in the journal, with what was read from them: passages, keywords and mentions."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from sqlite3 import Connection

from resonance_worker.journal import concepts, keywords, memories, meta, unfinished
from resonance_worker.journal.rows import AMONG, array, gathered, insert, last_id
from resonance_worker.rules.records import Extraction, Passage, Reading

_ADD_PASSAGES = "INSERT INTO passages (memory, message, start, stop, vector)"


def add(
    db: Connection, memory: int, events: Iterable[tuple[int, Extraction]], ids: Mapping[str, int]
) -> None:
    """Store the messages of each event, given with its row."""
    row = last_id(db, "messages")
    rows, readings = [], {}
    for event, extraction in events:
        said = extraction.event["messages"]
        for position, (message, reading) in enumerate(zip(said, extraction.readings, strict=True)):
            row += 1
            readings[row] = reading
            about = (row, memory, event, position, message["id"], message["role"], message["name"])
            rows.append((*about, *_columns(reading, ids), message["content"]))
    insert(db, "INSERT INTO messages", rows)
    _index(db, memory, readings, ids)


def reread(db: Connection, memory: int, readings: Mapping[int, Reading], ids: Mapping[str, int]) -> None:
    """Replace what was read from these messages."""
    _drop_mentions(db, readings)
    _unindex(db, memory, readings)
    db.executemany(
        "UPDATE messages SET concepts = ?, periods = ?, terms = ? WHERE id = ?",
        [(*_columns(reading, ids), row) for row, reading in readings.items()],
    )
    _index(db, memory, readings, ids)


def add_passages(db: Connection, memory: int, row: int, more: Sequence[Passage]) -> None:
    if more:
        insert(db, _ADD_PASSAGES, [(memory, row, *one) for one in more])
        memories.add_counts(db, memory, passages=len(more))
        # What is cached of a user's statements catches up only with newer messages.
        query = """UPDATE memories SET erasures = erasures + 1
                   WHERE id = ? AND (SELECT role FROM messages WHERE id = ?) = 'user'"""
        db.execute(query, (memory, row))


def set_concepts(db: Connection, by_row: Mapping[int, Sequence[int]]) -> None:
    _drop_mentions(db, by_row)
    packed = [(concepts.pack(ids), row) for row, ids in by_row.items()]
    db.executemany("UPDATE messages SET concepts = ? WHERE id = ?", packed)
    insert(db, "INSERT INTO mentions", sorted({(one, row) for row, ids in by_row.items() for one in ids}))


def delete(db: Connection, memory: int, rows: Collection[int]) -> None:
    _drop_mentions(db, rows)
    _unindex(db, memory, rows)
    db.execute(f"DELETE FROM messages WHERE id {AMONG}", (array(rows),))


def blank(db: Connection, memory: int, rows: Collection[int]) -> None:
    """Remove text, keywords and vectors. Ids and mentions stay."""
    _unindex(db, memory, rows)
    db.execute(
        f"UPDATE messages SET content = NULL, terms = '', periods = '[]' WHERE id {AMONG}", (array(rows),)
    )


def _columns(reading: Reading, ids: Mapping[str, int]) -> tuple[bytes, str, str]:
    packed = concepts.pack([ids[name] for name in reading.concepts])
    return packed, array(reading.periods), " ".join(reading.terms)


def _index(db: Connection, memory: int, readings: Mapping[int, Reading], ids: Mapping[str, int]) -> None:
    read = readings.items()
    passages = [(memory, row, one.start, one.end, one.vector) for row, it in read for one in it.passages]
    insert(db, _ADD_PASSAGES, passages)
    unfinished.put(db, memory, {row: it.rest for row, it in read if it.rest})
    insert(db, "INSERT INTO mentions", sorted({(ids[name], row) for row, it in read for name in it.concepts}))
    keywords.add(db, [(memory, row, " ".join(it.terms)) for row, it in read])
    terms = sum(len(it.terms) for it in readings.values())
    memories.add_counts(db, memory, messages=len(readings), passages=len(passages), terms=terms)


def _unindex(db: Connection, memory: int, rows: Collection[int]) -> None:
    query = f"SELECT memory, id, terms FROM messages WHERE content IS NOT NULL AND id {AMONG}"
    indexed = db.execute(query, (array(rows),)).fetchall()
    keywords.remove(db, indexed)
    unfinished.drop(db, rows)
    passages = db.execute(f"DELETE FROM passages WHERE message {AMONG}", (array(rows),)).rowcount
    meta.increase(db, "vectors_dropped", passages)
    terms = sum(len(terms.split()) for _, _, terms in indexed)
    memories.add_counts(db, memory, messages=-len(indexed), passages=-passages, terms=-terms)


def _drop_mentions(db: Connection, rows: Collection[int]) -> None:
    found = db.execute(f"SELECT id, concepts FROM messages WHERE id {AMONG}", (array(rows),)).fetchall()
    db.executemany(
        "DELETE FROM mentions WHERE concept = ? AND message = ?",
        ((concept, row) for row, packed in found for concept in concepts.unpack(packed)),
    )


def of_events(db: Connection, events: Iterable[int]) -> list[int]:
    return gathered(db, f"SELECT json_group_array(id) FROM messages WHERE event {AMONG}", (array(events),))


def keys_in(db: Connection, memory: int, event: str) -> list[str]:
    """The ids of the messages that are left of the event with this id."""
    query = """SELECT json_group_array(messages.key) FROM events CROSS JOIN messages ON event = events.id
               WHERE events.memory = ? AND events.key = ?"""
    return gathered(db, query, (memory, event))


def events_of(db: Connection, rows: Iterable[int]) -> list[int]:
    query = f"SELECT json_group_array(DISTINCT event) FROM messages WHERE id {AMONG}"
    return gathered(db, query, (array(rows),))


def mentioning(db: Connection, wanted: Iterable[int]) -> list[int]:
    query = f"SELECT json_group_array(DISTINCT message) FROM mentions WHERE concept {AMONG}"
    return gathered(db, query, (array(wanted),))


def texts(db: Connection, memory: int, *, after: int, limit: int = -1) -> Iterator[tuple[int, str]]:
    query = """SELECT id, content FROM messages WHERE memory = ? AND id > ? AND content IS NOT NULL
               ORDER BY id LIMIT ?"""
    return db.execute(query, (memory, after, limit))


def texts_in(db: Connection, events: Iterable[int]) -> dict[int, str]:
    """By row. Text that retention has removed is empty."""
    query = f"SELECT id, coalesce(content, '') FROM messages WHERE event {AMONG}"
    return dict(db.execute(query, (array(events),)))


def with_key(db: Connection, events: Iterable[int], key: str) -> dict[int, str | None]:
    """The texts of the messages of these events that have this id, by row."""
    return dict(
        db.execute(f"SELECT id, content FROM messages WHERE event {AMONG} AND key = ?", (array(events), key))
    )


def existing(db: Connection, rows: Iterable[int]) -> list[int]:
    return gathered(db, f"SELECT json_group_array(id) FROM messages WHERE id {AMONG}", (array(rows),))


def concepts_by_event(db: Connection, events: Sequence[int]) -> dict[int, set[int]]:
    """For each of these events that has a message, the concepts that its messages mention."""
    found: dict[int, set[int]] = {}
    for event, packed in db.execute(
        f"SELECT event, concepts FROM messages WHERE event {AMONG}", (array(events),)
    ):
        found.setdefault(event, set()).update(concepts.unpack(packed))
    return found


def has_expired(db: Connection, event: int) -> bool:
    query = "SELECT 1 FROM messages WHERE event = ? AND content IS NULL"
    return db.execute(query, (event,)).fetchone() is not None


def older_than(db: Connection, before: int, memory: int | None) -> dict[int, list[int]]:
    """By memory, the messages from before this time that still have their text. Documents have no age."""
    rows = db.execute(
        """SELECT memories.id, json_group_array(messages.id) FROM memories
           CROSS JOIN events ON events.memory = memories.id AND at < :before AND title IS NULL
           CROSS JOIN messages ON event = events.id AND content IS NOT NULL
           WHERE :memory IS NULL OR memories.id = :memory GROUP BY memories.id""",
        {"before": before, "memory": memory},
    )
    return {owner: [int(row) for row in found[1:-1].split(",")] for owner, found in rows}


def passage_count(db: Connection) -> int:
    return int(db.execute("SELECT coalesce(sum(passages), 0) FROM memories").fetchone()[0])


def drop_vectors(db: Connection) -> None:
    meta.increase(db, "vectors_dropped", db.execute("DELETE FROM passages").rowcount)
    db.execute("UPDATE memories SET passages = 0, erasures = erasures + 1")


def concept_names(db: Connection, message: int) -> list[str]:
    (packed,) = db.execute("SELECT concepts FROM messages WHERE id = ?", (message,)).fetchone()
    ids = concepts.unpack(packed)
    names = concepts.names(db, ids)
    return [names[one] for one in ids if one in names]

"""Writing and finding the notes that hold items."""

from collections.abc import Iterator, Sequence
from itertools import islice
from sqlite3 import Connection
from typing import NamedTuple

from resonance_worker.journal.rows import AMONG, array
from resonance_worker.notes import rows, statements
from resonance_worker.notes.search import CHUNK, Vector, similarities
from resonance_worker.rules import items
from resonance_worker.rules.items import Namespace
from resonance_worker.rules.notes import Statement, StoredNote

# CROSS JOIN makes SQLite go memory by memory, which is what lets it use the index of kinds.
_LISTED = """SELECT n.id, n.key, m.user, json_extract(details, '$.namespace'), json_extract(details, '$.key'),
                    json_extract(details, '$.created'), json_extract(details, '$.indexed')
             FROM memories m CROSS JOIN notes n ON n.memory = m.id AND n.kind = :kind"""


class Entry(NamedTuple):
    """An item without its value. Entries sort by age."""

    created: int
    id: int
    namespace: Namespace
    key: str
    is_indexed: bool


def put(db: Connection, note: StoredNote, vector: bytes) -> None:
    """What a caller set on the note since, such as its importance or tags, stays."""
    if known := rows.by_key(db, note.memory, note.key):
        known.kind, known.content, known.context = note.kind, note.content, note.context
        known.details = {**note.details, "created": known.details.get("created", note.at)}
        # The time of the edit keeps an import of an older export from undoing it.
        known.at, known.submitted, known.edited = note.at, note.submitted, note.at
        note = known
    rows.write(db, note, vector)
    statements.add(db, note, [Statement("", note.key, None, note.at, note.submitted)])


def entries(db: Connection, user: str | None) -> Iterator[Entry]:
    """The items of one user, or of all."""
    return _entries(db, "1" if user is None else "m.user = :user", user=user)


def entry(db: Connection, user: str, note_id: str) -> Entry | None:
    return next(_entries(db, "m.user = :user AND n.key = :note", user=user, note=note_id), None)


def _entries(db: Connection, condition: str, **values: str | None) -> Iterator[Entry]:
    found = db.execute(f"{_LISTED} WHERE {condition}", {"kind": items.KIND, **values})
    for row, note_id, user, path, key, created, indexed in found:
        # Anyone may write a note of this kind, which does not make it an item.
        is_whole = isinstance(path, str) and isinstance(key, str) and isinstance(created, int)
        if is_whole and note_id == items.note_id(path, key):
            yield Entry(created, row, items.namespace_of(path, user), key, bool(indexed))


def stored(db: Connection, note: int) -> tuple[str | None, int]:
    """An item's value, and when it was last put."""
    value, at = db.execute("SELECT context, at FROM notes WHERE id = ?", (note,)).fetchone()
    return value, at


def cosines(db: Connection, notes: Sequence[int], vector: Vector) -> dict[int, float]:
    found: dict[int, float] = {}
    cursor = db.execute(f"SELECT note, vector FROM note_vectors WHERE note {AMONG}", (array(notes),))
    while chunk := dict(islice(cursor, CHUNK)):
        found.update(zip(chunk, similarities(list(chunk.values()), vector), strict=True))
    return found

"""Saving, loading and deleting notes, with their vectors and terms."""

import hashlib
import json
from collections.abc import Collection, Iterator, Sequence
from dataclasses import fields
from sqlite3 import Connection
from typing import Any

from resonance_worker.journal.rows import AMONG, array
from resonance_worker.language.terms import terms
from resonance_worker.rules.note_kinds import KINDS, claim_of, kind_named, standing
from resonance_worker.rules.notes import (
    ALSO,
    CORRECTED_TO,
    ENDED,
    WITHDRAWS,
    Claim,
    Statement,
    StoredNote,
    tag_key,
)

_FIELDS = tuple(field.name for field in fields(StoredNote))
_SELECT = f"SELECT {', '.join(_FIELDS)} FROM notes"
_WRITTEN = (*(name for name in _FIELDS if name != "id"), "subject", "claim", "completed")
_INSERT = f"INSERT INTO notes ({', '.join(_WRITTEN)}) VALUES ({', '.join(f':{name}' for name in _WRITTEN)})"
_UPDATE = f"UPDATE notes SET {', '.join(f'{name} = :{name}' for name in _WRITTEN)} WHERE id = :id"
_FORMER = f"NOT current AND origin = 'message' AND json_extract(details, '$.{CORRECTED_TO}') IS NOT NULL"


def _note(row: Sequence[Any]) -> StoredNote:
    values = dict(zip(_FIELDS, row, strict=True))
    decoded = {name: json.loads(values[name]) for name in ("tags", "details")}
    flags = {name: bool(values[name]) for name in ("current", "pinned")}
    return StoredNote(**{**values, **decoded, **flags})


def _select(db: Connection, condition: str, *values: Any) -> list[StoredNote]:
    return [_note(row) for row in db.execute(f"{_SELECT} WHERE {condition}", values)]


def by_key(db: Connection, memory: int, key: str) -> StoredNote | None:
    return next(iter(_select(db, "memory = ? AND key = ?", memory, key)), None)


def by_claim(db: Connection, memory: int, claim: Claim) -> list[StoredNote]:
    return _select(db, "memory = ? AND subject = ? AND claim = ?", memory, *claim)


def on_subject(db: Connection, memory: int, subject: str) -> list[StoredNote]:
    return _select(db, "memory = ? AND subject = ?", memory, subject)


def current_on(db: Connection, memory: int, claim: Claim) -> StoredNote | None:
    """The current note on a subject, or else a retired one.

    Of several, the one about the same thing, or else the main one.
    """
    thing = "substr(claim, instr(claim, ':'))"
    order = f"current DESC, {thing} = ? DESC, claim LIKE '{ENDED}%', claim LIKE '{ALSO}%'"
    found = _select(
        db,
        f"memory = ? AND subject = ? AND (current OR retired) ORDER BY {order}",
        memory,
        claim.subject,
        claim.value[claim.value.find(":") :],
    )
    return next(iter(found), None)


def of_kind(db: Connection, memory: int, kind: str) -> list[StoredNote]:
    return _select(db, "memory = ? AND kind = ?", memory, kind)


def former_of_kind(db: Connection, memory: int, kind: str) -> list[StoredNote]:
    return _select(db, f"memory = ? AND kind = ? AND {_FORMER}", memory, kind)


def former_versions(db: Connection, notes: Collection[StoredNote]) -> list[StoredNote]:
    """What these notes said before a caller changed them."""
    edited = {(note.memory, note.kind, note.key) for note in notes if note.edited}
    formers = (one for group in {name[:2] for name in edited} for one in former_of_kind(db, *group))
    return [one for one in formers if (one.memory, one.kind, one.corrected_to) in edited]


def by_ids(db: Connection, ids: Sequence[int]) -> list[StoredNote]:
    """Those that exist, in the order asked for."""
    found = {note.id: note for note in _select(db, f"id {AMONG}", array(ids))}
    return [found[id] for id in ids if id in found]


def page(db: Connection, memory: int, *, after: str, limit: int) -> list[StoredNote]:
    return _select(db, "memory = ? AND key > ? ORDER BY key LIMIT ?", memory, after, limit)


def of_memory(db: Connection, memory: int) -> Iterator[StoredNote]:
    return map(_note, db.execute(f"{_SELECT} WHERE memory = ?", (memory,)))


def fading(db: Connection, *, since_before: int, memory: int | None, limit: int) -> list[StoredNote]:
    condition = "fades_from <= ?1 AND NOT pinned AND (?2 IS NULL OR memory = ?2) LIMIT ?3"
    return _select(db, condition, since_before, memory, limit)


def minor_summaries(db: Connection, memory: int, *, before: int, importance: float) -> list[StoredNote]:
    daily = array(name for name, kind in KINDS.items() if kind.daily)
    condition = f"memory = ? AND kind {AMONG} AND at < ? AND importance < ? AND NOT pinned"
    return _select(db, condition, memory, daily, before, importance)


def pinned(db: Connection, memory: int, *, completed: bool = False) -> list[StoredNote]:
    return _select(db, "memory = ? AND pinned AND (? OR NOT completed)", memory, completed)


def after_row(db: Connection, row: int, *, limit: int) -> list[StoredNote]:
    """The next notes of any memory."""
    return _select(db, "id > ? ORDER BY id LIMIT ?", row, limit)


def vectors(db: Connection, ids: Collection[int]) -> dict[int, bytes]:
    return dict(db.execute(f"SELECT note, vector FROM note_vectors WHERE note {AMONG}", (array(ids),)))


def latest_statements(
    db: Connection, ids: Collection[int], *, until: int = 2**63 - 1
) -> dict[int, Statement]:
    query = f"""SELECT note, event, key, session, at, submitted, position FROM statements
                WHERE note {AMONG} AND at <= ? ORDER BY note, at, submitted, position"""
    return {note: Statement(*said) for note, *said in db.execute(query, (array(ids), until))}


def count(db: Connection, memory: int) -> int:
    """Current notes, without the scheduler's summaries."""
    query = "SELECT count(*) FROM notes WHERE memory = ? AND current AND origin != 'scheduler'"
    return int(db.execute(query, (memory,)).fetchone()[0])


def kinds(db: Connection, memory: int) -> list[str]:
    return [kind for (kind,) in db.execute("SELECT DISTINCT kind FROM notes WHERE memory = ?", (memory,))]


def held_claim(note: StoredNote) -> Claim | None:
    """A former version competes with nothing. Where subjects have no names, the same words are one note."""
    if note.corrected_to:
        return None
    if not kind_named(note.kind).displaces:
        return claim_of(note)
    said = [note.content.casefold().strip(" .!").split(), note.details.get("condition")]
    return Claim(
        note.kind, hashlib.sha256(json.dumps([said, note.details.get(WITHDRAWS)]).encode()).hexdigest()
    )


def save(db: Connection, note: StoredNote) -> None:
    """Insert or overwrite the row. A new note gets its `id`."""
    subject, claim = held_claim(note) or (None, None)
    note.current = note.current and not (note.corrected_to or note.retired)
    values = {name: getattr(note, name) for name in _FIELDS} | {
        "tags": json.dumps(note.tags, ensure_ascii=False),
        "details": json.dumps(note.details, ensure_ascii=False),
        "subject": subject,
        "claim": claim,
        "completed": kind_named(note.kind).set_aside(note.details),
    }
    cursor = db.execute(_UPDATE if note.id else _INSERT, values)
    note.id = note.id or cursor.lastrowid or 0


def write(db: Connection, note: StoredNote, vector: bytes) -> None:
    """Save a note whose text is new. An empty `vector` keeps the one that it has."""
    save(db, note)
    db.execute("DELETE FROM note_terms WHERE note = ?", (note.id,))
    keys = {*terms(note.content), *(f"#{tag_key(tag)}" for tag in note.tags)}
    db.executemany("INSERT INTO note_terms VALUES (?, ?, ?)", [(note.memory, key, note.id) for key in keys])
    set_vector(db, note.id, vector)


def set_vector(db: Connection, note: int, vector: bytes) -> None:
    if vector:
        db.execute("INSERT OR REPLACE INTO note_vectors VALUES (?, ?)", (note, vector))


def delete(db: Connection, notes: Collection[StoredNote]) -> None:
    """Their former versions go with them."""
    ids = [(note.id,) for note in (*notes, *former_versions(db, notes))]
    for table in ("note_terms", "note_vectors", "statements"):
        db.executemany(f"DELETE FROM {table} WHERE note = ?", ids)
    db.executemany("DELETE FROM notes WHERE id = ?", ids)


def elect(db: Connection, memory: int, subject: str) -> None:
    """Mark which note on a subject is current. Only the times of statements decide, never arrival."""
    rows = db.execute(
        """SELECT id, claim FROM notes WHERE memory = ? AND subject = ?
           ORDER BY max(at, corrected) DESC, submitted DESC,
               (SELECT position FROM statements WHERE note = notes.id
                ORDER BY at DESC, submitted DESC, position DESC LIMIT 1) DESC, key""",
        (memory, subject),
    ).fetchall()
    winners = array({rows[place][0] for place in standing([claim for _, claim in rows])})
    # A retired note still wins, so that the one before it does not come back.
    wins = "id IN (SELECT value FROM json_each(?1)) AND NOT retired"
    db.execute(
        f"UPDATE notes SET current = {wins} WHERE memory = ?2 AND subject = ?3 AND current != ({wins})",
        (winners, memory, subject),
    )

"""The notes of two memories that become one."""

from sqlite3 import Connection

from resonance_worker.journal import contributions
from resonance_worker.notes import rows, statements
from resonance_worker.rules import items
from resonance_worker.rules.notes import CORRECTED_TO, REPLACED_BY, StoredNote


def prepare(db: Connection, source: int, target: int) -> list[int]:
    """Give other ids to the source's notes whose own the target has. Returns the rows of all of them."""
    notes, renamed = list(rows.of_memory(db, source)), {}
    for note in notes:
        if rows.by_key(db, target, note.key):
            key = _free_key(db, note, target)
            query = "UPDATE OR IGNORE statements SET key = ? WHERE note = ? AND event = '' AND key = ?"
            db.execute(query, (key, note.id, note.key))
            renamed[note.key], note.key = key, key
            rows.save(db, note)
    for note in notes:
        links = {name: str(note.details.get(name)) for name in (CORRECTED_TO, REPLACED_BY)}
        if changed := {name: renamed[key] for name, key in links.items() if key in renamed}:
            note.details |= changed
            rows.save(db, note)
    return [note.id for note in notes]


def _free_key(db: Connection, note: StoredNote, target: int) -> str:
    """An item's id comes from its own key, so that is what changes, in the note's details."""
    if not note.is_item:
        return contributions.free_key(db, note.key, note.memory, target, table="notes")
    path, first = str(note.details.get("namespace")), note.details.get("key")
    number, key = 1, note.key
    while rows.by_key(db, target, key) or rows.by_key(db, note.memory, key):
        number += 1
        key = items.note_id(path, f"{first}~{number}")
    note.details["key"] = f"{first}~{number}"
    return key


def finish(db: Connection, moved: list[int]) -> None:
    """What both had been told becomes one note, and the later of two answers becomes the current one."""
    touched = set(moved)
    for id in moved:
        for note in rows.by_ids(db, [id]):
            same = sorted([*statements.twins(db, note), note], key=_is_only_extracted)
            if len(same) > 1 and all(map(_is_only_extracted, same[1:])):
                statements.absorb_twins(db, same[0])
                touched.add(same[0].id)
    statements.refresh(db, touched)


def _is_only_extracted(note: StoredNote) -> bool:
    """Nothing that a caller gave is lost if such a note gives way to its twin."""
    return note.origin == "message" and not note.edited

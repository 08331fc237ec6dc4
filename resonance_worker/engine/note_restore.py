"""Putting exported notes and marks back, whether or not their events have landed yet."""

from collections.abc import Sequence
from dataclasses import replace
from sqlite3 import Connection

from resonance_worker.engine import note_upkeep, note_writes
from resonance_worker.memory.notes import Statement, StoredNote
from resonance_worker.stores import memories, note_days, note_marks, note_rows, note_statements
from resonance_worker.stores.note_marks import Mark
from resonance_worker.stores.tombstones import Tombstones


def restore_mark(db: Connection, user: str, mark: Mark, *, submitted: int, session: str | None) -> bool:
    """Say whether anything changed. Marks must come before the notes of the same export."""
    tombstones = Tombstones(db, user)
    if tombstones.covers(submitted, session=session, event=mark.event):
        return False
    own, inherited = (
        [tag for tag in tags if not tombstones.covers_text(submitted, [tag])]
        for tags in (mark.tags, mark.inherited)
    )
    memory = memories.ensure(db, user).id
    if mark.settled and mark.message not in note_marks.settled_in(db, memory, mark.event):
        # Extraction may have brought back what the user had deleted. What they kept follows as notes.
        note_upkeep.refresh(db, note_statements.withdraw_message(db, memory, mark.event, mark.message))
    changes = db.total_changes
    note_marks.merge(db, memory, mark._replace(tags=own, inherited=inherited))
    return db.total_changes > changes


def restore_note(
    db: Connection, user: str, note: StoredNote, statements: Sequence[Statement], vector: bytes
) -> bool:
    """Say whether anything changed. A note that was changed here since the export keeps that change."""
    tombstones = Tombstones(db, user)
    kept = [
        s for s in statements if not tombstones.covers(s.submitted, session=s.session, event=s.event or None)
    ]
    if not _may_land(db, user, note, kept):
        return False
    note = replace(note, memory=memories.ensure(db, user).id)
    known = note_rows.by_key(db, note.memory, note.key)
    before = known and (known, note_statements.of_note(db, known.id))
    if known and (known.edited, known.reinforcements) > (note.edited, note.reinforcements):
        note = known
    else:
        note_upkeep.write(db, note := _over(note, known), vector)
    note_statements.add(db, note, kept)
    note_upkeep.absorb_twins(db, note)
    note_upkeep.refresh(db, [note.id])
    note_upkeep.elect(db, [known] if known else [])
    return before != (note_rows.by_key(db, note.memory, note.key), note_statements.of_note(db, note.id))


def _may_land(db: Connection, user: str, note: StoredNote, statements: Sequence[Statement]) -> bool:
    if note_writes.is_forgotten(db, user, replace(note, session=None)):
        return False
    memory = memories.find(db, user)
    if note.origin != "scheduler":
        return bool(statements)
    # A summary does not say which messages it quotes, so after any erasure the scheduler makes a new one.
    if note_days.erased_since(db, note.submitted):
        return False
    twins = note_upkeep.twins(db, replace(note, memory=memory.id)) if memory else []
    return all(twin.origin == "scheduler" for twin in twins)


def _over(note: StoredNote, known: StoredNote | None) -> StoredNote:
    """The exported note in the place of the known one, without undoing points or decay."""
    if known is None:
        return note
    note = replace(note, id=known.id, points=max(note.points, known.points))
    if (known.fades_from or 0) > (note.fades_from or 0):
        return replace(note, confidence=known.confidence, fades_from=known.fades_from)
    return note

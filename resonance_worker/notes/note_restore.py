"""Putting exported notes and marks back, whether or not their events have landed yet.

`submitted` is when the import was submitted: like any write, it yields only to a later `forget`.
"""

from collections.abc import Sequence
from dataclasses import replace
from sqlite3 import Connection

from resonance_worker.journal import marks, memories
from resonance_worker.journal.marks import Mark
from resonance_worker.journal.tombstones import Tombstones
from resonance_worker.notes import note_days, note_rows, note_statements, note_upkeep, note_writes
from resonance_worker.rules.notes import Statement, StoredNote


def restore_mark(db: Connection, user: str, mark: Mark, *, submitted: int) -> bool:
    """Say whether anything changed. Marks must come before the notes of the same export."""
    tombstones = Tombstones(db, user)
    if tombstones.covers(submitted, event=mark.event):
        return False
    own, inherited = (
        [tag for tag in tags if not tombstones.covers_text(submitted, [tag])]
        for tags in (mark.tags, mark.inherited)
    )
    memory = memories.ensure(db, user).id
    if mark.settled and mark.message not in marks.settled_in(db, memory, mark.event):
        # Extraction may have brought back what the user had deleted. What they kept follows as notes.
        note_upkeep.refresh(db, note_statements.withdraw_message(db, memory, mark.event, mark.message))
    changes = db.total_changes
    marks.merge(db, memory, mark._replace(tags=own, inherited=inherited))
    return db.total_changes > changes


def restore_note(
    db: Connection, user: str, note: StoredNote, said: Sequence[Statement], vector: bytes, *, submitted: int
) -> bool:
    """Say whether anything changed. A note that was changed here since the export keeps that change."""
    tombstones = Tombstones(db, user)
    said = [s for s in said if not tombstones.covers(submitted, session=s.session, event=s.event or None)]
    if note_writes.is_forgotten(db, user, replace(note, session=None, submitted=submitted)):
        return False
    note = replace(note, memory=memories.ensure(db, user).id)
    if not (_summary_may_land(db, note, submitted) if note.origin == "scheduler" else said):
        return False
    known = note_rows.by_key(db, note.memory, note.key)
    before = known and (known, _sources(db, known))
    if known and (known.edited, known.reinforcements) > (note.edited, note.reinforcements):
        note = known
    else:
        note_upkeep.write(db, note := _over(note, known), vector)
    _add_sources(db, note, said)
    note_upkeep.elect(db, [known] if known else [])
    return before != (note_rows.by_key(db, note.memory, note.key), _sources(db, note))


def _summary_may_land(db: Connection, note: StoredNote, submitted: int) -> bool:
    """A summary does not say which messages it quotes, so any erasure since may have been of one."""
    is_outranked = any(twin.origin != "scheduler" for twin in note_upkeep.twins(db, note))
    return not is_outranked and not note_days.erased_since(db, submitted)


def _over(note: StoredNote, known: StoredNote | None) -> StoredNote:
    """The exported note in the place of the known one, without undoing points or decay."""
    if known is None:
        return note
    note = replace(note, id=known.id, points=max(note.points, known.points), submitted=known.submitted)
    if (known.fades_from or 0) > (note.fades_from or 0):
        return replace(note, confidence=known.confidence, fades_from=known.fades_from)
    return note


def _sources(db: Connection, note: StoredNote) -> set[tuple[str, str]]:
    return {(statement.event, statement.key) for statement in note_statements.of_note(db, note.id)}


def _add_sources(db: Connection, note: StoredNote, said: Sequence[Statement]) -> None:
    note_upkeep.absorb_twins(db, note)
    present = _sources(db, note)
    note_statements.add(db, note, [one for one in said if (one.event, one.key) not in present])
    note_upkeep.refresh(db, [note.id])

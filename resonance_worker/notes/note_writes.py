"""A caller's writes: adding, reinforcing and correcting notes."""

from collections.abc import Callable
from dataclasses import replace
from sqlite3 import Connection
from typing import NamedTuple

from producer.contract.errors import NotFoundError
from resonance_worker.journal import marks
from resonance_worker.journal.tombstones import Tombstones
from resonance_worker.notes import note_rows, note_statements, note_upkeep
from resonance_worker.rules.note_confidence import reinforced
from resonance_worker.rules.note_kinds import claim_of
from resonance_worker.rules.notes import Statement, StoredNote


class Added(NamedTuple):
    note: StoredNote
    created: bool = False
    reinforced: bool = False


def is_forgotten(db: Connection, user: str, note: StoredNote) -> bool:
    """Whether a `forget` that covers this note came after it was submitted."""
    tombstones = Tombstones(db, user)
    return (
        tombstones.covers(note.submitted, session=note.session)
        or tombstones.has("note", note.key, note.submitted)
        or tombstones.covers_text(note.submitted, note.texts())
    )


def add(db: Connection, note: StoredNote, vector: bytes, duplicate: Callable[[], StoredNote | None]) -> Added:
    """Save a new note, unless its id is known, its claim has been made, or `duplicate` finds its like."""
    if known := written_by(db, note.memory, note.key):
        return Added(known, reinforced=known.key != note.key)
    statement = Statement("", note.key, note.session, note.at, note.submitted)
    twins = note_upkeep.twins(db, note)
    note_rows.delete(db, [twin for twin in twins if twin.origin == "scheduler"])
    if twin := next((twin for twin in twins if twin.origin != "scheduler"), None):
        _restate(db, twin, note, vector)
    if earlier := twin or duplicate():
        return Added(reinforce(db, earlier, statement), reinforced=True)
    note_upkeep.write(db, note, vector)
    return Added(_state(db, note, statement), created=True)


def written_by(db: Connection, memory: int, write: str) -> StoredNote | None:
    """The note that the write with this id made or reinforced."""
    id = note_statements.note_written_by(db, memory, write)
    return note_rows.by_ids(db, [id])[0] if id else note_rows.by_key(db, memory, write)


def reinforce(db: Connection, note: StoredNote, statement: Statement) -> StoredNote:
    note.confidence = reinforced(note.confidence, note.reinforcements)
    note.reinforcements += 1
    if note.fades_from is not None:
        note.fades_from = max(note.fades_from, statement.at)
    note_rows.save(db, note)
    return _state(db, note, statement)


def require(db: Connection, memory: int | None, key: str) -> StoredNote:
    note = None if memory is None else note_rows.by_key(db, memory, key)
    if note is None:
        raise NotFoundError(
            f"This user has no note with the id {key!r}. Search their notes for the right one."
        )
    return note


def correct(db: Connection, before: StoredNote, after: StoredNote, vector: bytes, now: int) -> StoredNote:
    """Replace a note by the caller's version, which reading its messages again will not undo."""
    claims = [claim_of(note.kind, note.category, note.details) for note in (before, after)]
    # The corrected value is the user's word as of now, so an older message that lands later does not beat it.
    corrected = now if before.current and claims[0] != claims[1] else before.corrected
    after = replace(after, edited=now, corrected=corrected, current=after.current or claims[1] is None)
    marks.settle_sources(db, before.id)
    note_upkeep.write(db, after, vector)
    note_upkeep.absorb_twins(db, after)
    note_upkeep.refresh(db, [after.id])
    note_upkeep.elect(db, [before, after])
    return require(db, after.memory, after.key)


def _restate(db: Connection, twin: StoredNote, note: StoredNote, vector: bytes) -> None:
    """The latest wording of a claim is the one kept."""
    if note.at >= twin.at:
        twin.content, twin.details, twin.tags = note.content, note.details, note.tags
        twin.category, twin.importance, twin.context = note.category, note.importance, note.context
        note_upkeep.write(db, twin, vector)


def _state(db: Connection, note: StoredNote, statement: Statement) -> StoredNote:
    note_statements.add(db, note, [statement])
    note_upkeep.refresh(db, [note.id])
    return require(db, note.memory, note.key)

"""A caller's writes: adding, reinforcing, correcting and restoring notes."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from sqlite3 import Connection
from typing import NamedTuple

from producer.contract.errors import NotFoundError
from resonance_worker.journal import marks, memories
from resonance_worker.journal.marks import Mark
from resonance_worker.journal.tombstones import Tombstones, erased_since
from resonance_worker.notes import history, rows, statements
from resonance_worker.rules.notes import Statement, StoredNote, reinforced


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
    twins = statements.twins(db, note)
    rows.delete(db, [twin for twin in twins if twin.origin == "scheduler"])
    if twin := next((twin for twin in twins if twin.origin != "scheduler"), None):
        _restate(db, twin, note, vector)
    if earlier := twin or duplicate():
        earlier.pinned |= note.pinned
        return Added(reinforce(db, earlier, statement), reinforced=True)
    rows.write(db, note, vector)
    return Added(_state(db, note, statement), created=True)


def written_by(db: Connection, memory: int, write: str) -> StoredNote | None:
    """The note that the write with this id made or reinforced."""
    id = statements.note_written_by(db, memory, write)
    return rows.by_ids(db, [id])[0] if id else rows.by_key(db, memory, write)


def reinforce(db: Connection, note: StoredNote, statement: Statement) -> StoredNote:
    note.confidence = reinforced(note.confidence, note.reinforcements)
    note.reinforcements += 1
    if note.fades_from is not None:
        note.fades_from = max(note.fades_from, statement.at)
    rows.save(db, note)
    return _state(db, note, statement)


def require(db: Connection, user: str, key: str) -> StoredNote:
    memory = memories.find(db, user)
    note = rows.by_key(db, memory.id, key) if memory else None
    if note is None:
        raise NotFoundError(
            f"This user has no note with the id {key!r}. Search their notes for the right one."
        )
    return note


def correct(db: Connection, before: StoredNote, after: StoredNote, vector: bytes, now: int) -> StoredNote:
    """Replace a note by the caller's version, which reading its messages again will not undo."""
    claims = [rows.held_claim(note) for note in (before, after)]
    # The corrected value is the user's word as of now, so an older message that lands later does not beat it.
    corrected = now if before.current and claims[0] != claims[1] else before.corrected
    after = replace(after, edited=now, corrected=corrected, current=after.current or claims[1] is None)
    after.reworded = now if after.content != before.content else before.reworded
    statements.settle_sources(db, before.id)
    history.keep_former(db, before, after, now)
    rows.write(db, after, vector)
    statements.absorb_twins(db, after)
    statements.refresh(db, [after.id])
    statements.elect(db, [before, after])
    return rows.by_ids(db, [after.id])[0]


def _restate(db: Connection, twin: StoredNote, note: StoredNote, vector: bytes) -> None:
    """The latest wording of a claim is the one kept."""
    if note.at >= twin.at:
        twin.content, twin.details, twin.tags = note.content, note.details, note.tags
        twin.category, twin.importance, twin.context = note.category, note.importance, note.context
        rows.write(db, twin, vector)


def _state(db: Connection, note: StoredNote, statement: Statement) -> StoredNote:
    statements.add(db, note, [statement])
    statements.refresh(db, [note.id])
    return rows.by_ids(db, [note.id])[0]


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
        statements.refresh(db, statements.withdraw_message(db, memory, mark.event, mark.message))
    changes = db.total_changes
    marks.merge(db, memory, mark._replace(tags=own, inherited=inherited))
    return db.total_changes > changes


def restore_note(
    db: Connection, user: str, note: StoredNote, said: Sequence[Statement], vector: bytes, *, submitted: int
) -> bool:
    """Put an exported note back, whether or not its events have landed, and say whether anything changed.

    A note that was changed here since the export keeps that change. `submitted` is when the import was
    submitted: like any write, it yields only to a later `forget`.
    """
    tombstones = Tombstones(db, user)
    said = [s for s in said if not tombstones.covers(submitted, session=s.session, event=s.event or None)]
    if is_forgotten(db, user, replace(note, session=None, submitted=submitted)):
        return False
    note = replace(note, memory=memories.ensure(db, user).id)
    if not (_summary_may_land(db, note, submitted) if note.origin == "scheduler" else said):
        return False
    known = rows.by_key(db, note.memory, note.key)
    before = known and (known, _sources(db, known))
    if known and (known.edited, known.reinforcements) > (note.edited, note.reinforcements):
        note = known
    else:
        rows.write(db, note := _over(note, known), vector)
    _add_sources(db, note, said)
    statements.elect(db, [known] if known else [])
    return before != (rows.by_key(db, note.memory, note.key), _sources(db, note))


def _summary_may_land(db: Connection, note: StoredNote, submitted: int) -> bool:
    """A summary does not say which messages it quotes, so any erasure since may have been of one."""
    is_outranked = any(twin.origin != "scheduler" for twin in statements.twins(db, note))
    return not is_outranked and not erased_since(db, submitted)


def _over(note: StoredNote, known: StoredNote | None) -> StoredNote:
    """The exported note in the place of the known one, without undoing points or decay."""
    if known is None:
        return note
    note = replace(note, id=known.id, points=max(note.points, known.points), submitted=known.submitted)
    if (known.fades_from or 0) > (note.fades_from or 0):
        return replace(note, confidence=known.confidence, fades_from=known.fades_from)
    return note


def _sources(db: Connection, note: StoredNote) -> set[tuple[str, str]]:
    return {(statement.event, statement.key) for statement in statements.of_note(db, note.id)}


def _add_sources(db: Connection, note: StoredNote, said: Sequence[Statement]) -> None:
    statements.absorb_twins(db, note)
    present = _sources(db, note)
    statements.add(db, note, [one for one in said if (one.event, one.key) not in present])
    statements.refresh(db, [note.id])

"""The steps that every change to notes shares, which keep a note in line with its statements."""

from collections.abc import Collection, Iterable
from sqlite3 import Connection

from resonance_worker.language.terms import terms
from resonance_worker.notes import note_rows, note_statements
from resonance_worker.rules.note_confidence import confidence_after
from resonance_worker.rules.note_kinds import claim_of
from resonance_worker.rules.notes import StoredNote


def write(db: Connection, note: StoredNote, vector: bytes) -> None:
    """Save a note whose text is new. An empty `vector` keeps the one that it has."""
    note_rows.save(db, note)
    note_rows.set_terms(db, note, terms(note.content))
    note_rows.set_vector(db, note.id, vector)


def remove(db: Connection, notes: Collection[StoredNote]) -> int:
    note_rows.delete(db, notes)
    elect(db, notes)
    return len(notes)


def refresh(db: Connection, ids: Iterable[int]) -> int:
    """Follow a change in these notes' statements, and return how many were left with none and so removed."""
    notes = note_rows.by_ids(db, sorted(ids))
    unsupported = [note for note in notes if not _follow_statements(db, note)]
    note_rows.delete(db, unsupported)
    elect(db, notes)
    return len(unsupported)


def elect(db: Connection, notes: Iterable[StoredNote]) -> None:
    """Settle which note is current on each subject that these notes have."""
    claims = ((note.memory, claim_of(note.kind, note.category, note.details)) for note in notes)
    for memory, subject in {(memory, claim.subject) for memory, claim in claims if claim}:
        note_rows.elect(db, memory, subject)


def twins(db: Connection, note: StoredNote) -> list[StoredNote]:
    """The other notes that make the same claim."""
    claim = claim_of(note.kind, note.category, note.details)
    return (
        [twin for twin in note_rows.by_claim(db, note.memory, claim) if twin.id != note.id] if claim else []
    )


def absorb_twins(db: Connection, note: StoredNote) -> None:
    for twin in twins(db, note):
        note_statements.add(db, note, note_statements.of_note(db, twin.id))
        note_rows.delete(db, [twin])


def _follow_statements(db: Connection, note: StoredNote) -> bool:
    latest = note_statements.latest(db, note.id)
    if latest is None:
        return note.origin == "scheduler"
    note.at, note.submitted, note.session = latest.at, latest.submitted, latest.session
    note.event = latest.event or None
    if note.origin == "message":
        note.reinforcements = note_statements.count(db, note.id) - 1
        note.confidence = note.confidence if note.edited else confidence_after(note.reinforcements)
    note_rows.save(db, note)
    return True

"""Fading the confidence of notes that have not been reinforced."""

from typing import NamedTuple

from resonance_worker.journal.database import Journal
from resonance_worker.notes import rows, statements
from resonance_worker.rules.notes import DECAY_PERIOD, MIN_CONFIDENCE, faded

BATCH = 1000


class Decay(NamedTuple):
    """`decayed` counts the notes that lost confidence and are still there."""

    decayed: int
    deleted: int


def decay(journal: Journal, now: int, *, memory: int | None = None) -> Decay:
    """Fade the notes of one memory, or of all. Running it again at the same time changes nothing."""
    decayed = deleted = 0
    while _any_due(journal, now, memory):
        with journal.write() as db:
            notes = rows.fading(db, since_before=now - DECAY_PERIOD, memory=memory, limit=BATCH)
            for note in notes:
                note.confidence, note.fades_from = faded(note.confidence, since=note.fades_from or 0, now=now)
                rows.save(db, note)
            gone = statements.remove(db, [note for note in notes if note.confidence < MIN_CONFIDENCE])
        decayed, deleted = decayed + len(notes) - gone, deleted + gone
    return Decay(decayed, deleted)


def _any_due(journal: Journal, now: int, memory: int | None) -> bool:
    with journal.read() as db:
        return bool(rows.fading(db, since_before=now - DECAY_PERIOD, memory=memory, limit=1))

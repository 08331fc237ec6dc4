"""A copy of a memory in which every passage has a vector: the baseline for quality and for disk."""

import sqlite3
from contextlib import closing
from pathlib import Path

from resonance_worker.engine.backup import detach
from resonance_worker.journal import messages
from resonance_worker.journal.database import JOURNAL_FILE, Journal
from resonance_worker.language import passages
from resonance_worker.language.embedding import Embed
from resonance_worker.rules.records import Passage


def copy_with_every_passage(source: Path, target: Path, embed: Embed) -> None:
    """The journal alone. Its indexes are built when it is flushed."""
    with (
        closing(sqlite3.connect(source / JOURNAL_FILE)) as original,
        closing(sqlite3.connect(target / JOURNAL_FILE)) as copy,
    ):
        original.backup(copy)
    detach(target / JOURNAL_FILE)
    with closing(Journal(target / JOURNAL_FILE)) as journal, journal.write() as db:
        messages.drop_vectors(db)
        for memory, row, name, text in db.execute(
            "SELECT memory, id, name, content FROM messages"
        ).fetchall():
            if spans := passages.split(text):
                vectors = embed([passages.embedded_text(text[a:b], name) for a, b in spans]).astype("<f2")
                made = [Passage(*span, vector.tobytes()) for span, vector in zip(spans, vectors, strict=True)]
                messages.add_passages(db, memory, row, made)

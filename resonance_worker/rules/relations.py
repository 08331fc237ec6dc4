"""Who or what a name stands for in a user's life."""

from resonance_worker.rules.notes import NoteKind

KIND = NoteKind()

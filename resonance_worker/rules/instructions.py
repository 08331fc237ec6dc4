"""What a user has asked the agent to keep doing."""

from resonance_worker.rules.notes import NoteKind

KIND = NoteKind()

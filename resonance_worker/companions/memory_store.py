"""`MemoryStore`: typed memories that are reinforced by repetition and fade without it."""

from collections.abc import Iterable
from typing import cast

from producer.contract.errors import InvalidInputError
from producer.contract.ids import new_id
from producer.contract.unset import UNSET, Unset
from producer.notes import AddedNote, Note
from producer.surface import MemorySurface
from resonance_worker.companions.formulas import Memory, format_memories_for_prompt
from resonance_worker.companions.link import Link

KINDS = ("pattern", "preference", "baseline", "entity", "insight")


class MemoryStore:
    """One user's fading notes. It neither shows nor ages any of their other notes.

    With `embeddings=False`, duplicates are found by substring and recall ranks by confidence alone.
    """

    def __init__(self, memory: MemorySurface, *, user: str | Unset = UNSET, embeddings: bool = True) -> None:
        self._link = Link(memory)
        self.memory = memory
        self.user = self._link.user(user)
        self._embeddings = embeddings

    def store(self, kind: str, content: str) -> AddedNote:
        """Add a memory at confidence 0.5, or reinforce one of this kind that says the same."""
        if kind not in KINDS:
            raise InvalidInputError(f"kind must be one of {', '.join(KINDS)}.")
        return self.memory.add_note(
            content,
            user=self.user,
            kind=kind,
            fades=True,
            merge="embedding" if self._embeddings else "substring",
        )

    def recall(self, query: str | None = None, limit: int | None = 10) -> list[Note]:
        """Ranked by `0.7 × similarity + 0.3 × confidence` or, without a query, by confidence."""
        query = query if self._embeddings else None
        return self.memory.search_notes(
            query, user=self.user, kinds=KINDS, fades=True, order="similarity", limit=limit
        )

    def reinforce(self, id: str) -> Note:
        return cast(Note, self._link.call("notes/reinforce", user=self.user, id=id, request_id=new_id()))

    def decay(self) -> dict[str, int]:
        """Fade by 0.95 for each 30 days unreinforced, and delete under 0.1. The scheduler does this too."""
        return self._link.call("notes/decay", user=self.user)

    def get_all(self) -> list[Note]:
        return self.recall(limit=None)

    def format(self, memories: Iterable[Memory] | None = None) -> str:
        """The given memories, or else all, as a section of a system prompt."""
        return format_memories_for_prompt(self.get_all() if memories is None else memories)

    def advance_time(self, days: float) -> None:
        """Move the clock of an in-process memory ahead, for simulations."""
        advance = getattr(self.memory, "advance_time", None)
        if advance is None:
            raise InvalidInputError("The service keeps real time. Use a ResonanceMemory to simulate days.")
        advance(days)

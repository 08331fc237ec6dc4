"""`MemoryStore`: typed memories that repetition reinforces and time fades, and its arithmetic alone."""

import math
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import Any, cast

from typing_extensions import TypedDict

from producer.contract import times
from producer.contract.arguments import UNSET, Unset, new_id
from producer.contract.errors import InvalidInputError
from producer.contract.results import AddedNote, Note
from producer.memory import BaseMemory
from resonance_worker.companions.calls import MemoryCalls
from resonance_worker.rules import notes as rules

KINDS = ("pattern", "preference", "baseline", "entity", "insight")

Memory = Mapping[str, Any]
"""To the functions, a memory is any mapping with the keys that they use."""


class MemoryStore:
    """One user's fading notes. It neither shows nor ages any of their other notes.

    With `embeddings=False`, duplicates are found by substring and recall ranks by confidence alone.
    """

    def __init__(self, memory: BaseMemory, *, user: str | Unset = UNSET, embeddings: bool = True) -> None:
        self._calls = MemoryCalls(memory)
        self.memory = memory
        self.user = self._calls.user(user)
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
        return cast(Note, self._calls.call("notes/reinforce", user=self.user, id=id, request_id=new_id()))

    def decay(self) -> dict[str, int]:
        """Fade by 0.95 for each 30 days unreinforced, and delete under 0.1. The scheduler does this too."""
        return self._calls.call("notes/decay", user=self.user)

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


class DecayResult(TypedDict):
    memories: list[dict[str, Any]]
    decayed: int
    deleted: int


def compute_reinforcement(confidence: float, count: int) -> float:
    """`confidence + 0.1 / ln(count + 2)`, up to 1, where `count` is the reinforcements so far."""
    if count < 0:
        raise InvalidInputError("count must not be negative.")
    return rules.reinforced(confidence, count)


def apply_decay(
    memories: Iterable[Memory],
    *,
    now: str | datetime,
    factor: float = rules.DECAY_FACTOR,
    days: float = rules.DECAY_DAYS,
    min_confidence: float = rules.MIN_CONFIDENCE,
) -> DecayResult:
    """Copies of the memories that survive, faded by `factor` for every `days` since each one's `at`.

    A faded copy has `decayed_at`, so applying this to its own result changes nothing more.
    """
    present, period = times.parse_time(now, "now"), round(days * times.DAY)
    if period <= 0 or not 0 <= factor <= 1:
        raise InvalidInputError("days must be above 0, and factor from 0 to 1.")
    result = DecayResult(memories=[], decayed=0, deleted=0)
    for memory in memories:
        since = max(times.parse_time(memory.get(name, memory["at"]), name) for name in ("at", "decayed_at"))
        confidence, until = rules.faded(
            memory["confidence"], since=since, now=present, factor=factor, period=period
        )
        if until == since:
            result["memories"].append(dict(memory))
        elif confidence < min_confidence:
            result["deleted"] += 1
        else:
            result["memories"].append(
                {**memory, "confidence": confidence, "decayed_at": times.format_time(until)}
            )
            result["decayed"] += 1
    return result


def score_memories(
    memories: Iterable[Memory], embedding: Sequence[float] | None = None, *, limit: int | None = None
) -> list[dict[str, Any]]:
    """Copies with a `score`, best first: `0.7 × similarity + 0.3 × confidence`, or confidence alone.

    Similarity is between `embedding` and each memory's own, and is 0 for a memory without one.
    """
    scored = [{**memory, "score": _score(memory, embedding)} for memory in memories]
    return sorted(scored, key=lambda memory: -memory["score"])[:limit]


def cosine_similarity(a: Sequence[float], b: Sequence[float]) -> float:
    """0 if either vector has no length."""
    if len(a) != len(b):
        raise InvalidInputError(f"The vectors differ in size: {len(a)} and {len(b)}.")
    lengths = math.hypot(*a) * math.hypot(*b)
    return math.fsum(x * y for x, y in zip(a, b, strict=True)) / lengths if lengths else 0.0


def format_memories_for_prompt(memories: Iterable[Memory]) -> str:
    """A heading and one line for each memory, or "" for none. No content can start a line of its own."""
    lines = [" ".join(f"- [{_kind(memory)}] {memory['content']}".split()) for memory in memories]
    return "\n".join(["## Agent Memory", *lines]) if lines else ""


def _kind(memory: Memory) -> str:
    if not (kind := memory.get("kind") or memory.get("type")):
        raise InvalidInputError("Each memory needs a kind, under the key kind or type.")
    return str(kind)


def _score(memory: Memory, embedding: Sequence[float] | None) -> float:
    if embedding is None:
        return float(memory["confidence"])
    own = memory.get("embedding")
    return rules.score(0.0 if own is None else cosine_similarity(embedding, own), memory["confidence"])

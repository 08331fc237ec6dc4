"""The arithmetic of `MemoryStore` as pure functions. A memory here is any mapping with the keys used."""

import math
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import Any

from typing_extensions import TypedDict

from producer.contract import times
from producer.contract.errors import InvalidInputError
from resonance_worker.rules import note_confidence as rules

Memory = Mapping[str, Any]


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

"""What extraction hands to the store, and what it makes of a query."""

from dataclasses import dataclass, field
from typing import NamedTuple

from pydantic import Base64Bytes, SkipValidation

from producer.contract.events import Event

Pair = tuple[str, str]
"""Two different concepts, in sorted order."""

Period = tuple[int, int]
"""Microseconds since the epoch, from the first up to but excluding the second."""


class Passage(NamedTuple):
    """`content[start:end]` of a message, with its unit vector as little-endian float16."""

    start: int
    end: int
    vector: Base64Bytes


class Rest(NamedTuple):
    """What a worker left of a message for its store to do.

    Passages from `start` on have yet to be embedded, unless it is None. If the message is `unread`, its
    concepts and findings are missing or incomplete.
    """

    start: int | None
    unread: bool


@dataclass(frozen=True, slots=True)
class Reading:
    """What was found in one message."""

    concepts: list[str]
    passages: list[Passage]
    terms: list[str]
    periods: list[Period]
    rest: Rest | None = None


@dataclass(frozen=True, slots=True)
class Finding:
    """A statement in a message that becomes a note. `message` is its position in the event.

    `due_words` are those that its due time was read from, for a store that knows the user's zone.
    """

    message: int
    kind: str
    content: str
    category: str | None = None
    details: dict[str, str] = field(default_factory=dict)
    vector: Base64Bytes = b""
    due_words: str = ""


@dataclass(frozen=True, slots=True)
class Extraction:
    """An event with one reading per message, and the pairs that it strengthens.

    `embedder` and `lexicon` name what it was made with, so that a store can refuse a mismatch.
    """

    event: SkipValidation[Event]
    readings: list[Reading]
    pairs: list[Pair]
    embedder: str
    lexicon: str
    findings: list[Finding] = field(default_factory=list)

    @property
    def concepts(self) -> list[str]:
        return list(dict.fromkeys(concept for reading in self.readings for concept in reading.concepts))

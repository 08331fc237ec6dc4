"""The one record behind every kind of note, and how its confidence grows, fades and weighs in a ranking."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from producer.contract.results import Detail, Note, Origin
from producer.contract.times import DAY, format_time
from resonance_worker.rules import items

Details = Mapping[str, Detail]

ENDED, ALSO = "ended:", "also:"
"""How a claim's value starts when it is over, and when it holds beside another."""
CORRECTED_TO, CORRECTED_AT = "corrected_to", "corrected_at"
"""The details of a former version of a note: the id of the note, and when a caller changed it."""
REPLACED_BY, WITHDRAWS = "replaced_by", "withdraws"
"""Details in a kind that has `displaces`. A note that only withdraws others is never current itself."""
FIRST_CONFIDENCE = 0.5
ORDINARY = 0.5
IMPORTANT = 0.7
"""A summary of at least this importance outlives clean-up."""
KEEP_POINTS = 3
"""Retention spares a message that has been recalled this often."""

DECAY_FACTOR = 0.95
DECAY_DAYS = 30
DECAY_PERIOD = DECAY_DAYS * DAY
MIN_CONFIDENCE = 0.1
SIMILARITY_WEIGHT = 0.7
CONFIDENCE_WEIGHT = 0.3


class Claim(NamedTuple):
    """Notes with one subject compete, and those that also have one value are the same note."""

    subject: str
    value: str


@dataclass(frozen=True)
class NoteKind:
    """A row of `note_kinds.KINDS`. The defaults describe a plain fact, and any kind of a caller's own."""

    finder: str | None = None
    """The module in `language/findings` whose `FINDER` finds this kind in the user's messages."""
    claim: Callable[[str | None, Details], Claim | None] = lambda category, details: None
    """With a claim, a note replaces earlier ones on its subject, and saying it again reinforces it."""
    displaces: "Callable[[StoredNote, StoredNote, float], bool] | None" = None
    """For a kind whose subjects have no names: whether a later note ends an earlier, given their cosine."""
    implied: Callable[[str], Details] = lambda content: {}
    """The details that a caller's content gives, where the caller does not."""
    wording: Callable[[str | None, Details], str | None] = lambda category, details: None
    """The content, for a note that is given by its details alone."""
    reworded: Callable[[str | None, Details, str], Details] = lambda category, details, content: details
    """The details that agree with a caller's new content, so that the two never tell different stories."""
    topic: Callable[[str | None], str | None] = lambda category: None
    """Embedded before a terse content, since queries name the topic more often."""
    importance: Callable[[str | None, Details], float] = lambda category, details: ORDINARY
    checked: Callable[[Details], Details] = lambda details: details
    """A caller's details in their usual form. It raises InvalidInputError for those that make no sense."""
    categorised_by: str | None = None
    """The detail whose meaning gives the category, if the caller names none."""
    set_aside: Callable[[Details], bool] = lambda details: False
    """Whether a note is kept out of recall, as a completed reminder is."""
    daily: bool = False
    """A note stands for the day in `details.date`, which cannot change. Clean-up removes minor old ones."""


@dataclass(slots=True)
class StoredNote:
    """A note as the journal holds it; its schema explains the fields. `id` is 0 until it is saved."""

    memory: int
    key: str
    kind: str
    content: str
    at: int
    submitted: int
    origin: Origin = "caller"
    category: str | None = None
    confidence: float = FIRST_CONFIDENCE
    importance: float = ORDINARY
    tags: list[str] = field(default_factory=list)
    context: str | None = None
    details: dict[str, Detail] = field(default_factory=dict)
    points: int = 0
    reinforcements: int = 0
    current: bool = True
    session: str | None = None
    event: str | None = None
    edited: int = 0
    corrected: int = 0
    fades_from: int | None = None
    pinned: bool = False
    reworded: int = 0
    retired: int = 0
    id: int = 0

    @property
    def corrected_to(self) -> str | None:
        """If this is what a note said before a caller changed it, that note's id."""
        is_former = self.origin == "message" and CORRECTED_TO in self.details
        return str(self.details[CORRECTED_TO]) if is_former else None

    @property
    def is_item(self) -> bool:
        return self.kind == items.KIND

    def public(self, *, unwritten_points: int = 0) -> Note:
        return Note(
            id=self.key,
            kind=self.kind,
            content=self.content,
            category=self.category,
            confidence=self.confidence,
            importance=self.importance,
            tags=self.tags,
            context=self.context,
            details=self.details,
            points=self.points + unwritten_points,
            reinforcements=self.reinforcements,
            fades=self.fades_from is not None,
            pinned=self.pinned,
            origin=self.origin,
            current=self.current,
            retired_at=format_time(self.retired) if self.retired else None,
            session=self.session,
            event_id=self.event,
            at=format_time(self.at),
        )

    def texts(self) -> list[str]:
        """Every piece of free text, each of which may mention something that is to be forgotten."""
        tags = [tag.replace("_", " ") for tag in self.tags]
        if self.is_item:
            return [*items.texts(self.content, self.context, self.details), *tags]
        details = [text for pair in self.details.items() for text in pair if isinstance(text, str)]
        return [text for text in (self.content, self.context, self.category, *tags, *details) if text]


class Statement(NamedTuple):
    """One time that a note was said: in a message, or with `event` empty, in a caller's write."""

    event: str
    key: str
    session: str | None
    at: int
    submitted: int
    position: int = 0


def tag_key(tag: str) -> str:
    """Tags are compared as concepts are spelled, so "Video games" is `video_games`."""
    return "_".join(tag.casefold().lstrip("#").replace("_", " ").split())


def clears_the_bar(closeness: float, *, importance: float) -> bool:
    """Whether a note belongs in a recall. The more it matters, the looser the link may be.

    `closeness` is a cosine similarity. An ordinary note needs 0.38, and a vital one 0.2.
    """
    return closeness >= 0.38 - 0.36 * (importance - ORDINARY)


def reinforced(confidence: float, count: int) -> float:
    """The confidence after one more reinforcement, where `count` is the reinforcements so far."""
    return min(1.0, confidence + 0.1 / math.log(count + 2))


def confidence_after(reinforcements: int) -> float:
    confidence = FIRST_CONFIDENCE
    for count in range(reinforcements):
        confidence = reinforced(confidence, count)
        if confidence == 1:
            break
    return confidence


def faded(
    confidence: float, *, since: int, now: int, factor: float = DECAY_FACTOR, period: int = DECAY_PERIOD
) -> tuple[float, int]:
    """The confidence after the whole periods that have passed, and the time to count from next.

    Carrying that time forward makes the result the same however often decay runs.
    """
    periods = max(0, (now - since) // period)
    return confidence * factor**periods, since + periods * period


def score(similarity: float, confidence: float) -> float:
    return SIMILARITY_WEIGHT * similarity + CONFIDENCE_WEIGHT * confidence

"""The shapes of results. They are plain dicts, and later versions may add keys."""

from typing import Any, Literal, NotRequired

from typing_extensions import TypedDict

Detail = str | bool | int | float | None
Origin = Literal["caller", "message", "scheduler"]
Order = Literal["relevance", "similarity", "words", "importance", "confidence", "newest", "due"]
Selector = Literal[
    "user", "session", "event_id", "message_id", "concept", "note_id", "retention", "late_copy"
]


class Episode(TypedDict):
    """One remembered message, or the passage of a long one that matched.

    `revises` and `revised_by` are the ids of earlier and later messages on the same fact. `author` is the
    user who gave it to a shared `memory`. `title` and `heading` are those of a document's section.
    """

    id: str
    event_id: str
    role: str
    name: str | None
    text: str
    at: str
    session: str | None
    score: float
    revises: list[str]
    revised_by: list[str]
    memory: str
    author: str | None
    metadata: dict[str, Any]
    title: str | None
    heading: str | None
    explanation: NotRequired[dict[str, Any]]


class RecallResult(TypedDict):
    concepts: list[str]
    associations: dict[str, list[tuple[str, float]]]
    semantic_context: list[str]
    generation: int
    degraded: str | None
    episodes: list[Episode]
    notes: list[dict[str, Any]]
    explanation: NotRequired[dict[str, Any]]


class ContextBlock(TypedDict):
    """A block for a prompt, with the messages and notes that it quotes, the most useful first."""

    context: str
    message_ids: list[str]
    note_ids: list[str]
    tokens: int
    degraded: str | None


class Note(TypedDict):
    """Something known about a user. `current` is false once a later statement has superseded it."""

    id: str
    kind: str
    content: str
    category: str | None
    confidence: float
    importance: float
    tags: list[str]
    context: str | None
    details: dict[str, Detail]
    points: int
    reinforcements: int
    fades: bool
    pinned: bool
    origin: Origin
    current: bool
    retired_at: str | None
    session: str | None
    event_id: str | None
    at: str
    score: NotRequired[float]


class AddedNote(Note):
    """`created` is false for a repeated id, and for a duplicate that `reinforced` an earlier note."""

    created: bool
    reinforced: bool


class Stats(TypedDict):
    events: int
    messages: int
    notes: int
    concepts: int
    associations: int
    activations: int
    generation: int


class Remembered(TypedDict):
    concepts_found: int
    associations_created: int


class Merged(TypedDict):
    """How much was moved."""

    events: int
    messages: int
    notes: int
    associations: int


class FadedEdge(TypedDict):
    user: str
    a: str
    b: str
    strength: float


class Pruned(TypedDict):
    edges: int
    concepts: int
    sample: list[FadedEdge]


class Erasure(TypedDict):
    """The record of one erasure. `purged_at` is null while its bytes may be in the agent's files."""

    id: int
    at: str
    selector: Selector
    events: int
    messages: int
    notes: int
    associations: int
    concepts: int
    purged_at: str | None


class Counters(TypedDict):
    """What became of the events given to one `Producer` in this process."""

    accepted: int
    buffered: int
    sent: int
    spooled: int
    drained: int
    lost: dict[str, int]


def empty_recall(degraded: str | None) -> RecallResult:
    return {
        "concepts": [],
        "associations": {},
        "semantic_context": [],
        "generation": 0,
        "degraded": degraded,
        "episodes": [],
        "notes": [],
    }

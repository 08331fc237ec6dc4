"""Operations on tags: tagging a message, finding content by tag, and a session's last turns."""

import heapq
from collections import Counter
from collections.abc import Iterator
from sqlite3 import Connection
from typing import Annotated, Literal, NamedTuple

from pydantic import Field
from typing_extensions import TypedDict

from producer.contract.times import format_time
from resonance_worker.journal import concepts, marks, memories, messages, tagged
from resonance_worker.journal.points import Points
from resonance_worker.journal.tombstones import Tombstones
from resonance_worker.notes import rows, search
from resonance_worker.operations import note_fields as fields
from resonance_worker.operations.base import Access, Call, Id, Operation, Time, UserRequest
from resonance_worker.rules.notes import StoredNote, tag_key

TEXT_CHARS = 4000
Limit = Annotated[int, Field(ge=0, le=200, strict=True)]


class TagRequest(UserRequest):
    event_id: Id
    message_id: Id
    tags: fields.Tags = Field(default_factory=list)
    context_tags: fields.Tags = Field(
        default_factory=list, description="Tags of earlier turns in its session."
    )
    submitted: Time | None = None


class Tagged(TypedDict):
    tagged: bool


def tag(call: Call, request: TagRequest) -> Tagged:
    """Add tags to a stored message. `tagged` is false if there is no such message."""
    submitted = fields.submitted_at(request.submitted)
    with call.stores.journal.write() as db:
        memory = memories.find(db, request.user)
        if memory is None or not tagged.exists(db, memory.id, request.event_id, request.message_id):
            return {"tagged": False}
        tombstones = Tombstones(db, request.user)
        own, inherited = (
            [key for key in _keys(call, tags) if not tombstones.covers_text(submitted, [key])]
            for tags in (request.tags, request.context_tags)
        )
        mark = marks.Mark(request.event_id, request.message_id, 0, False, own, inherited)
        marks.merge(db, memory.id, mark)
    return {"tagged": True}


def _keys(call: Call, tags: list[str]) -> list[str]:
    keys = (tag_key(call.mask.text(tag))[: fields.MAX_LABEL_CHARS] for tag in tags)
    return [key for key in dict.fromkeys(keys) if key]


class TurnsRequest(UserRequest):
    session: Id
    limit: Limit = 10


class Turn(TypedDict):
    id: str
    event_id: str
    role: str
    text: str
    at: str
    tags: list[str]


class Turns(TypedDict):
    turns: list[Turn]
    now: str


def turns(call: Call, request: TurnsRequest) -> Turns:
    """A session's last messages, oldest first, each with its own tags, and the memory's present time."""
    found: list[Turn] = []
    with call.stores.journal.read() as db:
        if memory := memories.find(db, request.user):
            last = tagged.last_turns(db, memory.id, request.session, limit=request.limit, length=TEXT_CHARS)
            found = [_turn(db, memory.id, turn) for turn in last]
    return {"turns": found, "now": format_time(call.now)}


def _turn(db: Connection, memory: int, turn: tagged.TaggedMessage) -> Turn:
    given = marks.tags_of(db, memory, turn.event_id, turn.id, inherited=False)
    tags = list(dict.fromkeys(given + messages.concept_names(db, turn.row)))[: fields.MAX_TAGS]
    return Turn(
        id=turn.id, event_id=turn.event_id, role=turn.role, text=turn.text, at=format_time(turn.at), tags=tags
    )


class RelatedRequest(UserRequest):
    tags: fields.Tags
    limit: Limit = 10
    exclude_events: Annotated[list[Id], Field(max_length=200)] = Field(default_factory=list)


class RelatedContent(TypedDict):
    source: Literal["message", "note"]
    id: str
    event_id: str | None
    role: str | None
    text: str
    at: str
    matches: int
    points: int


class Related(TypedDict):
    content: list[RelatedContent]


class _Ranked(NamedTuple):
    matches: int
    points: int
    at: int
    row: int
    is_note: bool


def related(call: Call, request: RelatedRequest) -> Related:
    """Messages and notes by how many of the tags they have, then by points. Each earns a point."""
    points = call.stores.points
    with call.stores.journal.read() as db:
        memory = memories.find(db, request.user)
        if memory is None:
            return {"content": []}
        tags = _spellings(call, db, memory.id, request.tags)
        best = heapq.nlargest(
            request.limit, _ranked(db, memory.id, tags, points, set(request.exclude_events))
        )
        notes = {note.id: note for note in rows.by_ids(db, [one.row for one in best if one.is_note])}
        said = tagged.by_rows(db, [one.row for one in best if not one.is_note], length=TEXT_CHARS)
    points.award(said, [(memory.id, note.key) for note in notes.values()])
    return {"content": [_content(one, notes[one.row] if one.is_note else said[one.row]) for one in best]}


def _spellings(call: Call, db: Connection, memory: int, tags: list[str]) -> list[list[str]]:
    """Each tag as given and, unless it is a concept already, as the concept that it would be."""
    keys = _keys(call, tags)
    known = concepts.ids(db, memory, keys)
    spelled = []
    for key in keys:
        found = (
            []
            if key in known
            else call.language.query_concepts(key.replace("_", " "), call.stores.parameters.lexicon)
        )
        whole = [name for names in found[:1] for name in names if name.count("_") == key.count("_")]
        spelled.append(list(dict.fromkeys([key, *whole])))
    return spelled


def _ranked(
    db: Connection, memory: int, tags: list[list[str]], points: Points, skip: set[str]
) -> Iterator[_Ranked]:
    matches = Counter(row for spellings in tags for row in tagged.messages_tagged(db, memory, spellings))
    for row, event, earned, at in tagged.points_of(db, matches):
        if event not in skip:
            yield _Ranked(matches[row], earned + points.for_message(row), at, row, False)
    matches = Counter(
        id for spellings in tags for id in search.tagged(db, memory, spellings, limit=tagged.PER_TAG)
    )
    for note in rows.by_ids(db, list(matches)):
        yield _Ranked(
            matches[note.id], note.points + points.for_note(memory, note.key), note.at, note.id, True
        )


def _content(rank: _Ranked, found: StoredNote | tagged.TaggedMessage) -> RelatedContent:
    if isinstance(found, StoredNote):
        id, event, role, text = found.key, found.event, None, found.content[:TEXT_CHARS]
    else:
        id, event, role, text = found.id, found.event_id, found.role, found.text
    return RelatedContent(
        source="note" if rank.is_note else "message",
        id=id,
        event_id=event,
        role=role,
        text=text,
        at=format_time(rank.at),
        matches=rank.matches,
        points=rank.points,
    )


OPERATIONS = [
    Operation(
        "notes/tag",
        "Add tags to a message",
        TagRequest,
        Tagged,
        tag,
        access=Access.BOTH,
        creates=False,
        compares_vectors=True,
    ),
    Operation(
        "notes/related",
        "Find messages and notes by their tags",
        RelatedRequest,
        Related,
        related,
        access=Access.READ,
        compares_vectors=True,
    ),
    Operation(
        "notes/turns",
        "List a session's last messages",
        TurnsRequest,
        Turns,
        turns,
        access=Access.READ,
        compares_vectors=True,
    ),
]

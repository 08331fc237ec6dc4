"""Operations that show where what is known came from: a memory's outline, notes' sources and timelines."""

from sqlite3 import Connection

from typing_extensions import TypedDict

from producer.contract.results import Note
from producer.contract.times import DAY, format_time
from resonance_worker.journal import conversations, memories
from resonance_worker.journal.conversations import ShownMessage
from resonance_worker.notes import rows, statements, timeline
from resonance_worker.notes.timeline import Happening, Step
from resonance_worker.operations.base import Access, Call, Id, Operation, UserRequest
from resonance_worker.operations.conversations import PageRequest
from resonance_worker.operations.note_reading import SearchRequest, search_notes
from resonance_worker.rules.notes import Statement, StoredNote

_QUOTED = 300


class Outline(TypedDict):
    """`shared` names the memories that hold events which this user gave them."""

    known: bool
    kinds: list[str]
    shared: list[str]


def outline(call: Call, request: UserRequest) -> Outline:
    with call.stores.journal.read() as db:
        if (memory := memories.find(db, request.user)) is None:
            return {"known": False, "kinds": [], "shared": []}
        return {
            "known": True,
            "kinds": rows.kinds(db, memory.id),
            "shared": conversations.shared_by(db, memory.user),
        }


class SourcedNote(Note):
    """`source` is the latest message that said it. For a summary, it is the first message of the day."""

    source: ShownMessage | None
    edited_at: str | None


class SourcedNotes(TypedDict):
    notes: list[SourcedNote]
    total: int


def sourced_notes(call: Call, request: SearchRequest) -> SourcedNotes:
    found = search_notes(call, request)
    with call.stores.journal.read() as db:
        memory = memories.find(db, request.user)
        stored = [(note, rows.by_key(db, memory.id, note["id"])) for note in found["notes"]] if memory else []
        notes = [_sourced(db, shown, note) for shown, note in stored if note]
    return {"notes": notes, "total": found["total"]}


def _sourced(db: Connection, shown: Note, note: StoredNote) -> SourcedNote:
    edited = timeline.edited_at(db, note)
    said = next((one for one in reversed(statements.of_note(db, note.id)) if one.event), None)
    return {**shown, "source": _source(db, note, said), "edited_at": format_time(edited) if edited else None}


def _source(db: Connection, note: StoredNote, said: Statement | None) -> ShownMessage | None:
    row = None
    if said and said.event:
        row = conversations.find(db, note.memory, said.event, said.key)
    elif note.origin == "scheduler":
        row = conversations.first_of_day(db, note.memory, note.at // DAY)
    return conversations.shown(db, [row], characters=_QUOTED)[0] if row else None


class TimelineRequest(PageRequest):
    id: Id


class TimelineStep(TypedDict):
    """`content` is null where an edit has replaced a caller's words. `current` is whether it holds now."""

    at: str
    what: Happening
    note_id: str
    content: str | None
    current: bool
    source: ShownMessage | None


class Timeline(TypedDict):
    """A page, latest first. It is empty if there is no such note."""

    steps: list[TimelineStep]
    total: int


def note_timeline(call: Call, request: TimelineRequest) -> Timeline:
    with call.stores.journal.read() as db:
        memory = memories.find(db, request.user)
        note = rows.by_key(db, memory.id, request.id) if memory else None
        steps = timeline.timeline(db, note) if note else []
        return {
            "steps": [_step(db, one) for one in steps[request.offset :][: request.limit]],
            "total": len(steps),
        }


def _step(db: Connection, step: Step) -> TimelineStep:
    return {
        "at": format_time(step.at),
        "what": step.what,
        "note_id": step.note.key,
        "content": step.content,
        "current": step.note.current and step.content == step.note.content,
        "source": None if step.what in ("edited", "retired") else _source(db, step.note, step.statement),
    }


OPERATIONS = [
    Operation(
        "browse/memory",
        "Say whether a memory exists, and what it holds",
        UserRequest,
        Outline,
        outline,
        access=Access.READ,
    ),
    Operation(
        "browse/notes",
        "List or search notes, each with the message that it came from",
        SearchRequest,
        SourcedNotes,
        sourced_notes,
        access=Access.READ,
        compares_vectors=True,
    ),
    Operation(
        "browse/timeline",
        "List each time that a note's subject was stated or changed",
        TimelineRequest,
        Timeline,
        note_timeline,
        access=Access.READ,
    ),
]

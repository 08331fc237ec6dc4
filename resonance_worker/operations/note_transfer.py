"""Exporting a user's notes whole, and restoring them. The records here are a stored format."""

import json
from sqlite3 import Connection
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field
from typing_extensions import TypedDict

from producer.contract.errors import InvalidInputError
from producer.contract.results import Origin
from producer.contract.times import format_time
from resonance_worker.journal import marks, memories
from resonance_worker.notes import rows, statements, writes
from resonance_worker.operations import note_fields as fields
from resonance_worker.operations.base import Access, Call, Flag, Id, Operation, Time, UserRequest
from resonance_worker.operations.revisions import Fingerprints
from resonance_worker.rules.notes import FIRST_CONFIDENCE, ORDINARY, Statement, StoredNote

MAX_RECORDS = 1000
Count = Annotated[int, Field(ge=0, le=2**40, strict=True)]
ManyTags = Annotated[list[fields.Label], Field(max_length=10_000)]


class _Record(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, hide_input_in_errors=True)


class StatementRecord(_Record):
    event_id: Id | None = Field(None, description="Null for a caller's write.")
    id: Id
    session: Id | None = None
    at: Time
    submitted: Time
    position: Count = 0


class NoteRecord(_Record):
    type: Literal["note"]
    id: Id
    kind: fields.Kind
    content: fields.Content
    category: fields.Label | None = None
    confidence: fields.Share = FIRST_CONFIDENCE
    importance: fields.Share = ORDINARY
    tags: fields.Tags = Field(default_factory=list)
    context: fields.Context | None = None
    details: fields.Details = Field(default_factory=dict)
    points: Count = 0
    reinforcements: Count = 0
    pinned: Flag = False
    origin: Origin = "caller"
    current: Flag = Field(True, description="For people to read. It is worked out again from the statements.")
    at: Time
    submitted: Time | None = None
    edited: Time | None = None
    corrected: Time | None = None
    reworded: Time | None = None
    retired: Time | None = None
    fades_from: Time | None = None
    statements: list[StatementRecord] = Field(default_factory=list, max_length=1_000_000, fail_fast=True)


class MarkRecord(_Record):
    type: Literal["mark"]
    event_id: Id
    message_id: Id
    points: Count = 0
    settled: Flag = False
    withheld: Flag = False
    unlinked: Fingerprints = Field(default_factory=list)
    tags: ManyTags = Field(default_factory=list)
    context_tags: ManyTags = Field(default_factory=list)


class ExportRequest(UserRequest):
    after: Annotated[str, Field(max_length=8192)] | None = Field(None, description="The last page's `next`.")
    limit: int = Field(200, ge=1, le=MAX_RECORDS, strict=True)


class Exported(TypedDict):
    records: list[dict[str, Any]]
    next: str | None


def export(call: Call, request: ExportRequest) -> Exported:
    """A page of records: first the marks on messages, and then the notes."""
    stage, first, second = _place(request.after)
    call.stores.points.flush(call.stores.journal)
    with call.stores.journal.read() as db:
        memory = memories.find(db, request.user)
        if memory is None:
            return {"records": [], "next": None}
        if stage == "mark" and (
            held := marks.page(db, memory.id, after=(first, second), limit=request.limit)
        ):
            records = [_mark_record(mark) for mark in held]
            return {"records": records, "next": json.dumps(["mark", held[-1].event, held[-1].message])}
        page = rows.page(db, memory.id, after=first if stage == "note" else "", limit=request.limit)
        following = json.dumps(["note", page[-1].key, ""]) if len(page) == request.limit else None
        return {"records": [_note_record(db, note) for note in page], "next": following}


def _place(cursor: str | None) -> tuple[str, str, str]:
    try:
        stage, first, second = json.loads(cursor or '["mark", "", ""]')
        (stage + first + second).encode()
    except (ValueError, TypeError, AttributeError, RecursionError):
        raise InvalidInputError("after must be the `next` of an earlier page.") from None
    return stage, first, second


def _mark_record(mark: marks.Mark) -> dict[str, Any]:
    rare = {"withheld": mark.withheld, "unlinked": mark.unlinked}
    return {
        "type": "mark",
        "event_id": mark.event,
        "message_id": mark.message,
        "points": mark.points,
        "settled": mark.settled,
        "tags": mark.tags,
        "context_tags": mark.inherited,
        **{name: value for name, value in rare.items() if value},
    }


def _note_record(db: Connection, note: StoredNote) -> dict[str, Any]:
    shown = {name: value for name, value in note.public().items() if name in NoteRecord.model_fields}
    if not note.pinned:
        del shown["pinned"]  # An earlier release refuses a field that it does not know.
    moments = {"submitted": note.submitted, "edited": note.edited or None}
    moments |= {"corrected": note.corrected or None, "fades_from": note.fades_from}
    moments |= {"reworded": note.reworded or None, "retired": note.retired or None}
    said = [
        {
            "event_id": statement.event or None,
            "id": statement.key,
            "session": statement.session,
            "at": format_time(statement.at),
            "submitted": format_time(statement.submitted),
            "position": statement.position,
        }
        for statement in statements.of_note(db, note.id)
    ]
    dated = {name: format_time(moment) for name, moment in moments.items() if moment is not None}
    return {"type": "note", **shown, **dated, "statements": said}


class RestoreRequest(UserRequest):
    records: list[Annotated[NoteRecord | MarkRecord, Field(discriminator="type")]] = Field(
        max_length=MAX_RECORDS, fail_fast=True
    )
    submitted: Time | None = Field(None, description="A `forget` after this time drops what it covers.")


class Restored(TypedDict):
    restored: int
    skipped: int


def restore(call: Call, request: RestoreRequest) -> Restored:
    """Put records back, in the order of the export. `skipped` ones were here already, or are forgotten."""
    submitted = fields.submitted_at(request.submitted)
    marked = [record for record in request.records if isinstance(record, MarkRecord)]
    drafts = [_draft(call, record) for record in request.records if isinstance(record, NoteRecord)]
    vectors = fields.vectors_of(call, [note for note, _ in drafts])
    with call.stores.journal.write() as db:
        restored = sum(_restore_mark(call, db, request.user, record, submitted) for record in marked)
        for (note, said), vector in zip(drafts, vectors, strict=True):
            restored += writes.restore_note(db, request.user, note, said, vector, submitted=submitted)
    return {"restored": restored, "skipped": len(request.records) - restored}


def _restore_mark(call: Call, db: Connection, user: str, record: MarkRecord, submitted: int) -> bool:
    own, inherited = ([call.mask.text(tag) for tag in tags] for tags in (record.tags, record.context_tags))
    mark = marks.Mark(record.event_id, record.message_id, record.points, record.settled, own, inherited)
    mark = mark._replace(withheld=record.withheld, unlinked=record.unlinked)
    return writes.restore_mark(db, user, mark, submitted=submitted)


def _draft(call: Call, record: NoteRecord) -> tuple[StoredNote, list[Statement]]:
    same = record.model_dump(exclude={"type", "id", "current", "submitted", "statements"}, exclude_none=True)
    note = StoredNote(0, record.id, **same, submitted=record.submitted or record.at)
    note.details = fields.checked_details(note.kind, note.details)
    said = [
        Statement(one.event_id or "", one.id, one.session, one.at, one.submitted, one.position)
        for one in record.statements
    ]
    if not said and note.origin != "scheduler":
        said = [Statement("", note.key, None, note.at, note.submitted)]
    return fields.mask_note(call, note), said


OPERATIONS = [
    Operation(
        "notes/export",
        "Page through a memory's notes, with their history",
        ExportRequest,
        Exported,
        export,
        access=Access.READ,
    ),
    Operation(
        "notes/restore",
        "Put exported notes back",
        RestoreRequest,
        Restored,
        restore,
        access=Access.BOTH,
        compares_vectors=True,
    ),
]

"""Operations that change or remove notes."""

from dataclasses import replace

from pydantic import Field
from typing_extensions import TypedDict

from producer.contract import times
from producer.contract.errors import InvalidInputError, NotFoundError, UnavailableError
from producer.contract.results import Note
from resonance_worker.engine import tick
from resonance_worker.journal import memories
from resonance_worker.notes import decay, rows, statements, writes
from resonance_worker.operations import erasure, note_fields
from resonance_worker.operations.base import Access, Call, Flag, Id, Operation, Time, UserRequest
from resonance_worker.rules.note_kinds import kind_named, usual_importance, wording
from resonance_worker.rules.notes import IMPORTANT, StoredNote

UPDATE_ATTEMPTS = 5


class UpdateRequest(UserRequest):
    id: Id
    content: note_fields.Content | None = None
    category: note_fields.Label | None = None
    importance: note_fields.Share | None = None
    confidence: note_fields.Share | None = None
    tags: note_fields.Tags | None = None
    context: note_fields.Context | None = None
    pinned: Flag | None = None
    retired: Flag | None = Field(None, description="A retired note is history, until it is said again.")
    details: note_fields.Details | None = Field(
        None, description="Merged into the note's. A null removes one."
    )
    submitted: Time | None = None


def update(call: Call, request: UpdateRequest) -> Note:
    submitted = note_fields.submitted_at(request.submitted)
    # The models run outside the transaction, so that they never hold up events. Hence the second look.
    for _ in range(UPDATE_ATTEMPTS):
        with call.stores.journal.read() as db:
            before = writes.require(db, request.user, request.id)
        after = _changed(call, before, request)
        if after == before:
            return before.public()
        (vector,) = note_fields.vectors_of(call, [after])
        with call.stores.journal.write() as db:
            if writes.is_forgotten(db, request.user, replace(after, submitted=submitted, session=None)):
                raise NotFoundError(
                    "This change concerns something that was forgotten after it was submitted."
                )
            latest = writes.require(db, request.user, request.id)
            if replace(latest, points=before.points) == before:
                return writes.correct(
                    db, latest, replace(after, points=latest.points), vector, call.now
                ).public()
    raise UnavailableError("The note keeps being changed by others. Try again.")


def _changed(call: Call, before: StoredNote, request: UpdateRequest) -> StoredNote:
    given = request.model_dump(
        include={"content", "category", "confidence", "context", "pinned"}, exclude_none=True
    )
    if before.is_item and (given.keys() & {"content", "context", "category"} or request.details):
        raise InvalidInputError(
            "This note holds an item of a LangGraph store. Use the store to put a new value."
        )
    note, kind = replace(before, **given), kind_named(before.kind)
    if request.retired is not None:
        note.retired = (before.retired or max(call.now, before.at)) if request.retired else 0
    if before.pinned and not note.pinned and note.fades_from is not None:
        note.fades_from = call.now  # Or it would lose at once all that the pin had spared it.
    if request.details is None and note.content != before.content:
        note.details = dict(kind.reworded(note.category, note.details, note.content))
    note.details = note_fields.checked_details(note.kind, note.details | (request.details or {}))
    if kind.daily and note.details.get("date") != before.details.get("date"):
        raise InvalidInputError("A summary's date cannot change. Delete it, and save one for the other day.")
    if request.content is None and _wording(note) != _wording(before):
        note.content = _wording(note) or note.content
    note_fields.mask_note(call, note)
    _follow_meaning(call, before, note, keep_category=request.category is not None)
    note.tags = note.tags if request.tags is None else request.tags
    note.importance = note.importance if request.importance is None else request.importance
    return note_fields.mask_note(call, note)


def _wording(note: StoredNote) -> str | None:
    return wording(note.kind, note.category, note.details)


def _follow_meaning(call: Call, before: StoredNote, note: StoredNote, *, keep_category: bool) -> None:
    """What was derived from the old meaning is derived again, unless a caller had chosen it."""
    thing = note_fields.categorised_by(note)
    if thing and thing != note_fields.categorised_by(before) and not keep_category:
        note.category = note_fields.category_of(call, thing)
    if before.importance == usual_importance(before.kind, before.category, before.details):
        note.importance = usual_importance(note.kind, note.category, note.details)
    is_reworded = (note.content, note.category) != (before.content, before.category)
    if is_reworded and before.tags == note_fields.default_tags(call, before):
        note.tags = note_fields.default_tags(call, note)


class DeleteRequest(UserRequest):
    id: Id
    submitted: Time | None = None


class Deleted(TypedDict):
    deleted: bool


def delete(call: Call, request: DeleteRequest) -> Deleted:
    forgetting = erasure.ForgetRequest.model_construct(
        agent=request.agent, user=request.user, note_id=request.id, submitted=request.submitted
    )
    return {"deleted": erasure.forget_selected(call, forgetting)["notes"] > 0}


class Decayed(TypedDict):
    decayed: int
    deleted: int


def decay_notes(call: Call, request: UserRequest) -> Decayed:
    with call.stores.journal.read() as db:
        memory = memories.find(db, request.user)
    decayed, deleted = decay.decay(call.stores.journal, call.now, memory=memory.id) if memory else (0, 0)
    return {"decayed": decayed, "deleted": deleted}


class CleanupRequest(UserRequest):
    days: note_fields.Days = Field(description="How many days to keep.")


class Cleaned(TypedDict):
    summaries: int
    messages: int


def cleanup(call: Call, request: CleanupRequest) -> Cleaned:
    """Remove the text of old messages, and old summaries that are not important."""
    before = call.now - round(request.days * times.DAY)
    call.stores.points.flush(call.stores.journal)
    with call.stores.journal.write() as db:
        memory = memories.find(db, request.user)
        if memory is None:
            return {"summaries": 0, "messages": 0}
        # A summary is dated at the start of its day, and is old only once all of that day is.
        old = rows.minor_summaries(db, memory.id, before=before - times.DAY, importance=IMPORTANT)
        summaries = statements.remove(db, old)
    return {"summaries": summaries, "messages": tick.expire(call.stores, before, memory.id)}


OPERATIONS = [
    Operation(
        "notes/update",
        "Change a note",
        UpdateRequest,
        Note,
        update,
        access=Access.BOTH,
        creates=False,
        compares_vectors=True,
    ),
    Operation(
        "notes/delete",
        "Delete a note",
        DeleteRequest,
        Deleted,
        delete,
        access=Access.WRITE,
        creates=False,
        compares_vectors=True,
    ),
    Operation(
        "notes/decay",
        "Lower the confidence of notes that fade",
        UserRequest,
        Decayed,
        decay_notes,
        access=Access.BOTH,
        creates=False,
        compares_vectors=True,
    ),
    Operation(
        "notes/cleanup",
        "Remove old messages and minor summaries",
        CleanupRequest,
        Cleaned,
        cleanup,
        access=Access.BOTH,
        creates=False,
        compares_vectors=True,
    ),
]

"""Operations that add to notes: writing one, and reinforcing one."""

import heapq
from functools import partial
from sqlite3 import Connection
from typing import Literal

import numpy as np
from pydantic import Field

from producer.contract import limits, times
from producer.contract.arguments import new_id
from producer.contract.errors import InvalidInputError, NotFoundError
from producer.contract.results import AddedNote, Note
from resonance_worker.journal import memories
from resonance_worker.notes import duplicates, rows, search, statements, writes
from resonance_worker.operations import note_fields as fields
from resonance_worker.operations.base import Access, Call, Flag, Id, Operation, Time, UserRequest
from resonance_worker.rules.note_kinds import kind_named, usual_importance, wording
from resonance_worker.rules.notes import FIRST_CONFIDENCE, Statement, StoredNote

DUPLICATE_CANDIDATES = 20


class AddRequest(UserRequest):
    content: fields.Content | None = Field(
        None, description="A preference or profile entry can word its own."
    )
    kind: fields.Kind = "fact"
    category: fields.Label | None = None
    importance: fields.Share | None = None
    confidence: fields.Share = FIRST_CONFIDENCE
    tags: fields.Tags | None = Field(None, description="By default, the concepts of the content.")
    context: fields.Context | None = None
    details: fields.Details = Field(default_factory=dict)
    session: Id | None = None
    at: Time | None = None
    id: Id | None = Field(None, description="Repeating an id changes nothing, which makes a retry safe.")
    submitted: Time | None = None
    fades: Flag = Field(False, description="Lose confidence while not reinforced, and be deleted in the end.")
    pinned: Flag = Field(False, description="Put it in every context block, and keep it from fading.")
    merge: Literal["embedding", "substring"] | None = Field(
        None, description="Reinforce a duplicate instead."
    )


def add(call: Call, request: AddRequest) -> AddedNote:
    note = _described(call, _drafted(call, request), request)
    (vector,) = fields.vectors_of(call, [note])
    with call.stores.journal.write() as db:
        if writes.is_forgotten(db, request.user, note):
            raise NotFoundError("This note was forgotten after it was submitted, so it has not been stored.")
        note.memory = memories.ensure(db, request.user).id
        added = writes.add(db, note, vector, partial(_duplicate, call, db, note, vector, request.merge))
    return {**added.note.public(), "created": added.created, "reinforced": added.reinforced}


def _drafted(call: Call, request: AddRequest) -> StoredNote:
    kind, at = request.kind, call.now if request.at is None else request.at
    dated = {"date": times.format_time(at)} if kind_named(kind).daily else {}
    implied = kind_named(kind).implied(request.content or "")
    details = fields.checked_details(kind, {**dated, **implied, **request.details})
    at = times.parse_time(details["date"]) if dated and "date" in details else at
    if at > call.now + limits.MAX_DAYS_AHEAD * times.DAY:
        raise InvalidInputError(f"at is over the limit of {limits.MAX_DAYS_AHEAD} days ahead.")
    content = request.content or wording(kind, request.category, details)
    if content is None:
        raise InvalidInputError("content is required.")
    note = StoredNote(0, request.id or new_id(), kind, content, at, fields.submitted_at(request.submitted))
    note.category, note.context, note.session = request.category, request.context, request.session
    note.details, note.tags, note.confidence = details, request.tags or [], request.confidence
    note.fades_from, note.pinned = at if request.fades else None, request.pinned
    return fields.mask_note(call, note)


def _described(call: Call, note: StoredNote, request: AddRequest) -> StoredNote:
    """Fill in what the caller left out. The note is masked by now, so no secret can become a tag."""
    if note.category is None and (thing := fields.categorised_by(note)):
        note.category = fields.category_of(call, thing)
    if request.tags is None:
        note.tags = fields.default_tags(call, note)
    usual = usual_importance(note.kind, note.category, note.details)
    note.importance = usual if request.importance is None else request.importance
    return note


def _duplicate(
    call: Call, db: Connection, note: StoredNote, vector: bytes, merge: str | None
) -> StoredNote | None:
    if merge is None:
        return None
    wanted = search.Filter(note.memory, kinds=[note.kind], fades=note.fades_from is not None, completed=False)
    notes = search.scan(db, wanted, np.frombuffer(vector, "<f2").astype(np.float32))
    alike = (other for other in notes if _is_alike(note.content, other, merge))
    for other in heapq.nlargest(
        DUPLICATE_CANDIDATES, alike, lambda o: (o.content == note.content, o.similarity)
    ):
        if not duplicates.differ(note.content, other.content, partial(_names, call)):
            return rows.by_ids(db, [other.id])[0]
    return None


def _is_alike(content: str, other: search.ScannedNote, merge: str) -> bool:
    # The vectors of long texts cover only their beginnings, so they cannot vouch for the rest.
    if max(len(content), len(other.content)) > duplicates.LONGEST_COMPARED:
        return content == other.content
    if merge == "substring":
        return duplicates.contains(content, other.content)
    return other.similarity >= duplicates.SAME_MEANING or content == other.content


def _names(call: Call, text: str) -> list[str]:
    return duplicates.possible_names(call.language.parse(text, call.stores.parameters.lexicon))


class ReinforceRequest(UserRequest):
    id: Id
    request_id: Id | None = Field(None, description="Repeating it changes nothing, which makes a retry safe.")


def reinforce(call: Call, request: ReinforceRequest) -> Note:
    statement = Statement("", request.request_id or new_id(), None, call.now, times.stamp())
    with call.stores.journal.write() as db:
        note = writes.require(db, request.user, request.id)
        if note.origin != "caller":
            raise InvalidInputError(
                "A note made from messages is reinforced only by the user saying it again."
            )
        if statements.note_written_by(db, note.memory, statement.key) is None:
            # Agreeing with a note is no second source for it: it still goes with its session.
            note = writes.reinforce(db, note, statement._replace(session=note.session))
    return note.public()


OPERATIONS = [
    Operation(
        "notes/add", "Add a note", AddRequest, AddedNote, add, access=Access.BOTH, compares_vectors=True
    ),
    Operation(
        "notes/reinforce",
        "Raise a note's confidence",
        ReinforceRequest,
        Note,
        reinforce,
        access=Access.BOTH,
        creates=False,
        compares_vectors=True,
    ),
]

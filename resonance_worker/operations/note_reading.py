"""Operations that read: searching notes, and showing what would be found in a text."""

import json
from collections.abc import Iterator
from sqlite3 import Connection
from typing import Annotated

from pydantic import Field
from typing_extensions import TypedDict

from producer.contract import times
from producer.contract.limits import MAX_NOTES_PAGE
from producer.contract.results import Note, Order
from resonance_worker.journal import memories
from resonance_worker.language import findings
from resonance_worker.language.terms import terms
from resonance_worker.notes import rows, search
from resonance_worker.notes.search import Filter
from resonance_worker.operations import note_fields as fields
from resonance_worker.operations.base import Access, Call, Flag, Id, Operation, Request, UserRequest
from resonance_worker.recall.notes import SHARED_WORDS_BONUS
from resonance_worker.rules.note_kinds import EMBEDDED_CHARS
from resonance_worker.rules.notes import score

LOOSELY_RELATED = 0.2
TAG_WORD = 2
QUERY_TERMS = 100
EXTRACTED_CHARS = 20_000


class SearchRequest(UserRequest):
    query: fields.Query | None = None
    ids: Annotated[list[Id], Field(max_length=MAX_NOTES_PAGE)] | None = None
    kinds: Annotated[list[fields.Kind], Field(max_length=100)] | None = None
    category: fields.Label | None = None
    tags: fields.Tags | None = Field(None, description="A note needs one of them.")
    min_importance: fields.Share | None = None
    days: fields.Days | None = Field(None, description="Only notes from this many days back.")
    completed: Flag | None = None
    fades: Flag | None = None
    pinned: Flag | None = None
    history: Flag = Field(False, description="Include superseded notes.")
    order: Order | None = Field(
        None, description="By default relevance with a query, and importance without."
    )
    limit: int = Field(20, ge=0, le=MAX_NOTES_PAGE, strict=True)
    offset: int = Field(0, ge=0, le=2**40, strict=True)


class Found(TypedDict):
    notes: list[Note]
    total: int


def search_notes(call: Call, request: SearchRequest) -> Found:
    with call.stores.journal.read() as db:
        memory = memories.find(db, request.user)
        if memory is None:
            return {"notes": [], "total": 0}
        scores, total = _page(call, db, _filter(call, request, memory.id), request)
        notes = rows.by_ids(db, list(scores))
    points = call.stores.points
    found = [note.public(unwritten_points=points.for_note(memory.id, note.key)) for note in notes]
    for note, shown in zip(notes, found, strict=True):
        if (value := scores[note.id]) is not None:
            shown["score"] = round(value, 6)
    return {"notes": found, "total": total}


def _filter(call: Call, request: SearchRequest, memory: int) -> Filter:
    same = request.model_dump(
        include={"ids", "kinds", "category", "tags", "min_importance", "completed", "fades", "pinned"}
    )
    since = None if request.days is None else call.now - round(request.days * times.DAY)
    return Filter(memory, **same, since=since, current=None if request.history else True)


def _page(
    call: Call, db: Connection, wanted: Filter, request: SearchRequest
) -> tuple[dict[int, float | None], int]:
    """The ids of the page's notes in order, each with its score if it has one, and the count of all pages."""
    query, order = (request.query or "").strip(), request.order or "relevance"
    if order in ("relevance", "similarity", "words"):
        if query:
            scores = dict(_scores(call, db, wanted, query, order))
            ranked = sorted(scores, key=lambda id: (-scores[id], -id))[request.offset :][: request.limit]
            return {id: scores[id] for id in ranked}, len(scores)
        order = "confidence" if order == "similarity" else "importance"
    elif query:
        matching = dict(_scores(call, db, wanted, query, "relevance"))
        ids = [id for id in search.sorted_ids(db, wanted, order, limit=-1, offset=0) if id in matching]
        return {id: matching[id] for id in ids[request.offset :][: request.limit]}, len(ids)
    ids = search.sorted_ids(db, wanted, order, limit=request.limit, offset=request.offset)
    return dict.fromkeys(ids), search.count(db, wanted)


def _scores(
    call: Call, db: Connection, wanted: Filter, query: str, order: Order
) -> Iterator[tuple[int, float]]:
    words = list(dict.fromkeys(terms(query)))[:QUERY_TERMS]
    in_content = search.term_counts(db, wanted.memory, words)
    vector = None if order == "words" else call.language.embed([query[:EMBEDDED_CHARS]])[0]
    for note in search.scan(db, wanted, vector):
        if order == "similarity":
            yield note.id, score(note.similarity, note.confidence)
            continue
        in_tags = len(set(words).intersection(terms(" ".join(json.loads(note.tags)))))
        shared = max(in_content[note.id], in_tags)
        if order == "words" and shared:
            yield note.id, in_content[note.id] + TAG_WORD * in_tags + note.importance
        elif shared or note.similarity >= LOOSELY_RELATED:
            bonus = SHARED_WORDS_BONUS * shared / max(1, len(words))
            yield note.id, score(min(1.0, note.similarity + bonus), note.confidence)


class ExtractRequest(Request):
    text: fields.Query


class FoundInText(TypedDict):
    kind: str
    content: str
    category: str | None
    details: dict[str, str]


class Extracted(TypedDict):
    findings: list[FoundInText]
    tags: list[str]


def extract(call: Call, request: ExtractRequest) -> Extracted:
    """What would come of a user's saying this now. Nothing is stored."""
    text, found = request.text[:EXTRACTED_CHARS], []
    if findings.worth_parsing(text):
        doc = call.language.parse(text, call.stores.parameters.lexicon)
        found = findings.complete(findings.find(doc, message=0, at=call.now), call.language.embed)
    return {
        "findings": [
            {"kind": f.kind, "content": f.content, "category": f.category, "details": f.details}
            for f in found
        ],
        "tags": fields.concepts_of(call, text),
    }


OPERATIONS = [
    Operation(
        "notes/search",
        "List or search notes",
        SearchRequest,
        Found,
        search_notes,
        access=Access.READ,
        compares_vectors=True,
    ),
    Operation(
        "notes/extract",
        "Show the notes that a text would give, storing nothing",
        ExtractRequest,
        Extracted,
        extract,
        access=Access.READ,
        compares_vectors=True,
    ),
]

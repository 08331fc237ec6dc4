"""Operations on items, which LangGraph's store is built on. `notes/delete` removes one."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from sqlite3 import Connection
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator
from typing_extensions import TypedDict

from producer.contract.errors import NotFoundError
from producer.contract.limits import MAX_NOTES_PAGE
from producer.contract.text import clean
from producer.contract.times import format_time
from resonance_worker.journal import memories
from resonance_worker.journal.tombstones import Tombstones
from resonance_worker.notes import items as stored_items
from resonance_worker.notes.items import Entry
from resonance_worker.operations import note_fields as fields
from resonance_worker.operations.base import Access, Call, Operation, Request, Time, UserRequest
from resonance_worker.operations.erasure import Selected
from resonance_worker.rules import items
from resonance_worker.rules.note_kinds import EMBEDDED_CHARS
from resonance_worker.rules.notes import StoredNote

MAX_LABELS = 32


def _exact(text: str) -> str:
    if clean(text) != text:
        raise ValueError("must not hold NUL or a lone surrogate")
    return text


def _json_object(text: str) -> str:
    if items.parsed(text) is None:
        raise ValueError("must be the JSON text of an object")
    return text


def _checked_filter(conditions: dict[str, Any]) -> dict[str, Any]:
    items.check_filter(list(conditions.values()))
    return conditions


Label = Annotated[str, Field(max_length=256, pattern=r"^[^.]+$"), AfterValidator(_exact)]
Prefix = Annotated[list[Label], Field(max_length=MAX_LABELS)]
Offset = Annotated[int, Field(ge=0, le=2**40, strict=True)]
Limit = Annotated[int, Field(ge=0, le=MAX_NOTES_PAGE, strict=True)]


class ItemRequest(UserRequest):
    namespace: list[Label | None] = Field(
        min_length=1,
        max_length=MAX_LABELS,
        description="A null stands for the user's name.",
        examples=[["memories", None]],
    )
    item_key: Annotated[str, AfterValidator(_exact)] = Field(max_length=fields.MAX_LABEL_CHARS)

    @property
    def note_id(self) -> str:
        return items.note_id(items.path_of(self.namespace), self.item_key)


class PutItemRequest(ItemRequest):
    value: Annotated[str, AfterValidator(_exact), AfterValidator(_json_object)] = Field(
        max_length=fields.MAX_CONTENT_CHARS,
        description="An object as JSON text, which comes back exactly. It is not masked.",
        examples=['{"food": "pizza"}'],
    )
    text: fields.Content | None = Field(
        None, description="What search and recall go by. Without it, neither."
    )
    submitted: Time | None = None


class PutItem(TypedDict):
    """The id of the note that holds the item."""

    id: str


def put(call: Call, request: PutItemRequest) -> PutItem:
    submitted = fields.submitted_at(request.submitted)
    note = StoredNote(0, request.note_id, items.KIND, request.text or items.NO_TEXT, call.now, submitted)
    note.context = request.value
    note.details = {
        "namespace": items.path_of(request.namespace),
        "key": request.item_key,
        "created": call.now,
        "indexed": request.text is not None,
    }
    (vector,) = fields.vectors_of(call, [fields.mask_note(call, note)])
    with call.stores.journal.write() as db:
        # Deleting a key does not bar it: by another machine's clock, the next put could seem to come first.
        tombstones = Tombstones(db, request.user)
        if tombstones.covers(submitted) or tombstones.covers_text(submitted, note.texts()):
            raise NotFoundError("This item was forgotten after it was submitted, so it has not been stored.")
        note.memory = memories.ensure(db, request.user).id
        stored_items.put(db, note, vector)
    return {"id": note.key}


class Item(TypedDict):
    """`value` is JSON text. `score` is the cosine with the query."""

    namespace: list[str]
    item_key: str
    value: str
    created_at: str
    updated_at: str
    score: float | None


class Items(TypedDict):
    items: list[Item]


def get(call: Call, request: ItemRequest) -> Items:
    with call.stores.journal.read() as db:
        entry = stored_items.entry(db, request.user, request.note_id)
        return {"items": list(_passing(db, [entry] if entry else [], {}, {}))}


class _ListingRequest(Request):
    user: Selected = Field(None, description="Without it, the items of all users.")
    offset: Offset = 0

    @model_validator(mode="after")
    def _check_user(self) -> Self:
        if self.user is None and "user" in self.model_fields_set:
            raise ValueError("user must not be null. Leave it out for the items of all users")
        return self


class SearchItemsRequest(_ListingRequest):
    prefix: Prefix = Field(default_factory=list)
    query: fields.Query | None = Field(None, description="Without it, the oldest come first.")
    filter: Annotated[dict[str, Any], AfterValidator(_checked_filter)] = Field(default_factory=dict)
    limit: Limit = 10


def search(call: Call, request: SearchItemsRequest) -> Items:
    prefix, query = tuple(request.prefix), (request.query or "").strip()
    vector = call.language.embed([query[:EMBEDDED_CHARS]])[0] if query else None
    with call.stores.journal.read() as db:
        listed = stored_items.entries(db, request.user)
        entries = sorted(entry for entry in listed if entry.namespace[: len(prefix)] == prefix)
        indexed = [entry.id for entry in entries if entry.is_indexed]
        scores = {} if vector is None else stored_items.cosines(db, indexed, vector)
        entries.sort(key=lambda entry: (entry.id not in scores, -scores.get(entry.id, 0.0)))
        # Without a filter, the values of earlier pages need not be read.
        unread = 0 if request.filter else request.offset
        found, start = _passing(db, entries[unread:], request.filter, scores), request.offset - unread
        return {"items": list(islice(found, start, start + request.limit))}


def _passing(
    db: Connection, entries: Iterable[Entry], conditions: Mapping[str, Any], scores: Mapping[int, float]
) -> Iterator[Item]:
    for entry in entries:
        text, at = stored_items.stored(db, entry.id)
        if text and (value := items.parsed(text)) is not None and items.passes(value, conditions):
            yield Item(
                namespace=list(entry.namespace),
                item_key=entry.key,
                value=text,
                created_at=format_time(max(0, min(entry.created, at))),
                updated_at=format_time(at),
                score=scores.get(entry.id),
            )


class NamespaceMatch(BaseModel):
    """A label of `*` matches any."""

    model_config = ConfigDict(extra="forbid", hide_input_in_errors=True)

    end: Literal["prefix", "suffix"]
    labels: Prefix

    def holds(self, namespace: items.Namespace) -> bool:
        step = 1 if self.end == "prefix" else -1
        return items.starts_with(namespace[::step], self.labels[::step])


class NamespacesRequest(_ListingRequest):
    matches: list[NamespaceMatch] = Field(default_factory=list, max_length=MAX_LABELS)
    max_depth: Offset | None = None
    limit: Limit = 100


class Namespaces(TypedDict):
    namespaces: list[list[str]]


def list_namespaces(call: Call, request: NamespacesRequest) -> Namespaces:
    with call.stores.journal.read() as db:
        every = {entry.namespace for entry in stored_items.entries(db, request.user)}
    cut = {one[: request.max_depth] for one in every if all(match.holds(one) for match in request.matches)}
    return {"namespaces": [list(one) for one in sorted(cut)[request.offset :][: request.limit]]}


OPERATIONS = [
    Operation(
        "items/put",
        "Store an item, in place of any with its namespace and key",
        PutItemRequest,
        PutItem,
        put,
        access=Access.BOTH,
        compares_vectors=True,
    ),
    Operation(
        "items/get", "Get an item, as a list of one or none", ItemRequest, Items, get, access=Access.READ
    ),
    Operation(
        "items/search",
        "List or search the items under a namespace",
        SearchItemsRequest,
        Items,
        search,
        access=Access.READ,
        compares_vectors=True,
    ),
    Operation(
        "items/namespaces",
        "List the namespaces that hold items",
        NamespacesRequest,
        Namespaces,
        list_namespaces,
        access=Access.READ,
    ),
]

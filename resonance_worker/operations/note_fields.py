"""The fields of a note as a caller gives them: their limits, and what is derived from them."""

from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field, StrictBool, StrictFloat, StrictInt

from producer.contract import limits, times
from producer.contract.errors import InvalidInputError
from producer.contract.results import Detail
from producer.contract.text import clean
from resonance_worker.language.findings import meanings
from resonance_worker.operations.base import Call
from resonance_worker.rules.note_kinds import EMBEDDED_CHARS, claim_of, gist, kind_named, usual_tags
from resonance_worker.rules.notes import StoredNote

MAX_CONTENT_CHARS = 100_000
MAX_DETAIL_CHARS = 10_000
MAX_DETAILS = 100
MAX_TAGS = 100
MAX_LABEL_CHARS = 1024
DEFAULT_TAGS = 16


def _storable(value: Any) -> Any:
    return clean(value) if isinstance(value, str) else value


def _not_blank(value: str) -> str:
    if value.isspace():
        raise ValueError("must not be blank")
    return value


_Storable = BeforeValidator(_storable)
_NotBlank = AfterValidator(_not_blank)

Content = Annotated[str, Field(min_length=1, max_length=MAX_CONTENT_CHARS), _Storable, _NotBlank]
Context = Annotated[str, Field(max_length=MAX_CONTENT_CHARS), _Storable]
Query = Annotated[str, Field(max_length=limits.MAX_QUERY_CHARS), _Storable]
Label = Annotated[str, Field(min_length=1, max_length=MAX_LABEL_CHARS), _Storable, _NotBlank]
Kind = Annotated[str, Field(pattern=r"^[a-z][a-z0-9_]{0,39}$")]
Share = Annotated[float, Field(ge=0, le=1, strict=True)]
Days = Annotated[float, Field(ge=0, le=100_000, strict=True)]
Tags = Annotated[list[Label], Field(max_length=MAX_TAGS)]
DetailValue = (
    StrictBool
    | Annotated[StrictInt, Field(ge=-(2**63), lt=2**63)]
    | StrictFloat
    | Annotated[str, Field(max_length=MAX_DETAIL_CHARS), _Storable]
    | None
)
Details = Annotated[dict[Label, DetailValue], Field(max_length=MAX_DETAILS)]


def checked_details(kind: str, details: dict[str, Detail]) -> dict[str, Detail]:
    """The details without their nulls, with those that a kind gives a meaning to in their usual form."""
    details = {name: value for name, value in details.items() if value is not None}
    if len(details) > MAX_DETAILS:
        raise InvalidInputError(f"A note has at most {MAX_DETAILS} details.")
    return dict(kind_named(kind).checked(details))


def submitted_at(given: int | None) -> int:
    """A write stamped far ahead would slip past `forget`."""
    present = times.stamp()
    if given is not None and given > present + limits.MAX_SUBMITTED_DAYS_AHEAD * times.DAY:
        raise InvalidInputError("submitted is more than a day ahead. Check the sender's clock.")
    return present if given is None else given


def mask_note(call: Call, note: StoredNote) -> StoredNote:
    mask = call.mask
    note.content, note.tags = mask.text(note.content), [mask.text(tag) for tag in note.tags]
    if note.is_item:
        # Its key must come back as it was put.
        note.context = note.context and mask.item(note.context)
    else:
        note.details = mask.json(note.details)
        note.context = note.context and mask.text(note.context)
        note.category = note.category and mask.text(note.category)
    note.tags = list(dict.fromkeys(note.tags))
    return note


def vectors_of(call: Call, notes: list[StoredNote]) -> list[bytes]:
    """Embed notes for the journal, which from then on is bound to this embedder."""
    if not notes:
        return []
    rows = call.language.embed([gist(note) for note in notes])
    call.stores.check_embedder(call.language.embedder_name, rows.shape[1])
    if call.stores.embedder is None:
        with call.stores.journal.write() as db:
            call.stores.record_embedder(db, call.language.embedder_name, rows.shape[1])
    return [row.tobytes() for row in rows.astype("<f2")]


def concepts_of(call: Call, text: str) -> list[str]:
    return call.language.concepts(text[:EMBEDDED_CHARS], call.stores.parameters.lexicon)


def categorised_by(note: StoredNote) -> Detail:
    """The thing whose meaning gives the note its category, if its kind has one."""
    return note.details.get(kind_named(note.kind).categorised_by or "")


def category_of(call: Call, thing: Detail) -> str:
    return meanings.category_of(str(thing)[:200], call.language.embed)


def default_tags(call: Call, note: StoredNote) -> list[str]:
    if claim_of(note) and not kind_named(note.kind).daily:
        return [tag[:MAX_LABEL_CHARS] for tag in usual_tags(note.category, note.details)]
    return concepts_of(call, note.content)[:DEFAULT_TAGS]

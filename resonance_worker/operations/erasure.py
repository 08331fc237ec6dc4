"""Operations that erase, and that list what was erased."""

from typing import Annotated, Any, NotRequired, Self

from pydantic import Field, WithJsonSchema, model_validator
from typing_extensions import TypedDict

from producer.contract import limits, times
from producer.contract.results import Erasure, Note
from resonance_worker.engine import forget
from resonance_worker.engine.preview import preview
from resonance_worker.engine.selection import Selection
from resonance_worker.journal import erasures
from resonance_worker.journal.episodes import MessageRow
from resonance_worker.operations.base import LONG_TIMEOUT, Access, Call, Flag, Id, Operation, Request, Time
from resonance_worker.rules.erasure import phrase

_SELECTORS = ("message_id", "event_id", "session", "concept", "note_id")
_SAMPLED_CHARS = 300
Selected = Annotated[Id | None, WithJsonSchema({"type": "string", "minLength": 1, "maxLength": 256})]


class ForgetRequest(Request):
    user: Id
    event_id: Selected = None
    message_id: Selected = Field(None, description="If several events have this id, give `event_id` too.")
    session: Selected = None
    concept: Selected = None
    note_id: Selected = None
    submitted: Time | None = Field(None, description="Matching writes submitted up to then are dropped too.")
    purge: Flag = Field(False, description="Remove the bytes before answering, not by the next tick.")
    dry_run: Flag = Field(False, description="Only say what would go. It needs read access too.")

    @model_validator(mode="after")
    def _check_selectors(self) -> Self:
        given = [name for name in _SELECTORS if name in self.model_fields_set]
        if len(given) > 1 and given != ["message_id", "event_id"]:
            raise ValueError(f"Give only one of {', '.join(given)}")
        if null := [name for name in given if getattr(self, name) is None]:
            raise ValueError(f"{null[0]} must not be null. Leave it out to erase the whole user")
        if self.concept is not None and not phrase(self.concept):
            raise ValueError("concept must hold a word")
        return self


class SampledMessage(TypedDict):
    id: str
    event_id: str
    role: str
    text: str
    at: str


class Forgotten(TypedDict):
    """The counts include what went from shared memories. Only a dry run has the last two."""

    events: int
    messages: int
    notes: int
    associations: int
    concepts: int
    sample: NotRequired[list[SampledMessage]]
    restored: NotRequired[list[Note]]


def forget_selected(call: Call, request: ForgetRequest) -> dict[str, Any]:
    phrases = _spellings(call, request.concept) if request.concept else frozenset()
    selection = Selection(request.event_id, request.session, request.note_id, phrases, request.message_id)
    if request.dry_run:
        erased, sample, restored = preview(call.stores, request.user, selection)
        shown = {"sample": list(map(_sampled, sample)), "restored": [note.public() for note in restored]}
        return erased._asdict() | shown
    erased = forget.forget(call.stores, request.user, selection, submitted=cutoff(request.submitted))
    if request.purge:
        forget.purge(call.stores)
    return erased._asdict()


def _sampled(message: MessageRow) -> SampledMessage:
    text, at = message.content[:_SAMPLED_CHARS], times.format_time(message.at)
    return SampledMessage(id=message.key, event_id=message.event_key, role=message.role, text=text, at=at)


def cutoff(asked: int | None) -> int:
    """A caller who shares this machine's clock while it is set back would spare what was sent before that."""
    present = times.stamp()
    if asked is None or (present - asked > times.SKEW >= abs(asked - times.now())):
        return present
    return min(asked, present + limits.MAX_DAYS_AHEAD * times.DAY)


def _spellings(call: Call, concept: str) -> frozenset[str]:
    """As written, and as its lemma or alias. Never as one of its words, which would erase too much."""
    lexicon, written = call.stores.parameters.lexicon, phrase(concept)
    found = call.language.query_concepts(concept, lexicon)
    lemmas = {phrase(one) for one in found[0]} if len(found) == 1 else set()
    aliases = {phrase(target) for alias, target in lexicon.aliases.items() if phrase(alias) == written}
    return frozenset(
        {written, *aliases, *(one for one in lemmas if one.count(" ") == written.count(" "))} - {""}
    )


class Purged(TypedDict):
    purged: bool


def purge_erased(call: Call, request: Request) -> Purged:
    return {"purged": forget.purge(call.stores)}


class ErasuresRequest(Request):
    user: Selected = Field(None, description="Only this user's. The record holds a salted hash of the name.")
    before: int | None = Field(None, ge=1, lt=2**63, strict=True, description="Only those with a lower `id`.")
    limit: int = Field(100, ge=1, le=limits.MAX_ERASURES_PAGE, strict=True)

    @model_validator(mode="after")
    def _check_user(self) -> Self:
        if self.user is None and "user" in self.model_fields_set:
            raise ValueError("user must not be null. Leave it out to list the erasures of all users")
        return self


class Erasures(TypedDict):
    erasures: list[Erasure]


def list_erasures(call: Call, request: ErasuresRequest) -> Erasures:
    with call.stores.journal.read() as db:
        return {"erasures": erasures.page(db, request.user, before=request.before, limit=request.limit)}


OPERATIONS = [
    Operation(
        "forget",
        "Erase a user, or one event, message, session, concept or note",
        ForgetRequest,
        Forgotten,
        forget_selected,
        access=Access.WRITE,
        timeout=LONG_TIMEOUT,
    ),
    Operation(
        "purge",
        "Remove erased bytes from the files now",
        Request,
        Purged,
        purge_erased,
        access=Access.WRITE,
        pool="maintenance",
        timeout=LONG_TIMEOUT,
        creates=False,
    ),
    Operation(
        "erasures",
        "List the records of erasures, newest first",
        ErasuresRequest,
        Erasures,
        list_erasures,
        access=Access.READ,
    ),
]

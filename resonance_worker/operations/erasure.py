"""Operations that erase."""

from dataclasses import asdict
from typing import Annotated, Self

from pydantic import Field, WithJsonSchema, model_validator
from typing_extensions import TypedDict

from producer.contract import times
from resonance_worker.engine import forget
from resonance_worker.operations.base import LONG_TIMEOUT, Access, Call, Flag, Id, Operation, Request, Time
from resonance_worker.rules.erasure import phrase

_SELECTORS = ("event_id", "session", "concept", "note_id")
_CLOCK_SKEW = 300 * times.SECOND
Selector = Annotated[Id | None, WithJsonSchema({"type": "string", "minLength": 1, "maxLength": 256})]


class ForgetRequest(Request):
    user: Id
    event_id: Selector = None
    session: Selector = None
    concept: Selector = None
    note_id: Selector = None
    submitted: Time | None = Field(None, description="Matching writes submitted up to then are dropped too.")
    purge: Flag = Field(False, description="Remove the bytes before answering, not by the next tick.")

    @model_validator(mode="after")
    def _check_selectors(self) -> Self:
        given = [name for name in _SELECTORS if name in self.model_fields_set]
        if len(given) > 1:
            raise ValueError(f"Give only one of {', '.join(given)}")
        if given and getattr(self, given[0]) is None:
            raise ValueError(f"{given[0]} must not be null. Leave it out to erase the whole user")
        if self.concept is not None and not phrase(self.concept):
            raise ValueError("concept must hold a word")
        return self


class Forgotten(TypedDict):
    events: int
    messages: int
    notes: int
    associations: int
    concepts: int


def forget_selected(call: Call, request: ForgetRequest) -> dict[str, int]:
    phrases = _spellings(call, request.concept) if request.concept else frozenset()
    selection = forget.Selection(request.event_id, request.session, request.note_id, phrases)
    # A tombstone dated far ahead would drop everything that the user says until then.
    present = times.stamp()
    submitted = min(present if request.submitted is None else request.submitted, present + _CLOCK_SKEW)
    erased = forget.forget(call.stores, request.user, selection, submitted=submitted)
    if request.purge:
        forget.purge(call.stores)
    return asdict(erased)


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


OPERATIONS = [
    Operation(
        "forget",
        "Erase a user, or one event, session, concept or note",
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
]

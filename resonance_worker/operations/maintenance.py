"""Operations that keep a memory in order: they age and prune it, and check and remake its indexes."""

from functools import partial

from pydantic import Field
from typing_extensions import TypedDict

from producer.contract import limits
from producer.contract.results import FadedEdge, Pruned
from resonance_worker.engine import finishing, generations, rebuild, tick, upkeep
from resonance_worker.journal import edges, memories
from resonance_worker.operations.base import (
    LONG_TIMEOUT,
    Access,
    Call,
    Flag,
    Id,
    Operation,
    Request,
    Time,
    UserRequest,
)
from resonance_worker.rules.strength import decayed

_SAMPLE = 50


class Generation(TypedDict):
    generation: int


def generation(call: Call, request: UserRequest) -> Generation:
    with call.stores.journal.read() as db:
        memory = memories.find(db, request.user)
    return {"generation": memory.generation if memory else 0}


class AdvanceRequest(UserRequest):
    id: Id | None = Field(None, description="A request repeated with the same id advances once.")
    to: int | None = Field(None, ge=0, le=limits.MAX_GENERATION, strict=True)


def advance(call: Call, request: AdvanceRequest) -> Generation:
    return {
        "generation": generations.advance(
            call.stores, request.user, now=call.now, key=request.id, to=request.to
        )
    }


class PruneRequest(Request):
    user: Id | None = None
    dry_run: Flag = False


def prune_faded(call: Call, request: PruneRequest) -> Pruned:
    with call.stores.journal.read() as db:
        memory = memories.find(db, request.user) if request.user else None
        if request.user and not memory:
            return {"edges": 0, "concepts": 0, "sample": []}
        scope = memory.id if memory else None
        sample = [_faded(call, *row) for row in edges.faded_sample(db, scope, _SAMPLE)]
        pruned, concepts = edges.faded(db, scope) if request.dry_run else (0, 0)
    if not request.dry_run:
        pruned, concepts = generations.prune(call.stores, scope)
        if pruned:
            call.stores.graph.flush()
    return {"edges": pruned, "concepts": concepts, "sample": sample}


def _faded(call: Call, user: str, present: int, edge: edges.NamedEdge) -> FadedEdge:
    curve = call.stores.graph.curve
    strength = decayed(curve.at(edge.activations)[0], elapsed=present - edge.last_generation, rate=curve.rate)
    return {"user": user, "a": min(edge.a, edge.b), "b": max(edge.a, edge.b), "strength": strength}


class ExpireRequest(UserRequest):
    before: Time


class Expired(TypedDict):
    messages: int


def expire(call: Call, request: ExpireRequest) -> Expired:
    with call.stores.journal.read() as db:
        memory = memories.find(db, request.user)
    return {"messages": tick.expire(call.stores, request.before, memory.id) if memory else 0}


class Flushed(TypedDict):
    flushed: bool


def flush_indexes(call: Call, request: Request) -> Flushed:
    finishing.finish(call.stores, call.language)
    return {"flushed": upkeep.flush(call.stores)}


class Verified(TypedDict):
    ok: bool
    problems: list[str]


def verify_indexes(call: Call, request: Request) -> Verified:
    problems = rebuild.verify(call.stores) if call.stores.intact else []
    return {"ok": not problems, "problems": problems}


class RebuildRequest(Request):
    extract: Flag = Field(
        False, description="First read all text again, with the present models and lexicon."
    )


class Rebuilt(TypedDict):
    extracted: int


def rebuild_indexes(call: Call, request: RebuildRequest) -> Rebuilt:
    if not call.stores.intact:
        return {"extracted": 0}
    extracted = rebuild.re_extract(call.stores, call.language) if request.extract else 0
    rebuild.rebuild(call.stores)
    return {"extracted": extracted}


_upkeep = partial(Operation, access=Access.BOTH, pool="maintenance", creates=False)
_long_upkeep = partial(_upkeep, timeout=LONG_TIMEOUT)

OPERATIONS = [
    Operation(
        "generation", "Read a memory's generation", UserRequest, Generation, generation, access=Access.READ
    ),
    Operation("advance", "Age a memory", AdvanceRequest, Generation, advance, access=Access.WRITE),
    _upkeep("expire", "Remove the text of old messages", ExpireRequest, Expired, expire, access=Access.WRITE),
    _long_upkeep(
        "flush",
        "Finish long events, and bring the indexes up to the journal",
        Request,
        Flushed,
        flush_indexes,
    ),
    _long_upkeep("prune", "Remove faded associations", PruneRequest, Pruned, prune_faded),
    _long_upkeep("verify", "Compare the indexes with the journal", Request, Verified, verify_indexes),
    _long_upkeep(
        "rebuild", "Make the indexes again from the journal", RebuildRequest, Rebuilt, rebuild_indexes
    ),
]

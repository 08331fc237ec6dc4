"""Operations that flush, check and remake the indexes."""

from pydantic import Field
from typing_extensions import TypedDict

from resonance_worker.engine import rebuild, upkeep
from resonance_worker.operations.base import LONG_TIMEOUT, Access, Call, Flag, Operation, Request


class Flushed(TypedDict):
    flushed: bool


def flush_indexes(call: Call, request: Request) -> Flushed:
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


OPERATIONS = [
    Operation(
        "flush",
        "Bring the graph and the vector index up to the journal",
        Request,
        Flushed,
        flush_indexes,
        access=Access.BOTH,
        pool="maintenance",
        creates=False,
    ),
    Operation(
        "verify",
        "Compare the indexes with the journal",
        Request,
        Verified,
        verify_indexes,
        access=Access.BOTH,
        pool="maintenance",
        timeout=LONG_TIMEOUT,
        creates=False,
    ),
    Operation(
        "rebuild",
        "Make the indexes again from the journal",
        RebuildRequest,
        Rebuilt,
        rebuild_indexes,
        access=Access.BOTH,
        pool="maintenance",
        timeout=LONG_TIMEOUT,
        creates=False,
    ),
]

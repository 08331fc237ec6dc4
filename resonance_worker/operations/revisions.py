"""Operations that overrule recall on whether one message revises another."""

from sqlite3 import Connection
from typing import Annotated

from pydantic import Field
from typing_extensions import TypedDict

from producer.contract.errors import NotFoundError
from resonance_worker.journal import conversations, memories, unlinked
from resonance_worker.operations.base import Access, Call, Id, Operation, UserRequest

Fingerprints = Annotated[list[Annotated[str, Field(pattern="^[0-9a-f]{16}$")]], Field(max_length=1000)]


class LaterMessage(UserRequest):
    event_id: Id
    message_id: Id


class UnlinkRequest(LaterMessage):
    earlier: Fingerprints = Field(description="From `revises` in an episode's `explanation.revisions`.")


class Unlinked(TypedDict):
    """How many earlier messages this one is now said not to revise."""

    unlinked: int


def unlink(call: Call, request: UnlinkRequest) -> Unlinked:
    with call.stores.journal.write() as db:
        later = _require(db, request)
        unlinked.add(db, *later, request.earlier)
        return {"unlinked": len(unlinked.of_message(db, *later))}


def relink(call: Call, request: LaterMessage) -> Unlinked:
    with call.stores.journal.write() as db:
        unlinked.put(db, *_require(db, request), [])
    return {"unlinked": 0}


def _require(db: Connection, request: LaterMessage) -> tuple[int, str, str]:
    memory = memories.find(db, request.user)
    if memory is None or not conversations.find(db, memory.id, request.event_id, request.message_id):
        raise NotFoundError("This user has no such message. Give the `event_id` and `id` of the later one.")
    return memory.id, request.event_id, request.message_id


OPERATIONS = [
    Operation(
        "revisions/unlink",
        "Say that a message does not revise some earlier ones",
        UnlinkRequest,
        Unlinked,
        unlink,
        access=Access.BOTH,
        creates=False,
    ),
    Operation(
        "revisions/relink",
        "Let recall judge again what a message revises",
        LaterMessage,
        Unlinked,
        relink,
        access=Access.BOTH,
        creates=False,
    ),
]

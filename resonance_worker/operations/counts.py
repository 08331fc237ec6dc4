"""Operations that count: a memory's totals, an agent's users, and events that have yet to land."""

from sqlite3 import Connection

from pydantic import Field
from typing_extensions import TypedDict

from producer.contract import limits
from producer.contract.results import Stats
from resonance_worker.engine import notes
from resonance_worker.journal import edge_views, events, memories
from resonance_worker.journal.tombstones import Tombstones
from resonance_worker.operations.base import Call, Id, Operation, Request, Seconds, Time, UserRequest


def stats(call: Call, request: UserRequest) -> Stats:
    with call.stores.journal.read() as db:
        memory = memories.find(db, request.user)
        concepts, associations, activations = edge_views.totals(db, memory) if memory else (0, 0, 0)
        return {
            "events": memory.events if memory else 0,
            "messages": memory.messages if memory else 0,
            "notes": notes.count(db, memory.id) if memory else 0,
            "concepts": concepts,
            "associations": associations,
            "activations": activations,
            "generation": memory.generation if memory else 0,
        }


class UsersRequest(Request):
    after: Id | None = None
    limit: int = Field(1000, ge=1, le=10_000, strict=True)


class UserSummary(TypedDict):
    user: str
    events: int
    generation: int


class Users(TypedDict):
    users: list[UserSummary]


def users(call: Call, request: UsersRequest) -> Users:
    with call.stores.journal.read() as db:
        found = memories.page(db, after=request.after or "", limit=request.limit)
    return {
        "users": [{"user": one.user, "events": one.events, "generation": one.generation} for one in found]
    }


class PendingRequest(UserRequest):
    ids: list[Id] = Field(max_length=10 * limits.MAX_BATCH_EVENTS)
    timeout: Seconds = 0
    since: Time | None = Field(
        None, description="When they were submitted. An earlier erasure does not count."
    )


class Pending(TypedDict):
    pending: list[str]


def pending(call: Call, request: PendingRequest) -> Pending:
    """Which of these events are neither stored nor erased."""
    waiting = request.ids

    def settled(db: Connection) -> bool:
        nonlocal waiting
        memory, tombstones = memories.find(db, request.user), Tombstones(db, request.user)
        stored = events.known(db, memory.id, waiting) if memory else set()
        waiting = [
            one
            for one in waiting
            if one not in stored and not tombstones.has("event", one, request.since or 0)
        ]
        return not waiting

    call.stores.wait_until(settled, request.timeout)
    return {"pending": waiting}


OPERATIONS = [
    Operation("stats", UserRequest, Stats, stats, writes=False),
    Operation("users", UsersRequest, Users, users, writes=False),
    Operation("pending", PendingRequest, Pending, pending, writes=False),
]

"""Operations that count: a memory's totals, an agent's users, and events that have yet to land."""

from pydantic import Field
from typing_extensions import TypedDict

from producer.contract import limits
from producer.contract.results import Stats
from resonance_worker.journal import edges, memories
from resonance_worker.notes import rows
from resonance_worker.operations.base import Access, Call, Id, Operation, Request, Seconds, Time, UserRequest


def stats(call: Call, request: UserRequest) -> Stats:
    with call.stores.journal.read() as db:
        memory = memories.find(db, request.user)
        concepts, associations, activations = edges.totals(db, memory) if memory else (0, 0, 0)
        return {
            "events": memory.events if memory else 0,
            "messages": memory.messages if memory else 0,
            "notes": rows.count(db, memory.id) if memory else 0,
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
    since = request.since or 0
    return {
        "pending": call.stores.wait_for_events(request.user, request.ids, request.timeout, erased_since=since)
    }


OPERATIONS = [
    Operation("stats", "Count what a memory holds", UserRequest, Stats, stats, access=Access.READ),
    Operation("users", "List an agent's users", UsersRequest, Users, users, access=Access.READ),
    Operation("pending", "Wait for events to be stored", PendingRequest, Pending, pending, access=Access.ANY),
]

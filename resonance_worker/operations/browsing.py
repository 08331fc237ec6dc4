"""Operations for looking at a memory: its graph, its totals and its pending events. They never explore."""

from collections import defaultdict
from sqlite3 import Connection
from typing import Annotated

from pydantic import Field
from typing_extensions import TypedDict

from producer.contract import limits
from producer.contract.results import Stats
from resonance_worker.journal import concepts, edges, memories
from resonance_worker.journal.edges import NamedEdge
from resonance_worker.journal.memories import Memory
from resonance_worker.notes import rows
from resonance_worker.operations.base import Access, Call, Id, Operation, Request, Seconds, Time, UserRequest
from resonance_worker.operations.export import ExportedEdge
from resonance_worker.rules.strength import Curve, decayed

_EDGES_FOR_INTERESTS = 2000
ConceptName = Annotated[str, Field(min_length=1, max_length=limits.MAX_CONCEPT_CHARS, pattern=r"^[^\x00]*$")]
Limit = Annotated[int, Field(ge=1, le=500, strict=True)]


class NeighbourhoodRequest(UserRequest):
    concept: ConceptName | None = Field(None, description="Without it, the memory's strongest edges.")
    limit: Limit = 30
    ahead: int = Field(0, ge=0, le=limits.MAX_GENERATION, strict=True)


class EdgeView(ExportedEdge):
    future_strength: float
    fades: bool


class Neighbourhood(TypedDict):
    generation: int
    edges: list[EdgeView]


def neighbourhood(call: Call, request: NeighbourhoodRequest) -> Neighbourhood:
    """Edges now, and as they will be in `ahead` generations if nothing strengthens them."""
    with call.stores.journal.read() as db:
        memory = memories.find(db, request.user)
        if memory is None:
            return {"generation": 0, "edges": []}
        if request.concept is None:
            found = edges.longest_lived(db, memory, request.limit)
        else:
            found = _around(call, db, memory, request.concept, request.limit)[: request.limit]
    views = [_view(edge, call.stores.graph.curve, memory.generation, request.ahead) for edge in found]
    return {"generation": memory.generation, "edges": sorted(views, key=lambda view: -view["strength"])}


def _around(call: Call, db: Connection, memory: Memory, concept: str, depth: int) -> list[NamedEdge]:
    if found := _resolve(call, db, memory, concept):
        neighbours = call.stores.graph.neighbours(db, memory, found[1], depth)
        return [NamedEdge(found[0], one.concept, one.activations, one.last_generation) for one in neighbours]
    return []


def _resolve(call: Call, db: Connection, memory: Memory, text: str) -> tuple[str, int] | None:
    """A stored concept, by its own name or as a person would type it."""
    if found := concepts.ids(db, memory.id, [text]):
        return text, found[text]
    spellings = [
        one for each in call.language.query_concepts(text, call.stores.parameters.lexicon) for one in each
    ]
    found = concepts.ids(db, memory.id, spellings)
    return next(((one, found[one]) for one in spellings if one in found), None)


def _view(edge: NamedEdge, curve: Curve, generation: int, ahead: int) -> EdgeView:
    base, lifespan = curve.at(edge.activations)
    elapsed = max(0, generation - edge.last_generation)
    return {
        "a": edge.a,
        "b": edge.b,
        "strength": decayed(base, elapsed=elapsed, rate=curve.rate),
        "base_strength": base,
        "activations": edge.activations,
        "last_generation": edge.last_generation,
        "future_strength": decayed(base, elapsed=elapsed + ahead, rate=curve.rate),
        "fades": elapsed + ahead > lifespan,
    }


class SourcesRequest(UserRequest):
    concept: ConceptName
    other: ConceptName | None = None
    limit: Limit = 20


class SourceMessage(TypedDict):
    id: str
    event_id: str
    role: str
    name: str | None
    text: str
    at: str
    session: str | None


class Sources(TypedDict):
    messages: list[SourceMessage]


def source_messages(call: Call, request: SourcesRequest) -> dict[str, object]:
    names = [request.concept, *([request.other] if request.other else [])]
    with call.stores.journal.read() as db:
        memory = memories.find(db, request.user)
        ids = concepts.ids(db, memory.id, names) if memory else {}
        if any(name not in ids for name in names):
            return {"messages": []}
        other = ids[request.other] if request.other else None
        return {"messages": concepts.messages_about(db, ids[request.concept], other, request.limit)}


class InterestsRequest(UserRequest):
    limit: Limit = 10


class Interest(TypedDict):
    concept: str
    strength: float


class Interests(TypedDict):
    interests: list[Interest]


def interests(call: Call, request: InterestsRequest) -> Interests:
    """The concepts whose associations add up to the most strength."""
    totals: defaultdict[str, float] = defaultdict(float)
    with call.stores.journal.read() as db:
        if memory := memories.find(db, request.user):
            for edge in edges.longest_lived(db, memory, _EDGES_FOR_INTERESTS):
                strength = _view(edge, call.stores.graph.curve, memory.generation, 0)["strength"]
                totals[edge.a] += strength
                totals[edge.b] += strength
    strongest = sorted(totals, key=lambda name: (-totals[name], name))[: request.limit]
    return {"interests": [{"concept": name, "strength": totals[name]} for name in strongest]}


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
    shared: list[Id] = Field(
        [], max_length=limits.MAX_SHARED, description="Other memories that may hold them."
    )
    version: Time | None = Field(None, description="An event submitted before then is still to be replaced.")


class Pending(TypedDict):
    pending: list[str]


def pending(call: Call, request: PendingRequest) -> Pending:
    """Which of these events are neither stored nor erased."""
    missing = call.stores.wait_for_events(
        request.user,
        request.ids,
        request.timeout,
        erased_since=request.since or 0,
        shared=request.shared,
        version=request.version,
    )
    return {"pending": missing}


OPERATIONS = [
    Operation(
        "neighbourhood",
        "List a concept's associations, now and generations ahead",
        NeighbourhoodRequest,
        Neighbourhood,
        neighbourhood,
        access=Access.READ,
    ),
    Operation(
        "sources",
        "List the messages behind a concept or an association",
        SourcesRequest,
        Sources,
        source_messages,
        access=Access.READ,
    ),
    Operation(
        "interests",
        "List a memory's strongest concepts",
        InterestsRequest,
        Interests,
        interests,
        access=Access.READ,
    ),
    Operation("stats", "Count what a memory holds", UserRequest, Stats, stats, access=Access.READ),
    Operation("users", "List an agent's users", UsersRequest, Users, users, access=Access.READ),
    Operation("pending", "Wait for events to be stored", PendingRequest, Pending, pending, access=Access.ANY),
]

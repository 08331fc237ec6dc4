"""Operations for looking at a memory: its graph, its totals and its pending events. They never explore."""

from collections import defaultdict
from sqlite3 import Connection
from typing import Annotated

from pydantic import Field
from typing_extensions import TypedDict

from producer.contract import limits
from producer.contract.results import Stats
from resonance_worker.journal import concepts, conversations, edges, memories
from resonance_worker.journal.conversations import ShownMessage
from resonance_worker.journal.edges import NamedEdge
from resonance_worker.journal.memories import Memory
from resonance_worker.notes import rows
from resonance_worker.operations.base import Access, Call, Id, Operation, Request, Seconds, Time, UserRequest
from resonance_worker.operations.export import ExportedEdge
from resonance_worker.rules.strength import Curve, decayed

_EDGES_FOR_INTERESTS = 2000
ConceptName = Annotated[str, Field(min_length=1, max_length=limits.MAX_CONCEPT_CHARS, pattern=r"^[^\x00]*$")]
Limit = Annotated[int, Field(ge=1, le=500, strict=True)]
Offset = Annotated[int, Field(ge=0, le=2**40, strict=True)]


class NeighbourhoodRequest(UserRequest):
    concept: ConceptName | None = Field(None, description="Without it, the memory's strongest edges.")
    limit: Limit = 30
    ahead: int = Field(0, ge=0, le=limits.MAX_GENERATION, strict=True)


class EdgeView(ExportedEdge):
    future_strength: float
    fades: bool


class Neighbourhood(TypedDict):
    """`associations` counts all of the memory's, and `fading` those that will have faded `ahead`."""

    generation: int
    edges: list[EdgeView]
    associations: int
    fading: int


def neighbourhood(call: Call, request: NeighbourhoodRequest) -> Neighbourhood:
    """Edges now, and as they will be in `ahead` generations if nothing strengthens them."""
    with call.stores.journal.read() as db:
        memory = memories.find(db, request.user)
        if memory is None:
            return {"generation": 0, "edges": [], "associations": 0, "fading": 0}
        if request.concept is None:
            found = edges.longest_lived(db, memory, request.limit)
        else:
            found = _around(call, db, memory, request.concept, request.limit)[: request.limit]
        live, fading = edges.outlook(db, memory, request.ahead)
    views = [_view(edge, call.stores.graph.curve, memory.generation, request.ahead) for edge in found]
    views.sort(key=lambda view: -view["strength"])
    return {"generation": memory.generation, "edges": views, "associations": live, "fading": fading}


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
    offset: Offset = 0


class Sources(TypedDict):
    """A page, latest first, of `total` messages. Each is cut to 2,000 characters."""

    messages: list[ShownMessage]
    total: int


def source_messages(call: Call, request: SourcesRequest) -> Sources:
    names = [request.concept, *([request.other] if request.other else [])]
    with call.stores.journal.read() as db:
        memory = memories.find(db, request.user)
        ids = [found[1] for name in names if memory and (found := _resolve(call, db, memory, name))]
        if len(ids) < len(names):
            return {"messages": [], "total": 0}
        about = concepts.messages_about(db, ids[0], ids[1] if request.other else None)
        page = about[request.offset :][: request.limit]
        return {"messages": conversations.shown(db, page), "total": len(about)}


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

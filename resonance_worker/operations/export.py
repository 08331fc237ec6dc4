"""Operations that read a whole memory out, a page at a time."""

from typing import Annotated, Any

from pydantic import Field
from typing_extensions import TypedDict

from resonance_worker.journal import edges, memories
from resonance_worker.journal import events as journal_events
from resonance_worker.operations.base import Access, Call, Operation, UserRequest
from resonance_worker.rules.strength import decayed

_PAGE_CHARACTERS = 4 << 20
_Number = Annotated[int, Field(ge=-(2**63), lt=2**63, strict=True)]


class EventsRequest(UserRequest):
    after: tuple[_Number, _Number, _Number] | None = Field(None, description="The `next` of the page before.")
    limit: int = Field(200, ge=1, le=1000, strict=True)


class EventPage(TypedDict):
    """Events in their order, each with its generation and counted pairs. `next` is null on the last page."""

    events: list[dict[str, Any]]
    next: list[int] | None


def export_events(call: Call, request: EventsRequest) -> EventPage:
    events, characters = [], 0
    with call.stores.journal.read() as db:
        memory = memories.find(db, request.user)
        found = (
            journal_events.page(db, memory.id, request.after or journal_events.BEFORE_ALL, request.limit)
            if memory
            else ()
        )
        for place, event in found:
            events.append(event)
            characters += sum(len(message["content"]) for message in event["messages"])
            if len(events) == request.limit or characters > _PAGE_CHARACTERS:
                return {"events": events, "next": list(place)}
    return {"events": events, "next": None}


class EdgesRequest(UserRequest):
    after: tuple[_Number, _Number] | None = Field(None, description="The `next` of the page before.")
    limit: int = Field(2000, ge=1, le=10_000, strict=True)


class ExportedEdge(TypedDict):
    a: str
    b: str
    strength: float
    base_strength: float
    activations: int
    last_generation: int


class EdgePage(TypedDict):
    """Live associations. `next` is null on the last page."""

    edges: list[ExportedEdge]
    next: list[int] | None


def export_edges(call: Call, request: EdgesRequest) -> EdgePage:
    with call.stores.journal.read() as db:
        if (memory := memories.find(db, request.user)) is None:
            return {"edges": [], "next": None}
        rows = edges.live_edges(db, memory, request.after or (0, 0), request.limit)
    rate = call.stores.parameters.decay_rate
    return {
        "edges": [_edge(row, memory.generation, rate) for row in rows],
        "next": list(rows[-1].place) if len(rows) == request.limit else None,
    }


def _edge(row: edges.EdgeRow, generation: int, rate: float) -> ExportedEdge:
    return {
        "a": min(row.a, row.b),
        "b": max(row.a, row.b),
        "strength": decayed(row.base_strength, elapsed=generation - row.last_generation, rate=rate),
        "base_strength": row.base_strength,
        "activations": row.activations,
        "last_generation": row.last_generation,
    }


OPERATIONS = [
    Operation(
        "export",
        "Page through a memory's events",
        EventsRequest,
        EventPage,
        export_events,
        access=Access.READ,
    ),
    Operation(
        "export/edges",
        "Page through a memory's associations",
        EdgesRequest,
        EdgePage,
        export_edges,
        access=Access.READ,
    ),
]

"""What the caller's own key allows."""

from starlette.responses import Response
from typing_extensions import TypedDict

from resonance_worker.api.endpoint import ApiRequest, Endpoint, answer
from resonance_worker.api.routes import Backend
from resonance_worker.operations.base import Access


class KeyScope(TypedDict):
    """A null stands for all of them."""

    access: list[str]
    agents: list[str] | None
    users: list[str] | None
    shared: list[str]
    shared_read_only: list[str]


def endpoints(backend: Backend) -> list[Endpoint]:
    summary = "Show what this key allows"
    return [
        Endpoint("GET", "/v1/key", _describe, Access.READ, summary, result=KeyScope, checks_memories=True)
    ]


async def _describe(incoming: ApiRequest) -> Response:
    grant, reach = incoming.grant, incoming.grant.reach
    scope = KeyScope(
        access=[need.name.lower() for need in (Access.READ, Access.WRITE) if need in grant.needs],
        agents=None if grant.agents is None else sorted(grant.agents),
        users=sorted(reach.owned) if reach else None,
        shared=sorted(reach.contributed - reach.owned) if reach else [],
        shared_read_only=sorted(reach.readable - reach.contributed) if reach else [],
    )
    return answer(scope)

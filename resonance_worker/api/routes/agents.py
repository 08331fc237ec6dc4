"""The agents of every shard."""

import asyncio
from functools import partial

import orjson
from pydantic import BaseModel, ConfigDict, Field
from starlette.responses import Response
from typing_extensions import TypedDict

from producer.contract.errors import UnavailableError
from resonance_worker.api.access import Grant
from resonance_worker.api.endpoint import ApiRequest, Endpoint, answer
from resonance_worker.api.peers import Peer
from resonance_worker.api.routes import Backend
from resonance_worker.operations.base import Access, Id, validated

PEER_SECONDS = 5.0


class AgentsQuery(BaseModel):
    model_config = ConfigDict(extra="forbid")

    after: Id | None = Field(None, description="The previous page's `next`.")
    limit: int = Field(1000, ge=1, le=10_000)


class AgentsPage(TypedDict):
    """The agents of the shards in `unreachable_shards` are missing from the page."""

    agents: list[str]
    next: str | None
    unreachable_shards: list[int]


def endpoints(backend: Backend) -> list[Endpoint]:
    summary = "List the agents that the key reaches, on every shard"
    return [
        Endpoint("GET", "/v1/agents", partial(_list, backend), Access.READ, summary, AgentsQuery, AgentsPage)
    ]


async def _list(backend: Backend, incoming: ApiRequest) -> Response:
    query = validated(AgentsQuery, incoming.arguments)
    theirs = [_page_of(peer, incoming) for peer in backend.peers.others(incoming)]
    pages = await asyncio.gather(backend.pools.reads.run(_own_page, backend, incoming.grant, query), *theirs)
    return answer(_joined(pages, query.limit))


def _own_page(backend: Backend, grant: Grant, query: AgentsQuery) -> AgentsPage:
    """All of them. Joining cuts the page."""
    names = [
        name
        for name in backend.dispatcher.agents.names()
        if grant.reaches(name) and name > (query.after or "")
    ]
    return AgentsPage(agents=names, next=None, unreachable_shards=[])


async def _page_of(peer: Peer, incoming: ApiRequest) -> AgentsPage:
    missing = AgentsPage(agents=[], next=None, unreachable_shards=[peer.shard])
    try:
        response = await peer.forward(incoming, seconds=PEER_SECONDS)
    except UnavailableError:
        return missing
    return orjson.loads(response.body) if response.status_code == 200 else missing


def _joined(pages: list[AgentsPage], limit: int) -> AgentsPage:
    names = sorted({name for page in pages for name in page["agents"]})
    more = len(names) > limit or any(page["next"] for page in pages)
    return AgentsPage(
        agents=names[:limit],
        next=names[limit - 1] if more else None,
        unreachable_shards=[shard for page in pages for shard in page["unreachable_shards"]],
    )

"""Events that kept failing: list, retry and drop them."""

from collections.abc import Callable, Collection
from functools import partial
from typing import Self

from pydantic import BaseModel, ConfigDict, Field, model_validator
from starlette.responses import Response
from typing_extensions import TypedDict

from producer.contract.limits import MAX_BATCH_EVENTS
from resonance_worker.api.access import Grant
from resonance_worker.api.endpoint import ApiRequest, Endpoint, answer
from resonance_worker.api.routes import Backend
from resonance_worker.jobs.dead_letters import DeadLetter, DeadLetters
from resonance_worker.operations.base import Access, Flag, Id, validated


class DeadLettersQuery(BaseModel):
    model_config = ConfigDict(extra="forbid")

    agent: Id | None = Field(None, description="Without it, every agent that the key reaches.")
    limit: int = Field(100, ge=1, le=10_000)


class DeadLettersChoice(BaseModel):
    """Give either `ids` or `"all": true`."""

    model_config = ConfigDict(extra="forbid")

    agent: Id | None = Field(None, description="Without it, every agent that the key reaches.")
    ids: list[Id] | None = Field(None, max_length=10 * MAX_BATCH_EVENTS)
    all: Flag = False

    @model_validator(mode="after")
    def _check_choice(self) -> Self:
        if self.all == (self.ids is not None):
            raise ValueError('Give either ids or "all": true')
        return self


class DeadLettersPage(TypedDict):
    """The oldest first."""

    dead_letters: list[DeadLetter]
    total: int


class Retried(TypedDict):
    retried: int


class Dropped(TypedDict):
    dropped: int


def endpoints(backend: Backend) -> list[Endpoint]:
    letters = DeadLetters(backend.redis)
    return [
        Endpoint(
            "GET",
            "/v1/dead-letters",
            partial(_list, backend, letters),
            Access.READ,
            "List the events that kept failing, and why",
            DeadLettersQuery,
            DeadLettersPage,
        ),
        Endpoint(
            "POST",
            "/v1/dead-letters/retry",
            partial(_act, backend, letters.retry, "retried"),
            Access.WRITE,
            "Queue dead letters again",
            DeadLettersChoice,
            Retried,
        ),
        Endpoint(
            "POST",
            "/v1/dead-letters/drop",
            partial(_act, backend, letters.drop, "dropped"),
            Access.WRITE,
            "Delete dead letters",
            DeadLettersChoice,
            Dropped,
        ),
    ]


async def _list(backend: Backend, letters: DeadLetters, incoming: ApiRequest) -> Response:
    query = validated(DeadLettersQuery, incoming.arguments)
    found = await backend.pools.reports.run(partial(letters.list, agents=_scope(incoming.grant, query.agent)))
    return answer(DeadLettersPage(dead_letters=found[: query.limit], total=len(found)))


async def _act(backend: Backend, action: Callable[..., int], counted: str, incoming: ApiRequest) -> Response:
    """Another agent's letter counts as one that does not exist."""
    choice = validated(DeadLettersChoice, incoming.arguments)
    act = partial(action, choice.ids, agents=_scope(incoming.grant, choice.agent))
    return answer({counted: await backend.pools.maintenance.run(act)})


def _scope(grant: Grant, agent: str | None) -> Collection[str] | None:
    if agent is None:
        return grant.agents
    grant.require_agent(agent)
    return [agent]

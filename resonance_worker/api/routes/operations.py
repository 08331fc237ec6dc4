"""`POST /v1/<name>` for every operation and `GET /v1/stats`, with the steps that only the service adds."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from importlib.metadata import entry_points
from typing import Any, Literal

from redis import RedisError
from starlette.responses import Response

from producer.contract import times
from producer.contract.errors import AccessError, InvalidInputError, UnavailableError
from resonance_worker.api.endpoint import ApiRequest, Endpoint, answer
from resonance_worker.api.pools import polls
from resonance_worker.api.routes import Backend
from resonance_worker.jobs.dead_letters import DeadLetters
from resonance_worker.jobs.purge import drop_erased_letters, purge_redis
from resonance_worker.operations.base import LONG_TIMEOUT, Operation, Request, UserRequest, validated
from resonance_worker.operations.browsing import Pending, PendingRequest
from resonance_worker.operations.dispatcher import OPERATIONS
from resonance_worker.operations.erasure import ForgetRequest
from resonance_worker.operations.parameters import ConfigureRequest
from resonance_worker.rules.parameters import Lexicon

logger = logging.getLogger(__name__)

Result = Mapping[str, Any]
Runner = Callable[[Backend, ApiRequest, Operation, Any], Awaitable[Result]]

DEAD_LETTER_SECONDS = 1.0


class PendingOrDead(Pending):
    """`dead` holds the ids that became dead letters, which no wait will bring."""

    dead: list[str]


def endpoints(backend: Backend) -> list[Endpoint]:
    # Routes are tried in order, so those on the path of every reply go first.
    ordered = sorted(OPERATIONS.values(), key=lambda operation: operation.pool != "recall")
    posts = [_endpoint(backend, "POST", operation) for operation in ordered]
    return [*posts, _endpoint(backend, "GET", OPERATIONS["stats"])]


def _endpoint(backend: Backend, method: Literal["GET", "POST"], operation: Operation) -> Endpoint:
    return Endpoint(
        method,
        f"/v1/{operation.name}",
        partial(_call, backend, operation, _runner_for(operation)),
        operation.access,
        operation.summary,
        operation.request,
        PendingOrDead if operation.name == "pending" else operation.result,
    )


async def _call(backend: Backend, operation: Operation, run: Runner, incoming: ApiRequest) -> Response:
    incoming.grant.require_agent(incoming.arguments.get("agent", "default"))
    request = validated(operation.request, incoming.arguments)
    if backend.settings.require_user and _lacks_user(request):
        raise InvalidInputError("user is required, because require_user is set.")
    if owner := backend.peers.owner(incoming, request.agent):
        # Giving up on a write would not stop it, so how long to wait is left to the caller.
        seconds = LONG_TIMEOUT if operation.writes else operation.timeout + getattr(request, "timeout", 0)
        return await owner.forward(incoming, seconds=seconds)
    return answer(await run(backend, incoming, operation, request))


def _lacks_user(request: Request) -> bool:
    return isinstance(request, UserRequest) and "user" not in request.model_fields_set


def _runner_for(operation: Operation) -> Runner:
    special: dict[str, Runner] = {
        "recall": _recall,
        "context": _recall,
        "pending": _pending,
        "forget": _forget,
        "purge": _purge,
        "configure": _configure,
    }
    return special.get(operation.name, _plain)


async def _plain(backend: Backend, incoming: ApiRequest, operation: Operation, request: Any) -> Result:
    pools = backend.pools
    pool = (
        pools.maintenance
        if operation.pool == "maintenance"
        else pools.writes
        if operation.writes
        else pools.reads
    )
    return await pool.run(backend.dispatcher.run, operation.name, request)


async def _recall(backend: Backend, incoming: ApiRequest, operation: Operation, request: Any) -> Result:
    if request.after is not None:
        # However the wait ends, recall answers with what there is, and says so if the event is missing.
        with suppress(UnavailableError):
            await _await_event(backend, incoming, request)
        request = request.model_copy(update={"timeout": 0.0})
    return await backend.pools.recall.run(
        backend.dispatcher.run, operation.name, request, caller=incoming.http
    )


async def _await_event(backend: Backend, incoming: ApiRequest, request: Any) -> None:
    # An earlier erasure does not end the wait, because the event may have been sent again since.
    question = PendingRequest.model_construct(
        agent=request.agent, user=request.user, ids=[request.after], since=times.now()
    )
    with backend.waiters.place():
        async for _ in polls(incoming.http, request.timeout):
            if not await _unsettled(backend, question, question.ids):
                return


async def _pending(
    backend: Backend, incoming: ApiRequest, operation: Operation, request: PendingRequest
) -> Result:
    dead: Sequence[str] = []
    waiting, next_look = request.ids, 0.0
    with backend.waiters.place():
        async for waited in polls(incoming.http, request.timeout):
            waiting = await _unsettled(backend, request, waiting)
            if waiting and waited >= min(next_look, request.timeout):
                dead, next_look = await _dead_among(backend, request, waiting), waited + DEAD_LETTER_SECONDS
            if set(dead).issuperset(waiting):
                break
    lost = set(dead)
    return PendingOrDead(
        pending=[one for one in waiting if one not in lost], dead=[one for one in waiting if one in lost]
    )


async def _unsettled(backend: Backend, request: PendingRequest, ids: list[str]) -> list[str]:
    question = request.model_copy(update={"ids": ids, "timeout": 0.0})
    found: list[str] = (await backend.pools.polls.run(backend.dispatcher.run, "pending", question))["pending"]
    return found


async def _dead_among(backend: Backend, request: PendingRequest, ids: list[str]) -> Sequence[str]:
    """While Redis is away, a dead letter counts as pending."""
    with suppress(RedisError, UnavailableError, TimeoutError):
        async with asyncio.timeout(DEAD_LETTER_SECONDS):
            return await backend.pools.redis.run(
                DeadLetters(backend.redis).among, request.agent, request.user, ids
            )
    return []


async def _forget(
    backend: Backend, incoming: ApiRequest, operation: Operation, request: ForgetRequest
) -> Result:
    if request.purge:
        return await _purge(backend, incoming, operation, request)
    erased = await _plain(backend, incoming, operation, request)
    try:
        await backend.pools.redis.run(drop_erased_letters, backend.redis, backend.dispatcher.agents)
    except (RedisError, UnavailableError) as error:
        logger.warning("Erased dead letters stay in Redis until the next tick (%s).", type(error).__name__)
    return erased


async def _purge(backend: Backend, incoming: ApiRequest, operation: Operation, request: Any) -> Result:
    result = await _plain(backend, incoming, operation, request)
    try:
        await backend.pools.writes.run(
            purge_redis, backend.redis, backend.settings, backend.dispatcher.agents
        )
    except UnavailableError as error:
        raise UnavailableError(
            f"The memory's files are purged, but Redis is not. Call again. {error}"
        ) from None
    return result


async def _configure(
    backend: Backend, incoming: ApiRequest, operation: Operation, request: ConfigureRequest
) -> Result:
    model = request.parameters.get("spacy_model")
    if isinstance(model, str):
        await backend.pools.writes.run(_check_model, backend, request.agent, model)
    return await _plain(backend, incoming, operation, request)


def _check_model(backend: Backend, agent: str, model: str) -> None:
    """spaCy would load any folder or import any package, and loading a model runs its code."""
    present = backend.dispatcher.run("parameters", {"agent": agent})["parameters"]["spacy_model"]
    installed = entry_points(group="spacy_models").names
    if model not in {present, backend.settings.spacy_model, Lexicon().spacy_model, *installed}:
        raise AccessError(
            "Over HTTP, spacy_model must name a spaCy model package that is installed on the store. "
            "To use a folder, set RESONANCE_SPACY_MODEL."
        )

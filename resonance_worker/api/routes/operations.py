"""`POST /v1/<name>` for every operation and `GET /v1/stats`, with the steps that only the service adds."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from functools import partial
from importlib.metadata import entry_points
from typing import Any, Literal

from redis import RedisError
from starlette.responses import Response

from producer.contract import times
from producer.contract.errors import AccessError, InvalidInputError, UnavailableError
from resonance_worker.api.arguments import MAX_BULK_VALUES, MAX_VALUES
from resonance_worker.api.endpoint import ApiRequest, Endpoint, answer
from resonance_worker.api.pools import Pool, polls
from resonance_worker.api.routes import Backend
from resonance_worker.copy.copier import ERASING
from resonance_worker.jobs.dead_letters import DeadLetters
from resonance_worker.jobs.purge import drop_erased_letters, purge_redis
from resonance_worker.operations.base import LONG_TIMEOUT, Access, Operation, Request, UserRequest, validated
from resonance_worker.operations.browsing import Pending, PendingRequest
from resonance_worker.operations.dispatcher import OPERATIONS
from resonance_worker.operations.erasure import ForgetRequest
from resonance_worker.operations.parameters import ConfigureRequest
from resonance_worker.operations.recall import RecallRequest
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
        partial(_call, backend, operation, _SERVICE_STEPS.get(operation.name, _plain)),
        operation.access,
        operation.summary,
        operation.request,
        PendingOrDead if operation.name == "pending" else operation.result,
        max_values=MAX_BULK_VALUES if operation.name == "notes/restore" else MAX_VALUES,
        checks_memories=True,
    )


async def _call(backend: Backend, operation: Operation, run: Runner, incoming: ApiRequest) -> Response:
    incoming.grant.require_agent(incoming.arguments.get("agent", "default"))
    request = validated(operation.request, incoming.arguments)
    if backend.settings.require_user and _lacks_user(request):
        raise InvalidInputError("user is required, because require_user is set.")
    if incoming.grant.reach:
        incoming.grant.reach.require_request(operation, request)
    if owner := backend.peers.owner(incoming, request.agent):
        # Giving up on a write would not stop it, so how long to wait is left to the caller.
        seconds = LONG_TIMEOUT if operation.writes else operation.timeout + getattr(request, "timeout", 0)
        return await owner.forward(incoming, seconds=seconds)
    result = await run(backend, incoming, operation, request)
    if backend.copier and operation.name in ERASING:
        await backend.pools.copies.run(backend.copier.confirm, request.agent)
    return answer(result)


def _lacks_user(request: Request) -> bool:
    return isinstance(request, UserRequest) and "user" not in request.model_fields_set


async def _plain(backend: Backend, incoming: ApiRequest, operation: Operation, request: Any) -> Result:
    if isinstance(request, RecallRequest) and request.after is not None:
        # An earlier erasure does not end the wait, because the event may have been sent again since.
        question = PendingRequest.model_construct(
            agent=request.agent,
            user=request.user,
            ids=[request.after],
            shared=request.shared,
            version=request.after_submitted,
            since=times.now(),
            timeout=request.timeout,
        )
        # However the wait ends, recall answers with what there is, and says so if the event is missing.
        with suppress(UnavailableError):
            await _wait_for_events(backend, incoming, question, find_dead=False)
        request = request.model_copy(update={"timeout": 0.0})
    pool: Pool = getattr(backend.pools, operation.pool or ("writes" if operation.writes else "reads"))
    caller = incoming.http if operation.pool == "recall" else None
    return await pool.run(backend.dispatcher.run, operation.name, request, caller=caller)


async def _pending(
    backend: Backend, incoming: ApiRequest, operation: Operation, request: PendingRequest
) -> Result:
    return await _wait_for_events(backend, incoming, request, find_dead=True)


async def _wait_for_events(
    backend: Backend, incoming: ApiRequest, request: PendingRequest, *, find_dead: bool
) -> PendingOrDead:
    """It polls, so as to hold neither a thread nor the agent's folder. Only `find_dead` touches Redis."""
    waiting, dead, next_look = request.ids, set[str](), 0.0
    with backend.waiters.place():
        async for waited in polls(incoming.http, request.timeout):
            question = request.model_copy(update={"ids": waiting, "timeout": 0.0})
            waiting = (await backend.pools.polls.run(backend.dispatcher.run, "pending", question))["pending"]
            if find_dead and waiting and waited >= min(next_look, request.timeout):
                dead, next_look = await _dead_among(backend, request, waiting), waited + DEAD_LETTER_SECONDS
            if dead.issuperset(waiting):
                break
    return PendingOrDead(
        pending=[one for one in waiting if one not in dead], dead=[one for one in waiting if one in dead]
    )


async def _dead_among(backend: Backend, request: PendingRequest, ids: list[str]) -> set[str]:
    """While Redis is away, a dead letter counts as pending."""
    with suppress(RedisError, UnavailableError, TimeoutError):
        async with asyncio.timeout(DEAD_LETTER_SECONDS):
            among = DeadLetters(backend.redis).among
            return set(await backend.pools.redis.run(among, request.agent, request.user, ids))
    return set()


async def _forget(
    backend: Backend, incoming: ApiRequest, operation: Operation, request: ForgetRequest
) -> Result:
    if request.dry_run:
        incoming.grant.require(Access.BOTH)
        return await _plain(backend, incoming, operation, request)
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


# These have more to do in the service, which has a queue to look after and callers that it does not trust.
_SERVICE_STEPS: Mapping[str, Runner] = {
    "pending": _pending,
    "forget": _forget,
    "purge": _purge,
    "configure": _configure,
}

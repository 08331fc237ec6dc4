"""Running an operation on the store that owns its agent, with the steps that only the service adds."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import suppress
from importlib.metadata import entry_points
from typing import Any

from redis import RedisError

from producer.contract import times
from producer.contract.errors import AccessError, UnavailableError
from resonance_worker.api.backend import Backend
from resonance_worker.api.endpoint import Visit
from resonance_worker.api.waiting import polls
from resonance_worker.jobs.dead_letters import DeadLetters
from resonance_worker.jobs.purge import drop_erased_letters, purge_redis
from resonance_worker.operations.base import Operation
from resonance_worker.operations.counts import Pending, PendingRequest
from resonance_worker.operations.erasure import ForgetRequest
from resonance_worker.operations.parameters import ConfigureRequest
from resonance_worker.rules.parameters import Lexicon

logger = logging.getLogger(__name__)

Result = Mapping[str, Any]
Runner = Callable[[Backend, Visit, Operation, Any], Awaitable[Result]]

DEAD_LETTER_SECONDS = 1.0


class PendingOrDead(Pending):
    """`dead` holds the ids that became dead letters, which no wait will bring."""

    dead: list[str]


def runner_for(operation: Operation) -> Runner:
    special: dict[str, Runner] = {
        "recall": _recall,
        "context": _recall,
        "pending": _pending,
        "forget": _forget,
        "purge": _purge,
        "configure": _configure,
    }
    return special.get(operation.name, _plain)


async def _plain(backend: Backend, visit: Visit, operation: Operation, request: Any) -> Result:
    lanes = backend.lanes
    lane = (
        lanes.chores if operation.pool == "maintenance" else lanes.writes if operation.writes else lanes.reads
    )
    return await lane.run(backend.desk.run, operation.name, request)


async def _recall(backend: Backend, visit: Visit, operation: Operation, request: Any) -> Result:
    if request.after is not None:
        # However the wait ends, recall answers with what there is, and says so if the event is missing.
        with suppress(UnavailableError):
            await _await_event(backend, visit, request)
        request = request.model_copy(update={"timeout": 0.0})
    return await backend.lanes.recall.run(backend.desk.run, operation.name, request, caller=visit.request)


async def _await_event(backend: Backend, visit: Visit, request: Any) -> None:
    # An earlier erasure does not end the wait, because the event may have been sent again since.
    question = PendingRequest.model_construct(
        agent=request.agent, user=request.user, ids=[request.after], since=times.now()
    )
    with backend.waiters.place():
        async for _ in polls(visit.request, request.timeout):
            if not await _unsettled(backend, question, question.ids):
                return


async def _pending(backend: Backend, visit: Visit, operation: Operation, request: PendingRequest) -> Result:
    dead: Sequence[str] = []
    waiting, next_look = request.ids, 0.0
    with backend.waiters.place():
        async for waited in polls(visit.request, request.timeout):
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
    found: list[str] = (await backend.lanes.polls.run(backend.desk.run, "pending", question))["pending"]
    return found


async def _dead_among(backend: Backend, request: PendingRequest, ids: list[str]) -> Sequence[str]:
    """While Redis is away, a dead letter counts as pending."""
    with suppress(RedisError, UnavailableError, TimeoutError):
        async with asyncio.timeout(DEAD_LETTER_SECONDS):
            return await backend.lanes.redis.run(
                DeadLetters(backend.redis).among, request.agent, request.user, ids
            )
    return []


async def _forget(backend: Backend, visit: Visit, operation: Operation, request: ForgetRequest) -> Result:
    if request.purge:
        return await _purge(backend, visit, operation, request)
    erased = await _plain(backend, visit, operation, request)
    try:
        await backend.lanes.redis.run(drop_erased_letters, backend.redis, backend.desk.agents)
    except (RedisError, UnavailableError) as error:
        logger.warning("Erased dead letters stay in Redis until the next tick (%s).", type(error).__name__)
    return erased


async def _purge(backend: Backend, visit: Visit, operation: Operation, request: Any) -> Result:
    result = await _plain(backend, visit, operation, request)
    try:
        await backend.lanes.writes.run(purge_redis, backend.redis, backend.settings, backend.desk.agents)
    except UnavailableError as error:
        raise UnavailableError(
            f"The memory's files are purged, but Redis is not. Call again. {error}"
        ) from None
    return result


async def _configure(
    backend: Backend, visit: Visit, operation: Operation, request: ConfigureRequest
) -> Result:
    model = request.parameters.get("spacy_model")
    if isinstance(model, str):
        await backend.lanes.writes.run(_check_model, backend, request.agent, model)
    return await _plain(backend, visit, operation, request)


def _check_model(backend: Backend, agent: str, model: str) -> None:
    """spaCy would load any folder or import any package, and loading a model runs its code."""
    present = backend.desk.run("parameters", {"agent": agent})["parameters"]["spacy_model"]
    installed = entry_points(group="spacy_models").names
    if model not in {present, backend.settings.spacy_model, Lexicon().spacy_model, *installed}:
        raise AccessError(
            "Over HTTP, spacy_model must name a spaCy model package that is installed on the store. "
            "To use a folder, set RESONANCE_SPACY_MODEL."
        )

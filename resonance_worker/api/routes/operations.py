"""`POST /v1/<name>` for every operation in the table, and `GET /v1/stats`."""

from functools import partial
from typing import Literal

from starlette.responses import Response

from producer.contract.errors import InvalidInputError
from resonance_worker.api.answers import answer
from resonance_worker.api.backend import Backend
from resonance_worker.api.calls import PendingOrDead, Runner, runner_for
from resonance_worker.api.endpoint import Endpoint, Visit
from resonance_worker.operations.base import LONG_TIMEOUT, Operation, Request, UserRequest, validated
from resonance_worker.operations.table import OPERATIONS


def endpoints(backend: Backend) -> list[Endpoint]:
    # Routes are tried in order, so those on the path of every reply go first.
    ordered = sorted(OPERATIONS.values(), key=lambda operation: operation.pool != "recall")
    posts = [_endpoint(backend, "POST", operation) for operation in ordered]
    return [*posts, _endpoint(backend, "GET", OPERATIONS["stats"])]


def _endpoint(backend: Backend, method: Literal["GET", "POST"], operation: Operation) -> Endpoint:
    return Endpoint(
        method,
        f"/v1/{operation.name}",
        partial(_call, backend, operation, runner_for(operation)),
        operation.access,
        operation.summary,
        operation.request,
        PendingOrDead if operation.name == "pending" else operation.result,
    )


async def _call(backend: Backend, operation: Operation, run: Runner, visit: Visit) -> Response:
    visit.grant.require_agent(visit.arguments.get("agent", "default"))
    request = validated(operation.request, visit.arguments)
    if backend.settings.require_user and _lacks_user(request):
        raise InvalidInputError("user is required, because require_user is set.")
    if owner := backend.peers.owner(visit, request.agent):
        # Giving up on a write would not stop it, so how long to wait is left to the caller.
        seconds = LONG_TIMEOUT if operation.writes else operation.timeout + getattr(request, "timeout", 0)
        return await owner.forward(visit, seconds=seconds)
    return answer(await run(backend, visit, operation, request))


def _lacks_user(request: Request) -> bool:
    return isinstance(request, UserRequest) and "user" not in request.model_fields_set

"""`POST /v1/<name>` for every operation in the table, and `GET /v1/stats`."""

from functools import partial
from typing import Literal

from starlette.responses import Response

from producer.contract.errors import InvalidInputError
from resonance_worker.api.access import Need
from resonance_worker.api.answers import answer
from resonance_worker.api.arguments import checked
from resonance_worker.api.backend import Backend
from resonance_worker.api.calls import PendingOrDead, Runner, runner_for
from resonance_worker.api.endpoint import Endpoint, Visit
from resonance_worker.api.summaries import SUMMARIES
from resonance_worker.operations.base import Operation, Request, UserRequest
from resonance_worker.operations.table import OPERATIONS

READ_SECONDS = 60.0
WRITE_SECONDS = 24 * 3600.0
"""How long another shard may take. Extracting a large agent again takes hours."""

# Any other write may answer with what is remembered, so a key that cannot read may not make it.
_BLIND_WRITES = frozenset({"advance", "expire", "forget", "purge", "notes/delete"})


def endpoints(backend: Backend) -> list[Endpoint]:
    # Routes are tried in order, so those on the path of every reply go first.
    ordered = sorted(OPERATIONS.values(), key=lambda operation: operation.name not in ("recall", "context"))
    posts = [_endpoint(backend, "POST", operation) for operation in ordered]
    return [*posts, _endpoint(backend, "GET", OPERATIONS["stats"])]


def _endpoint(backend: Backend, method: Literal["GET", "POST"], operation: Operation) -> Endpoint:
    return Endpoint(
        method,
        f"/v1/{operation.name}",
        partial(_call, backend, operation, runner_for(operation)),
        _need(operation),
        SUMMARIES.get(operation.name, operation.name),
        operation.request,
        PendingOrDead if operation.name == "pending" else operation.result,
    )


def _need(operation: Operation) -> Need:
    if operation.name == "pending":
        return Need.KEY  # A writer waits for its own events.
    if not operation.writes:
        return Need.READ
    return Need.WRITE if operation.name in _BLIND_WRITES else Need.BOTH


async def _call(backend: Backend, operation: Operation, run: Runner, visit: Visit) -> Response:
    visit.grant.require_agent(visit.arguments.get("agent", "default"))
    request = checked(operation.request, visit.arguments)
    if backend.settings.require_user and _lacks_user(request):
        raise InvalidInputError("user is required, because require_user is set.")
    if owner := backend.peers.owner(visit, request.agent):
        seconds = WRITE_SECONDS if operation.writes else READ_SECONDS + getattr(request, "timeout", 0)
        return await owner.forward(visit, seconds=seconds)
    return answer(await run(backend, visit, operation, request))


def _lacks_user(request: Request) -> bool:
    return isinstance(request, UserRequest) and "user" not in request.model_fields_set

"""One route: its description, what its requests go through, and the shapes of its answers."""

import logging
import time
import traceback
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

import orjson
from redis.exceptions import RedisError
from starlette.requests import Request
from starlette.responses import Response
from typing_extensions import TypedDict

from producer.contract.errors import InvalidInputError, ResonanceError
from resonance_worker.api import arguments, request_ids
from resonance_worker.api.access import Grant, Keyring, check_origin
from resonance_worker.api.arguments import JSON, SMALL_BYTES, BodyReader
from resonance_worker.api.metrics import RequestMetrics
from resonance_worker.api.pools import Pool
from resonance_worker.api.reach import whole_agent
from resonance_worker.operations.base import Access

logger = logging.getLogger(__name__)

MAX_CALL_BYTES = 16 * 2**20
PRIVATE = {"cache-control": "no-store", "x-content-type-options": "nosniff"}
_ADVICE = {401: {"www-authenticate": "Bearer"}, 503: {"retry-after": "1"}}


@dataclass(frozen=True, slots=True)
class ApiRequest:
    """A request that has been admitted. Its arguments are parsed, but not yet validated."""

    http: Request
    grant: Grant
    arguments: dict[str, Any]
    body: bytes = b""


@dataclass(frozen=True)
class Endpoint:
    """`request` and `result` are types for the schema. A route with no `result` is left out of it."""

    method: Literal["GET", "POST"]
    path: str
    handle: Callable[[ApiRequest], Awaitable[Response]]
    access: Access
    summary: str = ""
    request: Any = None
    result: Any = None
    statuses: tuple[int, ...] = (200,)
    media_type: str = JSON
    max_bytes: int = MAX_CALL_BYTES
    max_values: int = arguments.MAX_VALUES
    checks_memories: bool = False
    """Whether `handle` keeps a key within its `reach`. If not, a key that has one is refused."""

    @property
    def name(self) -> str:
        return f"{self.method} {self.path}"


class Admission:
    """What every request goes through: access, limits, parsing, errors and timing."""

    def __init__(self, keyring: Keyring, parsing: Pool, metrics: RequestMetrics) -> None:
        self._keyring = keyring
        self._parsing = parsing
        self._metrics = metrics
        self._bodies = BodyReader()

    def wrap(self, endpoint: Endpoint) -> Callable[[Request], Awaitable[Response]]:
        route = endpoint.name

        async def serve(request: Request) -> Response:
            started = time.perf_counter()
            try:
                response = await self._admit(endpoint, request)
            except Exception as error:
                response = response_for_error(error, route)
            seconds = time.perf_counter() - started
            self._metrics.observe(route, response.status_code, seconds)
            # The route, never the URL: a query string names users.
            logger.debug("%s answered %d in %.1f ms", route, response.status_code, seconds * 1000)
            return response

        return request_ids.following(route, serve)

    async def _admit(self, endpoint: Endpoint, request: Request) -> Response:
        if self._keyring.is_empty:
            check_origin(request.headers)
        grant = self._keyring.grant_for(request.headers.get("authorization", ""))
        if grant.reach and endpoint.access is not Access.OPEN and not endpoint.checks_memories:
            raise whole_agent()
        grant.require(endpoint.access)
        query = request.scope["query_string"]
        if endpoint.method == "GET":
            given = arguments.from_query_string(query) if endpoint.request else {}
            return await endpoint.handle(ApiRequest(request, grant, given))
        if query:
            # Ignoring `?user=` would send the call to the default user.
            raise InvalidInputError("A POST takes its arguments in the body, not in the query string.")
        arguments.check_media_type(request)
        async with self._bodies.receive(request, endpoint.max_bytes) as body:
            if len(body) <= SMALL_BYTES:
                given = arguments.from_body(body, endpoint.max_values)
            else:
                given = await self._parsing.run(arguments.from_body, body, endpoint.max_values)
            return await endpoint.handle(ApiRequest(request, grant, given, body))


class Problem(TypedDict):
    """`error` is a stable name for programs. `detail` is a sentence for people."""

    error: str
    detail: str


def answer(content: object, status: int = 200, headers: Mapping[str, str] = PRIVATE) -> Response:
    return Response(orjson.dumps(content, option=orjson.OPT_SERIALIZE_NUMPY), status, headers, JSON)


def error_response(status: int, kind: str, detail: str, headers: Mapping[str, str] | None = None) -> Response:
    problem = Problem(error=kind, detail=detail.encode(errors="replace").decode())
    return answer(problem, status, {**PRIVATE, **_ADVICE.get(status, {}), **(headers or {})})


def response_for_error(error: Exception, route: str) -> Response:
    """Only our own errors are quoted. The message of any other may hold a conversation or a password."""
    if isinstance(error, ResonanceError):
        return error_response(error.status, error.kind, str(error))
    kind = type(error).__name__
    if isinstance(error, RedisError):
        return error_response(503, "unavailable", f"The store cannot use Redis ({kind}). Retry shortly.")
    logger.error("%s failed with %s, at:\n%s", route, kind, "".join(traceback.format_tb(error.__traceback__)))
    return error_response(500, "error", f"The store met an unexpected {kind}. Its log says where.")

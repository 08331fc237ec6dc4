"""What every request goes through: access, limits, parsing, errors and timing."""

import logging
import time
from collections.abc import Awaitable, Callable

from starlette.requests import Request
from starlette.responses import Response

from producer.contract.errors import InvalidInputError
from resonance_worker.api import arguments
from resonance_worker.api.access import Keyring
from resonance_worker.api.answers import refusal_for
from resonance_worker.api.bodies import SMALL_BYTES, Bodies
from resonance_worker.api.browsers import check_origin
from resonance_worker.api.endpoint import Endpoint, Visit
from resonance_worker.api.lanes import Lane
from resonance_worker.api.metrics import RequestMetrics

logger = logging.getLogger(__name__)


class Gate:
    def __init__(self, keyring: Keyring, parsing: Lane, metrics: RequestMetrics) -> None:
        self._keyring = keyring
        self._parsing = parsing
        self._metrics = metrics
        self._bodies = Bodies()

    def guard(self, endpoint: Endpoint) -> Callable[[Request], Awaitable[Response]]:
        route = endpoint.name

        async def serve(request: Request) -> Response:
            started = time.perf_counter()
            try:
                response = await self._admit(endpoint, request)
            except Exception as error:
                response = refusal_for(error, route)
            seconds = time.perf_counter() - started
            self._metrics.observe(route, response.status_code, seconds)
            # The route, never the URL: a query string names users.
            logger.debug("%s answered %d in %.1f ms", route, response.status_code, seconds * 1000)
            return response

        return serve

    async def _admit(self, endpoint: Endpoint, request: Request) -> Response:
        if self._keyring.is_empty:
            check_origin(request.headers)
        grant = self._keyring.grant_for(request.headers.get("authorization", ""))
        grant.require(endpoint.access)
        query = request.scope["query_string"]
        if endpoint.method == "GET":
            given = arguments.from_query_string(query) if endpoint.request else {}
            return await endpoint.handle(Visit(request, grant, given))
        if query:
            # Ignoring `?user=` would send the call to the default user.
            raise InvalidInputError("A POST takes its arguments in the body, not in the query string.")
        async with self._bodies.receive(request, endpoint.max_bytes) as body:
            if len(body) <= SMALL_BYTES:
                given = arguments.from_body(body)
            else:
                given = await self._parsing.run(arguments.from_body, body)
            return await endpoint.handle(Visit(request, grant, given, body))

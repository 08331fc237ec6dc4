"""The store's HTTP application."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from functools import cache, partial

from fastapi import FastAPI
from redis import Redis
from starlette.requests import Request
from starlette.responses import Response

from resonance_worker.api.access import Keyring
from resonance_worker.api.answers import answer, refusal
from resonance_worker.api.backend import Backend
from resonance_worker.api.endpoint import Endpoint, Visit
from resonance_worker.api.gate import Gate
from resonance_worker.api.openapi import describe
from resonance_worker.api.routes import agents, dead_letters, events, health, operations, pages
from resonance_worker.operations.base import Access
from resonance_worker.operations.desk import Desk
from resonance_worker.settings import Settings

_ROUTES = (events, operations, agents, dead_letters, health, pages)


def create_app(settings: Settings, desk: Desk, redis: Redis) -> FastAPI:
    """`redis` should time out within seconds, and serve nothing else."""
    keyring, backend = Keyring(settings), Backend.of(settings, desk, redis)
    endpoints = [endpoint for routes in _ROUTES for endpoint in routes.endpoints(backend)]
    endpoints.append(_schema(endpoints, backend, with_keys=not keyring.is_empty))
    # FastAPI's own documentation pages load scripts from a CDN.
    app = FastAPI(openapi_url=None, redirect_slashes=False, lifespan=partial(_lifespan, backend))
    app.state.backend = backend
    gate = Gate(keyring, backend.lanes.parsing, backend.metrics)
    for endpoint in endpoints:
        # A plain route: the gate parses and the handler checks, once each, and no result is validated again.
        app.add_route(endpoint.path, gate.guard(endpoint), [endpoint.method])
    app.add_exception_handler(404, _no_such_route)
    app.add_exception_handler(405, partial(_no_such_method, endpoints))
    return app


@asynccontextmanager
async def _lifespan(backend: Backend, app: FastAPI) -> AsyncIterator[None]:
    try:
        yield
    finally:
        await backend.close()


def _schema(endpoints: Sequence[Endpoint], backend: Backend, *, with_keys: bool) -> Endpoint:
    schema = cache(partial(describe, endpoints, with_keys=with_keys))

    async def serve(visit: Visit) -> Response:
        return answer(await backend.lanes.reads.run(schema))

    return Endpoint("GET", "/openapi.json", serve, Access.OPEN)


async def _no_such_route(request: Request, error: Exception) -> Response:
    return refusal(404, "not_found", "There is no such route. /openapi.json lists them.")


async def _no_such_method(endpoints: Sequence[Endpoint], request: Request, error: Exception) -> Response:
    allowed = ", ".join(endpoint.method for endpoint in endpoints if endpoint.path == request.scope["path"])
    return refusal(405, "invalid_input", f"This route takes {allowed}.", {"allow": allowed})

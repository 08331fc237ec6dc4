"""The store's HTTP application: the API's routes, its schema and the inspector's files."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from functools import cache, partial
from importlib.resources import files
from pathlib import PurePath

from redis import Redis
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import Response

from resonance_worker.api.access import Keyring
from resonance_worker.api.endpoint import Admission, ApiRequest, Endpoint, answer, error_response
from resonance_worker.api.openapi import describe
from resonance_worker.api.routes import Backend, agents, dead_letters, events, health, key, operations
from resonance_worker.copy.copier import Copier
from resonance_worker.operations.base import Access
from resonance_worker.operations.dispatcher import Dispatcher
from resonance_worker.settings import Settings

_ROUTES = (events, operations, agents, dead_letters, health, key)

# Trusted types with no policy make the browser itself refuse to turn any string into markup or script.
POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'; trusted-types 'none'"
)
_HEADERS = {
    "content-security-policy": POLICY,
    "cross-origin-opener-policy": "same-origin",
    "x-content-type-options": "nosniff",
    "referrer-policy": "same-origin",
    "cache-control": "no-cache",
}
_MEDIA_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}


def create_app(
    settings: Settings, dispatcher: Dispatcher, redis: Redis, copier: Copier | None = None
) -> Starlette:
    """`redis` should time out within seconds, and serve nothing else."""
    keyring, backend = Keyring(settings), Backend.of(settings, dispatcher, redis, copier)
    endpoints = [endpoint for routes in _ROUTES for endpoint in routes.endpoints(backend)]
    endpoints += _inspector_files()
    endpoints.append(_schema(endpoints, backend, with_keys=not keyring.is_empty))
    app = Starlette(lifespan=partial(_lifespan, backend))
    app.router.redirect_slashes = False
    app.state.backend = backend
    admission = Admission(keyring, backend.pools.parsing, backend.metrics)
    for endpoint in endpoints:
        app.add_route(endpoint.path, admission.wrap(endpoint), [endpoint.method])
    app.add_exception_handler(404, _no_such_route)
    app.add_exception_handler(405, partial(_no_such_method, endpoints))
    return app


@asynccontextmanager
async def _lifespan(backend: Backend, app: Starlette) -> AsyncIterator[None]:
    try:
        yield
    finally:
        await backend.close()


def _schema(endpoints: Sequence[Endpoint], backend: Backend, *, with_keys: bool) -> Endpoint:
    schema = cache(partial(describe, endpoints, with_keys=with_keys))

    async def serve(incoming: ApiRequest) -> Response:
        return answer(await backend.pools.reads.run(schema))

    return Endpoint("GET", "/openapi.json", serve, Access.OPEN)


async def _no_such_route(request: Request, error: Exception) -> Response:
    return error_response(404, "not_found", "There is no such route. /openapi.json lists them.")


async def _no_such_method(endpoints: Sequence[Endpoint], request: Request, error: Exception) -> Response:
    allowed = ", ".join(endpoint.method for endpoint in endpoints if endpoint.path == request.scope["path"])
    return error_response(405, "invalid_input", f"This route takes {allowed}.", {"allow": allowed})


def _inspector_files() -> list[Endpoint]:
    """A route for each, so that no part of a request becomes a path. They hold no data, so need no key."""
    return [
        Endpoint("GET", _path(file.name), partial(_serve, file.read_bytes(), media_type), Access.OPEN)
        for file in (files("resonance_worker.api") / "inspector").iterdir()
        if (media_type := _MEDIA_TYPES.get(PurePath(file.name).suffix))
    ]


def _path(name: str) -> str:
    return "/" if name == "index.html" else f"/inspector/{name}"


async def _serve(content: bytes, media_type: str, incoming: ApiRequest) -> Response:
    return Response(content, 200, _HEADERS, media_type)

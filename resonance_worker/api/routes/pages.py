"""The inspector's files. They hold no data, so they need no key."""

from functools import partial
from importlib.resources import files
from pathlib import PurePath

from starlette.responses import Response

from resonance_worker.api.backend import Backend
from resonance_worker.api.endpoint import Endpoint, Visit
from resonance_worker.operations.base import Access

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


def endpoints(backend: Backend) -> list[Endpoint]:
    """A route for each file, so that no part of a request ever becomes a path."""
    return [
        Endpoint("GET", _path(file.name), partial(_serve, file.read_bytes(), media_type), Access.OPEN)
        for file in (files("resonance_worker.api") / "inspector").iterdir()
        if (media_type := _MEDIA_TYPES.get(PurePath(file.name).suffix))
    ]


def _path(name: str) -> str:
    return "/" if name == "index.html" else f"/inspector/{name}"


async def _serve(content: bytes, media_type: str, visit: Visit) -> Response:
    return Response(content, 200, _HEADERS, media_type)

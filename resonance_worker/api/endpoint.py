"""One route, described once for both serving and the OpenAPI schema."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, Literal

from starlette.requests import Request
from starlette.responses import Response

from resonance_worker.api.access import Grant
from resonance_worker.api.answers import JSON
from resonance_worker.operations.base import Access

MAX_CALL_BYTES = 16 * 2**20


@dataclass(frozen=True, slots=True)
class Visit:
    """A request that has passed the gate. Its arguments are parsed, but not yet validated."""

    request: Request
    grant: Grant
    arguments: dict[str, Any]
    body: bytes = b""


@dataclass(frozen=True)
class Endpoint:
    """`request` and `result` are types for the schema. A route with no `result` is left out of it."""

    method: Literal["GET", "POST"]
    path: str
    handle: Callable[[Visit], Awaitable[Response]]
    access: Access
    summary: str = ""
    request: Any = None
    result: Any = None
    statuses: tuple[int, ...] = (200,)
    media_type: str = JSON
    max_bytes: int = MAX_CALL_BYTES

    @property
    def name(self) -> str:
        return f"{self.method} {self.path}"

"""JSON answers, and the one shape that every refusal takes."""

import logging
import traceback
from collections.abc import Mapping

import orjson
from redis.exceptions import RedisError
from starlette.responses import Response
from typing_extensions import TypedDict

from producer.contract.errors import AccessError, InvalidInputError, ResonanceError

logger = logging.getLogger(__name__)

JSON = "application/json"
PRIVATE = {"cache-control": "no-store", "x-content-type-options": "nosniff"}
_ADVICE = {401: {"www-authenticate": "Bearer"}, 503: {"retry-after": "1"}}


class Problem(TypedDict):
    """`error` is a stable name for programs. `detail` is a sentence for people."""

    error: str
    detail: str


class UnknownKeyError(AccessError):
    status = 401


class MediaTypeError(InvalidInputError):
    status = 415


def answer(content: object, status: int = 200, headers: Mapping[str, str] = PRIVATE) -> Response:
    return Response(orjson.dumps(content, option=orjson.OPT_SERIALIZE_NUMPY), status, headers, JSON)


def refusal(status: int, kind: str, detail: str, headers: Mapping[str, str] | None = None) -> Response:
    problem = Problem(error=kind, detail=detail.encode(errors="replace").decode())
    return answer(problem, status, {**PRIVATE, **_ADVICE.get(status, {}), **(headers or {})})


def refusal_for(error: Exception, route: str) -> Response:
    """Only our own errors are quoted. The message of any other may hold a conversation or a password."""
    if isinstance(error, ResonanceError):
        return refusal(error.status, error.kind, str(error))
    kind = type(error).__name__
    if isinstance(error, RedisError):
        return refusal(503, "unavailable", f"The store cannot use Redis ({kind}). Retry shortly.")
    logger.error("%s failed with %s, at:\n%s", route, kind, "".join(traceback.format_tb(error.__traceback__)))
    return refusal(500, "error", f"The store met an unexpected {kind}. Its log says where.")

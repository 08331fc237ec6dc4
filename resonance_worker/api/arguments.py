"""A request's arguments, from its query string or its JSON body, within limits of size, time and memory."""

import asyncio
import codecs
import json
import math
import re
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager
from typing import Any
from urllib.parse import parse_qsl

import orjson
from starlette.requests import ClientDisconnect, Request

from producer.contract.errors import InvalidInputError, LimitError, UnavailableError
from resonance_worker.json_extent import JsonExtent, has_more_values

JSON = "application/json"
SMALL_BYTES = 64 * 2**10
"""A body this small is always admitted, so that uploads cannot crowd out recall."""
HELD_BYTES = 256 * 2**20
RECEIVE_SECONDS = 120.0
MAX_NESTING = 64
MAX_VALUES = 100_000
MAX_BULK_VALUES = 1_000_000
"""For the routes that take events or notes by the batch."""
MAX_KEYS = 20_000
MAX_QUERY_STRING_BYTES = 16 * 2**10

# orjson reserves many times the body's size, and can crash the process when it runs out of memory.
_MAX_ORJSON_BYTES = 4 * 2**20
_ESCAPED_SURROGATE = re.compile(rb"\\u[dD][89a-fA-F]")


class MediaTypeError(InvalidInputError):
    status = 415


def from_body(body: bytes, max_values: int = MAX_VALUES) -> dict[str, Any]:
    body = body.removeprefix(codecs.BOM_UTF8)
    check_values(body, max_values)
    arguments = _decode(body)
    if not isinstance(arguments, dict):
        raise InvalidInputError("The body must be a JSON object.")
    if body.count(b"{") + body.count(b"[") > MAX_NESTING or body.count(b":") > MAX_KEYS:
        _check_shape(arguments)
    return arguments


def check_values(body: bytes, limit: int = MAX_VALUES) -> None:
    """What parsing and validating cost follows the number of values, which the size does not bound enough."""
    if not has_more_values(body, limit):
        return
    beginning = JsonExtent()
    beginning.feed(body[:SMALL_BYTES].lstrip())
    if beginning.depth > MAX_NESTING:  # Splitting would not mend it.
        raise _too_deep()
    raise LimitError(f"The body is over the limit of {limit} JSON values. Split it.")


def from_query_string(query: bytes) -> dict[str, Any]:
    if len(query) > MAX_QUERY_STRING_BYTES:
        raise LimitError(f"The query string is over the limit of {MAX_QUERY_STRING_BYTES} bytes.")
    try:
        fields = parse_qsl(query.decode(), keep_blank_values=True, errors="strict")
    except UnicodeDecodeError:
        raise InvalidInputError("The query string must be UTF-8.") from None
    arguments = dict(fields)
    if len(arguments) < len(fields):
        raise InvalidInputError("The query string names a parameter twice.")
    return arguments


def _decode(body: bytes) -> object:
    if len(body) > _MAX_ORJSON_BYTES:
        return _decode_with_surrogates(body)
    try:
        return orjson.loads(body)
    except orjson.JSONDecodeError as error:
        if "depth" in error.msg or "recursion" in error.msg:
            raise _too_deep() from None
        if "memory" not in error.msg and not _ESCAPED_SURROGATE.search(body):
            raise _not_json(error) from None
    return _decode_with_surrogates(body)


def _decode_with_surrogates(body: bytes) -> object:
    """JavaScript cuts emoji in half, and orjson refuses the result. Each field has its own rule for that."""
    try:
        return json.loads(body.decode(), parse_constant=_finite, parse_float=_finite)
    except RecursionError:
        raise _too_deep() from None
    except MemoryError:
        # One emoji makes every character of its string take four bytes.
        raise LimitError("The body is over the limit of the store's memory once parsed. Split it.") from None
    except ValueError as error:
        raise _not_json(error) from None


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError
    return number


def _check_shape(arguments: dict[str, Any]) -> None:
    level: list[Any] = [arguments]
    for _ in range(MAX_NESTING):
        level = [value for holder in level for value in _values(holder) if isinstance(value, (dict, list))]
        if not level:
            return
    raise _too_deep()


def _values(holder: dict[str, Any] | list[Any]) -> Iterable[Any]:
    if isinstance(holder, list):
        return holder
    if len(holder) > MAX_KEYS:
        raise LimitError(f"An object in the body is over the limit of {MAX_KEYS} keys.")
    return holder.values()


def _too_deep() -> LimitError:
    return LimitError(f"The body is nested over the limit of {MAX_NESTING} levels.")


def _not_json(error: ValueError) -> InvalidInputError:
    place = f" (line {error.lineno}, column {error.colno})" if isinstance(error, json.JSONDecodeError) else ""
    return InvalidInputError(f"The body must be JSON in UTF-8, with no NaN or infinity{place}.")


class BodyReader:
    """Counts the bytes of the requests in progress."""

    def __init__(self, *, capacity: int = HELD_BYTES, seconds: float = RECEIVE_SECONDS) -> None:
        self._capacity = capacity
        self._seconds = seconds
        self._held = 0

    @asynccontextmanager
    async def receive(self, request: Request, limit: int) -> AsyncIterator[bytes]:
        _check_declared_size(request, limit)
        body = bytearray()
        try:
            await self._fill(body, request, limit)
        finally:
            self._held -= len(body)
        whole = bytes(body)
        del body
        self._held += len(whole)
        try:
            yield whole
        finally:
            self._held -= len(whole)

    async def _fill(self, body: bytearray, request: Request, limit: int) -> None:
        try:
            async with asyncio.timeout(self._seconds):
                async for chunk in request.stream():
                    body += chunk
                    self._held += len(chunk)
                    self._check_size(len(body), limit)
        except TimeoutError:
            raise UnavailableError(
                f"The body took over the limit of {self._seconds:g} seconds to arrive."
            ) from None
        except ClientDisconnect:
            raise InvalidInputError("The caller left before its body had arrived.") from None

    def _check_size(self, size: int, limit: int) -> None:
        if size > limit:
            raise _too_large(limit)
        if size > SMALL_BYTES and self._held > self._capacity:
            raise UnavailableError(
                f"The store already holds {self._capacity} bytes of requests. Retry shortly."
            )


def check_media_type(request: Request) -> None:
    # A browser sends this type to another site only after asking its leave, which the store never gives.
    if request.headers.get("content-type", "").partition(";")[0].strip().lower() != JSON:
        raise MediaTypeError(f"Send the body with `Content-Type: {JSON}`.")
    if request.headers.get("content-encoding", "identity").lower() != "identity":
        raise MediaTypeError("Send the body uncompressed.")


def _check_declared_size(request: Request, limit: int) -> None:
    declared = request.headers.get("content-length", "")
    if declared.isdecimal() and float(declared) > limit:
        raise _too_large(limit)


def _too_large(limit: int) -> LimitError:
    return LimitError(f"The body is over the limit of {limit} bytes.")

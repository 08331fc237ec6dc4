"""Receiving request bodies within limits of size, time and memory."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from starlette.requests import ClientDisconnect, Request

from producer.contract.errors import InvalidInputError, LimitError, UnavailableError
from resonance_worker.api.answers import JSON, MediaTypeError

SMALL_BYTES = 64 * 2**10
"""A body this small is always admitted, so that uploads cannot crowd out recall."""
HELD_BYTES = 256 * 2**20
RECEIVE_SECONDS = 120.0


class Bodies:
    """Counts the bytes of the requests in progress."""

    def __init__(self, *, capacity: int = HELD_BYTES, seconds: float = RECEIVE_SECONDS) -> None:
        self._capacity = capacity
        self._seconds = seconds
        self._held = 0

    @asynccontextmanager
    async def receive(self, request: Request, limit: int) -> AsyncIterator[bytes]:
        _check_headers(request, limit)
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


def _check_headers(request: Request, limit: int) -> None:
    # A browser sends this type to another site only after asking its leave, which the store never gives.
    if request.headers.get("content-type", "").partition(";")[0].strip().lower() != JSON:
        raise MediaTypeError(f"Send the body with `Content-Type: {JSON}`.")
    if request.headers.get("content-encoding", "identity").lower() != "identity":
        raise MediaTypeError("Send the body uncompressed.")
    declared = request.headers.get("content-length", "")
    if declared.isdecimal() and float(declared) > limit:
        raise _too_large(limit)


def _too_large(limit: int) -> LimitError:
    return LimitError(f"The body is over the limit of {limit} bytes.")

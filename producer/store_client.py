"""HTTP calls to a store, with its errors turned back into ours."""

import asyncio
import os
import ssl
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from typing import Any

import anyio
import httpx

from producer import calls
from producer.contract import event_traces
from producer.contract.errors import InvalidInputError, UnavailableError

DEFAULT_TIMEOUT = 60.0
_LOOPBACK = ("127.0.0.1", "localhost", "::1")


class StoreClient:
    """Safe under threads and fork. Nothing connects until the first call."""

    def __init__(self, url: str, api_key: str | None = None) -> None:
        base = _checked_url(url)
        self.options: Mapping[str, Any] = {
            "base_url": base,
            "headers": calls.headers(api_key),
            "verify": _tls_context(base.scheme),
            # HTTP_PROXY is not meant for a store on this machine.
            "trust_env": base.host not in _LOOPBACK,
        }
        # Made now, because httpx imports most of itself then, and the sender's thread must import nothing.
        self._clients = {os.getpid(): httpx.Client(**self.options)}
        self.address = f"{base.scheme}://{base.netloc.decode()}"
        """The store's address without credentials, for messages."""

    def call(
        self, operation: str, body: Mapping[str, Any], *, timeout: float | None = None
    ) -> dict[str, Any]:
        """`POST /v1/<operation>`."""
        with event_traces.calling(operation, body) as headers:
            return self._request(
                "POST", f"v1/{operation}", timeout, content=calls.encode(body), headers=headers
            )

    def get(
        self, path: str, query: Mapping[str, Any] | None = None, *, timeout: float | None = None
    ) -> dict[str, Any]:
        """`GET` a path such as `/healthz`."""
        return self._request("GET", path, timeout, params=query)

    def close(self) -> None:
        if client := self._clients.pop(os.getpid(), None):
            client.close()

    def _request(self, method: str, path: str, timeout: float | None, **request: Any) -> dict[str, Any]:
        timeout = _seconds(timeout)
        deadline = time.monotonic() + timeout
        with (
            _as_our_errors(self.address, timeout),
            self._client().stream(method, path, timeout=timeout, **request) as response,
        ):
            content = _read_by(response, deadline)
        return calls.read_reply(response.status_code, content, self.address)

    def _client(self) -> httpx.Client:
        """This process's own client: a socket shared with a parent would mix up their answers."""
        pid = os.getpid()
        return self._clients.get(pid) or self._clients.setdefault(pid, httpx.Client(**self.options))


class AsyncStoreClient:
    """`StoreClient.call`, to the same store, from any number of event loops."""

    def __init__(self, store: StoreClient) -> None:
        self._options, self._address = store.options, store.address
        self._clients: dict[asyncio.AbstractEventLoop, httpx.AsyncClient] = {}
        # This imports what httpx would otherwise import during the first call, holding up the loop.
        anyio.get_available_backends()

    async def call(
        self, operation: str, body: Mapping[str, Any], *, timeout: float | None = None
    ) -> dict[str, Any]:
        content, timeout = calls.encode(body), _seconds(timeout)
        with event_traces.calling(operation, body) as headers:
            with _as_our_errors(self._address, timeout):
                async with asyncio.timeout(timeout):
                    response = await self._client().post(f"v1/{operation}", content=content, headers=headers)
            return calls.read_reply(response.status_code, response.content, self._address)

    async def close(self) -> None:
        if client := self._clients.pop(asyncio.get_running_loop(), None):
            await client.aclose()

    def _client(self) -> httpx.AsyncClient:
        """This loop's own client: a connection works only in the loop that opened it."""
        loop = asyncio.get_running_loop()
        if loop not in self._clients:
            for ended in [one for one in list(self._clients) if one.is_closed()]:
                self._clients.pop(ended, None)
            self._clients[loop] = httpx.AsyncClient(**self._options, timeout=None)
        return self._clients[loop]


def _seconds(timeout: float | None) -> float:
    return DEFAULT_TIMEOUT if timeout is None else max(timeout, 0.001)


@contextmanager
def _as_our_errors(address: str, timeout: float) -> Iterator[None]:
    try:
        yield
    except (httpx.TimeoutException, TimeoutError):
        raise UnavailableError(f"The store at {address} did not answer in {timeout:.3g} s.") from None
    except (httpx.HTTPError, OSError) as error:
        raise UnavailableError(
            f"The store at {address} cannot be reached ({str(error) or type(error).__name__}). "
            "Start it (`resonance up` does), or check RESONANCE_URL."
        ) from None


@cache
def _tls_context(scheme: str) -> ssl.SSLContext:
    """Loading the certificate authorities takes longer than a recall, so plain HTTP does without them."""
    return httpx.create_ssl_context() if scheme == "https" else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)


def _read_by(response: httpx.Response, deadline: float) -> bytes:
    """httpx times each read alone, so an answer that trickles in would never time out."""
    chunks: list[bytes] = []
    for chunk in response.iter_bytes():
        if chunks and time.monotonic() > deadline:
            raise httpx.ReadTimeout("")
        chunks.append(chunk)
    return b"".join(chunks)


def _checked_url(url: str) -> httpx.URL:
    try:
        parsed = httpx.URL(url)
        if parsed.scheme in ("http", "https") and parsed.host and not parsed.query:
            return parsed
    except (httpx.InvalidURL, TypeError):
        pass
    raise InvalidInputError("The store's URL must look like http://127.0.0.1:7380.")

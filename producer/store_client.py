"""HTTP calls to a store, with its errors turned back into ours."""

import os
import ssl
import time
from collections.abc import Mapping
from functools import cache
from typing import Any

import httpx

from producer import calls
from producer.contract import event_traces
from producer.contract.errors import InvalidInputError, UnavailableError

DEFAULT_TIMEOUT = 60.0
_LOOPBACK = ("127.0.0.1", "localhost", "::1")


class StoreClient:
    """Safe under threads and fork. Nothing connects until the first call."""

    def __init__(self, url: str, api_key: str | None = None) -> None:
        self._url = _checked_url(url)
        self._headers = calls.headers(api_key)
        # Made now, because httpx imports most of itself then, and the sender's thread must import nothing.
        self._clients = {os.getpid(): self._new_client()}
        self.address = f"{self._url.scheme}://{self._url.netloc.decode()}"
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
        timeout = DEFAULT_TIMEOUT if timeout is None else max(timeout, 0.001)
        deadline = time.monotonic() + timeout
        try:
            with self._client().stream(method, path, timeout=timeout, **request) as response:
                content = _read_by(response, deadline)
        except httpx.TimeoutException:
            raise UnavailableError(
                f"The store at {self.address} did not answer in {timeout:.3g} s."
            ) from None
        except (httpx.HTTPError, OSError) as error:
            raise UnavailableError(
                f"The store at {self.address} cannot be reached ({error or type(error).__name__}). "
                "Start it (`resonance up` does), or check RESONANCE_URL."
            ) from None
        return calls.read_reply(response.status_code, content, self.address)

    def _client(self) -> httpx.Client:
        """This process's own client: a socket shared with a parent would mix up their answers."""
        pid = os.getpid()
        return self._clients.get(pid) or self._clients.setdefault(pid, self._new_client())

    def _new_client(self) -> httpx.Client:
        return httpx.Client(
            base_url=self._url,
            headers=self._headers,
            verify=_tls_context(self._url.scheme),
            # HTTP_PROXY is not meant for a store on this machine.
            trust_env=self._url.host not in _LOOPBACK,
        )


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

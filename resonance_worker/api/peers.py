"""The stores of the other shards, to which requests about their agents are sent on."""

import socket
from contextlib import suppress
from functools import lru_cache

import httpx
from redis import Redis
from redis.exceptions import RedisError
from starlette.responses import Response

from producer.contract.errors import UnavailableError
from resonance_worker.api import request_ids
from resonance_worker.api.arguments import JSON
from resonance_worker.api.endpoint import PRIVATE, ApiRequest
from resonance_worker.api.pools import Pool
from resonance_worker.jobs.shards import address_of, shard_of
from resonance_worker.settings import Settings

FORWARDED = "resonance-shard"
"""A forwarded request names the shard that it is meant for, as `SHARD/SHARDS`, and is never sent on again."""

CONNECT_SECONDS = 2.0
SILENT_SECONDS = 10
MAX_IN_FLIGHT = 256

_owner = lru_cache(maxsize=4096)(shard_of)


class MisdirectedError(UnavailableError):
    """Passes only between stores. The one that forwarded the request tells its caller 503."""

    status = 421


class Peers:
    def __init__(self, settings: Settings, redis: Redis, pool: Pool) -> None:
        self._shards = settings.shards
        self._label = f"{settings.shard}/{settings.shards}"
        others = (shard for shard in range(settings.shards) if shard != settings.shard)
        self._peers = {shard: Peer(shard, settings.shards, redis, pool) for shard in others}

    def owner(self, incoming: ApiRequest, agent: str) -> "Peer | None":
        """The store that holds the agent, or None for this one."""
        peer = self._peers.get(_owner(agent, self._shards))
        if self._was_forwarded(incoming) and peer:
            raise MisdirectedError("This request was forwarded to a store that does not hold its agent.")
        return peer

    def others(self, incoming: ApiRequest) -> "list[Peer]":
        """The stores to ask for their part of an answer that covers every shard."""
        return [] if self._was_forwarded(incoming) else list(self._peers.values())

    async def close(self) -> None:
        for peer in self._peers.values():
            await peer.close()

    def _was_forwarded(self, incoming: ApiRequest) -> bool:
        meant_for = incoming.http.headers.get(FORWARDED)
        if meant_for not in (None, self._label):
            raise MisdirectedError("This request was forwarded to another shard than it was meant for.")
        return meant_for is not None


class Peer:
    """One other store. Each has its own connections, so one that hangs delays only its own agents."""

    def __init__(self, shard: int, shards: int, redis: Redis, pool: Pool) -> None:
        self.shard = shard
        self._label = f"{shard}/{shards}"
        self._redis = redis
        self._pool = pool
        self._client: httpx.AsyncClient | None = None
        self._address: str | None = None
        self._in_doubt = True
        self._in_flight = 0

    async def forward(self, incoming: ApiRequest, *, seconds: float) -> Response:
        """The caller's own key goes along, so the owner decides what it may do."""
        if self._in_flight >= MAX_IN_FLIGHT:
            raise UnavailableError(f"Shard {self.shard} already has {MAX_IN_FLIGHT} requests. Retry shortly.")
        self._in_flight += 1
        try:
            reply = await self._reach(incoming, seconds)
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise self._lost(f"does not answer ({type(error).__name__})") from None
        finally:
            self._in_flight -= 1
        if reply.status_code == MisdirectedError.status or reply.headers.get("content-type") != JSON:
            raise self._lost("is not what answers at its RESONANCE_ADVERTISE_URL")
        advice = {
            name: reply.headers[name] for name in ("retry-after", "www-authenticate") if name in reply.headers
        }
        return Response(reply.content, reply.status_code, PRIVATE | advice, JSON)

    async def close(self) -> None:
        if self._client:
            await self._client.aclose()

    async def _reach(self, incoming: ApiRequest, seconds: float) -> httpx.Response:
        address = await self._find()
        try:
            return await self._send(incoming, address, seconds)
        except httpx.ConnectError:
            # Nothing was sent, so even a write may be tried again where the store has moved to.
            self._in_doubt = True
            if (moved_to := await self._find()) == address:
                raise
        return await self._send(incoming, moved_to, seconds)

    async def _send(self, incoming: ApiRequest, address: str, seconds: float) -> httpx.Response:
        request = incoming.http
        headers = [(FORWARDED.encode(), self._label.encode()), (b"content-type", JSON.encode())]
        headers += [header for header in request.headers.raw if header[0] == b"authorization"]
        headers += [(a.encode(), b.encode()) for a, b in request_ids.passed_on(request.headers).items()]
        return await self._connections().request(
            request.method,
            address.rstrip("/") + request.scope["path"],
            params=incoming.arguments if request.method == "GET" else None,
            content=incoming.body,
            headers=headers,
            timeout=httpx.Timeout(seconds, connect=CONNECT_SECONDS),
        )

    def _connections(self) -> httpx.AsyncClient:
        if self._client is None:
            limits = httpx.Limits(max_connections=None, max_keepalive_connections=16)
            # With a transport of our own, no proxy from the environment sees keys or conversations.
            transport = httpx.AsyncHTTPTransport(limits=limits, socket_options=_liveness_options())
            self._client = httpx.AsyncClient(transport=transport)
        return self._client

    async def _find(self) -> str:
        """Redis is asked only after a failure, so an address that works serves on while Redis is away."""
        if self._in_doubt:
            with suppress(RedisError, UnavailableError):
                self._address = await self._pool.run(address_of, self._redis, self.shard) or self._address
            self._in_doubt = False
        if self._address is None:
            raise self._lost("is not to be found in Redis")
        return self._address

    def _lost(self, how: str) -> UnavailableError:
        self._in_doubt = True
        return UnavailableError(f"The store of shard {self.shard} {how}. `resonance status` says more.")


def _liveness_options() -> list[tuple[int, int, int]]:
    """A call may rightly take hours, so only TCP can tell a busy store from a network that has split."""
    wanted = {"TCP_KEEPIDLE": 4, "TCP_KEEPINTVL": 2, "TCP_USER_TIMEOUT": SILENT_SECONDS * 1000}
    known = [(getattr(socket, name), value) for name, value in wanted.items() if hasattr(socket, name)]
    return [(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1), *((socket.IPPROTO_TCP, *option) for option in known)]

"""An MCP server over streamable HTTP, under the store's rules of access and its limits on bodies."""

from collections.abc import Collection

from mcp.server import MCPServer
from mcp.server.transport_security import TransportSecuritySettings
from starlette.datastructures import Headers
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from producer.contract.errors import AccessError, ResonanceError
from resonance_worker.api.access import Grant, Keyring, check_origin, names_this_machine
from resonance_worker.api.arguments import BodyReader, check_values
from resonance_worker.api.endpoint import MAX_CALL_BYTES, response_for_error
from resonance_worker.operations.base import Access


def http_app(
    server: MCPServer,
    keyring: Keyring,
    agent: str,
    origins: Collection[str] = (),
    *,
    user: str | None = None,
    shared: Collection[str] = (),
) -> ASGIApp:
    """`origins` are those whose pages may call it, with a key. `user` and `shared` are the server's."""
    inner = server.streamable_http_app(
        stateless_http=True,
        json_response=True,
        max_request_body_size=MAX_CALL_BYTES,
        # `_admit` checks Host and Origin, for every loopback address and not only the SDK's three.
        transport_security=TransportSecuritySettings(enable_dns_rebinding_protection=False),
    )
    allowed, bodies = {origin.lower().rstrip("/") for origin in origins}, BodyReader()

    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await inner(scope, receive, send)
        request = Request(scope, receive)
        try:
            scope["reach"] = reach = _admit(request.headers, keyring, agent, allowed).reach
            if reach and not (user in reach.owned and reach.readable.issuperset(shared)):
                raise AccessError("This API key does not reach the memories that this server serves.")
            async with bodies.receive(request, MAX_CALL_BYTES) as body:
                check_values(body)
        except ResonanceError as error:
            return await response_for_error(error, "MCP")(scope, receive, send)
        return await inner(scope, _replaying(body, receive), send)

    # A browser asks leave, without the key, before it sends one to another origin.
    return CORSMiddleware(guarded, allow_origins=sorted(allowed), allow_methods=["*"], allow_headers=["*"])


def _admit(headers: Headers, keyring: Keyring, agent: str, origins: Collection[str]) -> Grant:
    if keyring.is_empty:
        check_origin(headers)
    elif not _comes_from(headers, origins):
        raise AccessError("Pages of that origin may not call this server. Name it with --allow-origin.")
    grant = keyring.grant_for(headers.get("authorization", ""))
    grant.require(Access.BOTH)
    grant.require_agent(agent)
    return grant


def _comes_from(headers: Headers, origins: Collection[str]) -> bool:
    """MCP demands this check even with a key. Any Host but loopback may be a name that was rebound."""
    host, origin = headers.get("host", ""), headers.get("origin")
    own = (f"http://{host}", f"https://{host}") if names_this_machine(host) else ()
    return origin is None or origin in own or origin.lower() in origins


def _replaying(body: bytes, receive: Receive) -> Receive:
    unread: list[Message] = [{"type": "http.request", "body": body}]

    async def replay() -> Message:
        return unread.pop() if unread else await receive()

    return replay

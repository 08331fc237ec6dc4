"""An MCP server over streamable HTTP, under the same rules of access as the store."""

from mcp.server import MCPServer
from mcp.server.transport_security import TransportSecuritySettings
from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from producer.contract.errors import AccessError
from resonance_worker.api.access import Keyring
from resonance_worker.api.browsers import check_origin
from resonance_worker.operations.base import Access

MAX_REQUEST_BYTES = 16 * 2**20


def http_app(server: MCPServer, keyring: Keyring, agent: str) -> ASGIApp:
    inner = server.streamable_http_app(
        stateless_http=True,
        json_response=True,
        max_request_body_size=MAX_REQUEST_BYTES,
        # `_admit` checks Host and Origin, for every loopback address and not only the SDK's three.
        transport_security=TransportSecuritySettings(enable_dns_rebinding_protection=False),
    )

    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        app: ASGIApp = inner
        try:
            if scope["type"] != "lifespan":
                _admit(Headers(scope=scope), keyring, agent)
        except AccessError as error:
            app = JSONResponse({"error": error.kind, "detail": str(error)}, error.status)
        await app(scope, receive, send)

    return guarded


def _admit(headers: Headers, keyring: Keyring, agent: str) -> None:
    if keyring.is_empty:
        check_origin(headers)
    grant = keyring.grant_for(headers.get("authorization", ""))
    grant.require(Access.BOTH)
    grant.require_agent(agent)

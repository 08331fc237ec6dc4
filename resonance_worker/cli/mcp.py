"""`resonance mcp`."""

from importlib.util import find_spec
from typing import TYPE_CHECKING, Annotated

import typer

from resonance_worker.cli.options import (
    DEFAULT,
    DISTRIBUTION,
    AgentOption,
    PathOption,
    UserOption,
    open_memory,
)
from resonance_worker.cli.output import remark

if TYPE_CHECKING:
    from mcp.server import MCPServer

    from resonance_worker.settings import Settings


def mcp(
    agent: AgentOption = DEFAULT,
    user: UserOption = DEFAULT,
    path: PathOption = None,
    http: Annotated[bool, typer.Option("--http", help="Serve streamable HTTP instead of stdio.")] = False,
    host: Annotated[
        str, typer.Option(help="With --http. Beyond loopback, it needs an API key.")
    ] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=1, max=65535, help="With --http.")] = 7370,
) -> None:
    """Serve a memory to MCP clients. It needs no running service, and several can share one memory."""
    from producer.contract.errors import ResonanceError

    if find_spec("mcp") is None:
        raise ResonanceError(f"The MCP server needs an extra: pip install '{DISTRIBUTION}[mcp]'")
    from resonance_worker.integrations.mcp_server import build_server

    with open_memory(agent, user, path, hold=False) as memory:
        server = build_server(memory, user=user)
        if http:
            _serve_http(server, memory.settings, agent, host, port)
        else:
            server.run("stdio")


def _serve_http(server: "MCPServer", settings: "Settings", agent: str, host: str, port: int) -> None:
    import uvicorn

    from producer.contract.errors import InvalidInputError
    from resonance_worker.api.access import Keyring, is_loopback
    from resonance_worker.integrations.mcp_http import http_app
    from resonance_worker.service.ports import listen

    keyring = Keyring(settings)
    if keyring.is_empty and not is_loopback(host):
        raise InvalidInputError(
            f"--host {host} would let other machines read the memory. Set RESONANCE_API_KEY."
        )
    config = uvicorn.Config(
        http_app(server, keyring, agent), log_level="warning", ws="none", timeout_graceful_shutdown=5
    )
    with listen(host, port, variable="--port") as socket:
        remark(f"MCP is at http://{f'[{host}]' if ':' in host else host}:{port}/mcp")
        uvicorn.Server(config).run([socket])

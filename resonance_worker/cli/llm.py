"""Commands that give an LLM a memory: a chat, and an MCP server."""

import sys
from collections.abc import Iterator
from importlib.util import find_spec
from typing import TYPE_CHECKING, Annotated

import typer

from resonance_worker.cli.options import (
    DEFAULT,
    DISTRIBUTION,
    AgentOption,
    PathOption,
    SharedOption,
    UserOption,
    open_memory,
)
from resonance_worker.cli.output import complain, plain, remark

if TYPE_CHECKING:
    from resonance_worker.companions.composite_agent import CompositeAgent

Text = str | None


def chat(
    message: Annotated[
        Text, typer.Argument(help="Say this and leave. Without it, each line is a message.")
    ] = None,
    model: Annotated[
        Text, typer.Option("--model", "-m", help="The model that answers, or RESONANCE_LLM_MODEL.")
    ] = None,
    llm_url: Annotated[
        Text, typer.Option(help="The LLM server, or RESONANCE_LLM_URL, or a local Ollama.")
    ] = None,
    tagger_model: Annotated[
        Text, typer.Option(help="A model to tag messages, besides their concepts.")
    ] = None,
    interpreter_model: Annotated[Text, typer.Option(help="A model to sum up what is recalled.")] = None,
    system_prompt: Annotated[Text, typer.Option(help="The prompt of the model that answers.")] = None,
    tagger_prompt: Annotated[Text, typer.Option(help="The tagger's prompt.")] = None,
    interpreter_prompt: Annotated[Text, typer.Option(help="The interpreter's prompt.")] = None,
    session: Annotated[Text, typer.Option(help="Resume this session instead of starting one.")] = None,
    timeout: Annotated[float, typer.Option(min=0.1, max=86_400, help="Seconds allowed for a reply.")] = 120,
    max_tokens: Annotated[int | None, typer.Option(min=1, help="The longest reply.")] = None,
    agent: AgentOption = DEFAULT,
    user: UserOption = DEFAULT,
    path: PathOption = None,
) -> None:
    """Chat with an LLM that remembers, through any OpenAI-compatible server."""
    from producer.contract.errors import InvalidInputError
    from resonance_worker.companions import llm_agent
    from resonance_worker.companions.composite_agent import CompositeAgent
    from resonance_worker.language.llm import OLLAMA
    from resonance_worker.settings import load_settings

    settings = load_settings()
    if not (expert_model := model or settings.llm_model):
        raise InvalidInputError(
            "Name a model with --model or RESONANCE_LLM_MODEL. `ollama list` shows yours."
        )
    with open_memory(agent, user, path, hold=message is not None) as memory:
        companion = CompositeAgent(
            memory,
            expert_model=expert_model,
            tagger_model=tagger_model,
            interpreter_model=interpreter_model,
            server_ip=llm_url or settings.llm_url or OLLAMA,
            system_prompt=llm_agent.EXPERT if system_prompt is None else system_prompt,
            tagger_prompt=tagger_prompt or llm_agent.TAGGER,
            interpreter_prompt=interpreter_prompt or llm_agent.INTERPRETER,
            session=session,
            api_key=settings.llm_api_key.get_secret_value() if settings.llm_api_key else None,
            timeout=timeout,
            max_tokens=max_tokens,
        )
        if message is None and sys.stdin.isatty():
            _converse(companion)
        else:
            for line in filter(str.strip, sys.stdin) if message is None else [message]:
                _answer(companion, line.strip())


def _converse(companion: "CompositeAgent") -> None:
    """At a terminal, a failed or interrupted reply does not end the conversation."""
    from producer.contract.errors import UnavailableError

    remark(f"Session {companion.session}, with {companion.expert.model}. Leave with /quit or Ctrl-D.")
    for line in _typed_lines():
        try:
            _answer(companion, line)
        except UnavailableError as error:
            complain(error)
        except KeyboardInterrupt:
            remark("Interrupted.")


def _typed_lines() -> Iterator[str]:
    while True:
        try:
            line = input("> ").strip()
        except (EOFError, KeyboardInterrupt):
            line = "/quit"
            print()
        if line in ("/quit", "/exit"):
            return
        if line:
            yield line


def _answer(companion: "CompositeAgent", message: str) -> None:
    started = False
    try:
        for piece in companion.stream(message):
            print(plain(piece.replace("\r", "")), end="", flush=True)
            started = True
    finally:
        if started:
            print(flush=True)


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
    allow_origin: Annotated[
        list[str] | None,
        typer.Option(help="With --http and an API key: an Origin to accept, such as https://app.example."),
    ] = None,
    shared: SharedOption = None,
) -> None:
    """Serve a memory to MCP clients. It needs no running service, and several can share one memory."""
    from producer.contract.errors import ResonanceError

    if find_spec("mcp") is None:
        raise ResonanceError(f"The MCP server needs an extra: pip install '{DISTRIBUTION}[mcp]'")
    from resonance_worker.integrations.mcp_server import build_server

    with open_memory(agent, user, path, hold=False) as memory:
        server = build_server(memory, user=user, shared=shared or ())
        if http:
            _serve_http(server, memory.settings, agent, user, shared or [], host, port, allow_origin or [])
        else:
            server.run("stdio")


def _serve_http(
    server: "MCPServer",
    settings: "Settings",
    agent: str,
    user: str,
    shared: list[str],
    host: str,
    port: int,
    origins: list[str],
) -> None:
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
    if keyring.is_empty and origins:
        raise InvalidInputError(
            "--allow-origin would let those pages read the memory. Set RESONANCE_API_KEY."
        )
    app = http_app(server, keyring, agent, origins, user=user, shared=shared)
    config = uvicorn.Config(
        app,
        log_level="warning",
        ws="none",
        timeout_graceful_shutdown=5,
    )
    with listen(host, port, variable="--port") as socket:
        remark(f"MCP is at http://{f'[{host}]' if ':' in host else host}:{port}/mcp")
        uvicorn.Server(config).run([socket])

"""The options that commands share, and the memory that they name."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from resonance_worker.cli.memory import CommandMemory

DEFAULT = "default"
DISTRIBUTION = "resonance-memory"

AgentOption = Annotated[str, typer.Option("--agent", "-a", help="The agent whose memory to use.")]
OnlyAgentOption = Annotated[
    str | None, typer.Option("--agent", "-a", help="Only this agent, rather than all.")
]
UserOption = Annotated[str, typer.Option("--user", "-u", help="The user whose memory to use.")]
SharedOption = Annotated[list[str] | None, typer.Option("--shared", help="A shared memory to use as well.")]
PathOption = Annotated[
    Path | None,
    typer.Option("--path", help="An in-process memory's folder (its graph_path), instead of an agent."),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON.")]
YesOption = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")]


def assignments(items: Iterable[str] | None, what: str) -> dict[str, str]:
    """Arguments of the form NAME=VALUE."""
    parts = [item.partition("=") for item in items or ()]
    if not all(name and sign for name, sign, _ in parts):
        raise typer.BadParameter("Write a name, an equals sign and a value.", param_hint=what)
    return {name: value for name, _, value in parts}


def json_or_text(value: str) -> object:
    try:
        return json.loads(value, parse_constant=str)
    except (ValueError, RecursionError):
        return value


@contextmanager
def open_memory(
    agent: str = DEFAULT, user: str = DEFAULT, path: Path | None = None, *, hold: bool = True
) -> Iterator["CommandMemory"]:
    """The memory at `path`, or else in the running service, or else in the data folder.

    A command that runs for long passes `hold=False`. Each call then takes the folder's lock and lets it go,
    and finds a service that has started or stopped in the meantime.
    """
    from resonance_worker.cli.memory import CommandMemory
    from resonance_worker.settings import load_settings

    with CommandMemory(load_settings(), agent=agent, user=user, path=path, hold=hold) as memory:
        yield memory

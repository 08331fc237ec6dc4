"""Every command, in the order that `--help` lists them."""

from collections.abc import Callable, Mapping, Sequence
from typing import Annotated

import typer

from resonance_worker.cli import (
    chat,
    dead_letters,
    history,
    keeping,
    mcp,
    notes,
    recalling,
    serving,
    starting,
    tending,
)
from resonance_worker.cli.options import DISTRIBUTION
from resonance_worker.cli.output import say

PANELS: Mapping[str, Sequence[Callable[..., None]]] = {
    "Get started": (starting.demo, serving.up, history.ingest, starting.doctor, starting.setup),
    "Use a memory": (
        recalling.recall,
        recalling.context,
        recalling.stats,
        recalling.memories,
        tending.forget,
        tending.configure,
        history.export,
        chat.chat,
        mcp.mcp,
    ),
    "Run the service": (serving.status, serving.worker, serving.store, serving.scheduler, serving.reshard),
    "Look after the data": (
        tending.prune,
        keeping.verify,
        keeping.rebuild,
        keeping.backup,
        keeping.restore,
        keeping.adopt,
    ),
}


def build_app() -> typer.Typer:
    app = typer.Typer(
        help="Long-term associative memory for LLM agents. Start with `resonance demo`.",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode="markdown",
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback()(_options)
    for panel, commands in PANELS.items():
        for command in commands:
            app.command(rich_help_panel=panel)(command)
    notes.register(app)
    app.add_typer(dead_letters.app, name="dead-letters", rich_help_panel="Run the service")
    return app


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        say(f"resonance {version(DISTRIBUTION)}")
        raise typer.Exit


def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """The options that come before a command."""

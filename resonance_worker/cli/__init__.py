"""The `resonance` command. Commands parse, call and format.

A module that defines commands imports only Typer, Rich and its like-minded neighbours at the top, and
everything else inside the command, so that `--help` answers at once.
"""

import io
import json
import os
import sys
from collections.abc import Callable, Mapping, Sequence
from typing import Annotated

import typer

from resonance_worker.cli import (
    backup,
    evaluate,
    import_export,
    llm,
    maintenance,
    notes,
    recall,
    remembering,
    service,
)
from resonance_worker.cli.options import DISTRIBUTION
from resonance_worker.cli.output import remarking_logs, reporting_failures, say

# Every command, in the order that `--help` lists them.
PANELS: Mapping[str, Sequence[Callable[..., None]]] = {
    "Get started": (service.demo, service.up, import_export.ingest, service.doctor, service.setup),
    "Use a memory": (
        remembering.remember,
        recall.recall,
        recall.context,
        evaluate.evaluate,
        recall.stats,
        recall.memories,
        remembering.merge,
        maintenance.forget,
        maintenance.erasures,
        maintenance.configure,
        import_export.export,
        llm.chat,
        llm.mcp,
    ),
    "Run the service": (service.status, service.worker, service.store, service.scheduler, service.reshard),
    "Look after the data": (
        maintenance.prune,
        backup.verify,
        backup.rebuild,
        backup.backup,
        backup.restore,
        backup.adopt,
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
    app.add_typer(service.dead_letters_app, name="dead-letters", rich_help_panel="Run the service")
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
    mask_personal_data: Annotated[
        str | None,
        typer.Option(metavar="KINDS", help="Mask all, or some of card,iban,national_id,phone,email."),
    ] = None,
    mask_pattern: Annotated[
        list[str] | None, typer.Option(metavar="REGEX", help="Mask what this matches. May be repeated.")
    ] = None,
    mask_function: Annotated[
        str | None, typer.Option(metavar="MODULE:FUNCTION", help="Pass every text through this function.")
    ] = None,
) -> None:
    """The options that come before a command. As variables, they reach the processes that it starts too."""
    masking = {
        "RESONANCE_MASK_PERSONAL_DATA": mask_personal_data,
        "RESONANCE_MASK_PATTERNS": json.dumps(mask_pattern) if mask_pattern else None,
        "RESONANCE_MASK_FUNCTION": mask_function,
    }
    os.environ.update({name: value for name, value in masking.items() if value})


def main() -> None:
    # JSON is UTF-8 whatever the locale, and no remembered character may end a command.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    with reporting_failures(), remarking_logs():
        build_app()(sys.argv[1:], prog_name="resonance")

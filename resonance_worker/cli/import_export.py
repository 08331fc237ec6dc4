"""Commands that bring a history in and write memories out."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from resonance_worker.cli.options import JsonOption, OnlyAgentOption, PathOption, assignments
from resonance_worker.cli.output import print_json, remark
from resonance_worker.cli.views import show_import

ExportFormat = Literal["jsonl", "graphml", "folder"]


def ingest(
    files: Annotated[
        list[Path],
        typer.Argument(metavar="FILE...", help="Files, folders, ZIP or gzip archives. - is standard input."),
    ],
    agent: Annotated[
        str | None, typer.Option("--agent", "-a", help="The agent of records that name none.")
    ] = None,
    user: Annotated[
        str | None, typer.Option("--user", "-u", help="The user of records that name none.")
    ] = None,
    reassign: Annotated[
        bool, typer.Option("--reassign", help="Apply --agent and --user also to records that name their own.")
    ] = False,
    path: PathOption = None,
    wait: Annotated[
        bool, typer.Option("--wait", help="Return only when every event can be recalled.")
    ] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Report what would be taken, and store nothing.")
    ] = False,
    age: Annotated[
        bool, typer.Option(help="Age a dated history, in an empty memory, as if it were lived.")
    ] = True,
    column: Annotated[
        list[str] | None,
        typer.Option(metavar="FIELD=NAME", help="The file's name for a field, as in content=Body."),
    ] = None,
    dates: Annotated[
        Literal["day-first", "month-first", "year-first"] | None,
        typer.Option(help="How to read 01/02/2024 or 24-03-14."),
    ] = None,
    timezone: Annotated[
        str, typer.Option(help="The zone of times that name none, such as Europe/Oslo.")
    ] = "UTC",
    encoding: Annotated[str | None, typer.Option(help="The files' encoding, if it is not detected.")] = None,
    id_prefix: Annotated[
        str, typer.Option(help="Put this before the documents' ids, such as handbook/.")
    ] = "",
    timeout: Annotated[
        float, typer.Option(min=0, help="Give up after this many seconds without progress.")
    ] = 300,
    as_json: JsonOption = False,
) -> None:
    """Import events, chat exports, transcripts, CSV, Markdown, text or an export of our own.

    The format is detected. Importing a file again adds nothing, and a document replaces its earlier version.
    A bad record is reported with its place, the rest go on, and the exit status is 1.
    """
    from dataclasses import replace

    from resonance_worker.cli.transfer import checked_options, import_files
    from resonance_worker.importers.delivery import DeliveryOptions

    columns = assignments(column, "--column")
    options = checked_options(agent, user, reassign, encoding, dates, timezone, columns)
    options = replace(options, id_prefix=id_prefix)
    report, queued = import_files(files, options, DeliveryOptions(dry_run, wait, age, timeout), path)
    if as_json:
        print_json(report.as_json())
    else:
        show_import(
            report.as_json(), "Would take" if dry_run else "Queued" if queued and not wait else "Took"
        )
    raise typer.Exit(1 if report.failures else 0)


def export(
    output: Annotated[
        Path | None,
        typer.Argument(help="Where to write. - is standard output, and a name in .gz is compressed."),
    ] = None,
    agent: OnlyAgentOption = None,
    user: Annotated[str | None, typer.Option("--user", "-u", help="Only this user.")] = None,
    path: PathOption = None,
    format: Annotated[
        ExportFormat | None, typer.Option(help="Overrides what the output's name implies.")
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace a file that exists.")] = False,
) -> None:
    """Write memories out as JSON Lines, GraphML or a readable folder.

    JSON Lines, which `ingest` restores whole, goes to standard output by default. A name that ends in
    .graphml gives the associations for graph tools. With --user, and no name or one without an extension, it
    writes a folder of readable JSON files.
    """
    from resonance_worker.cli.transfer import export_memories

    if written := export_memories(output, format, agent=agent, user=user, path=path, force=force):
        remark(f"Wrote {written}.")

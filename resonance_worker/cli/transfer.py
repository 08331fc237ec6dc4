"""The work of `ingest` and `export`: checking options, showing progress and writing files."""

import gzip
import io
import os
import re
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from datetime import UTC, datetime, tzinfo
from functools import lru_cache, partial
from pathlib import Path
from typing import TextIO
from zoneinfo import ZoneInfo

from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

from producer.contract.arguments import check_id
from producer.contract.errors import InvalidInputError, NotFoundError, UnavailableError
from resonance_worker.cli.memory import connect, each_agent, refuse_both
from resonance_worker.cli.output import console, remark
from resonance_worker.importers import export, user_folder
from resonance_worker.importers.dates import DateOrder
from resonance_worker.importers.delivery import Delivery, DeliveryOptions
from resonance_worker.importers.fields import ALIASES
from resonance_worker.importers.intake import DEFAULT, ImportReader
from resonance_worker.importers.reading import ReadOptions
from resonance_worker.importers.report import ImportReport
from resonance_worker.importers.sources import STANDARD_INPUT
from resonance_worker.importers.staging import Staging
from resonance_worker.settings import load_settings


def import_files(
    files: Sequence[Path], options: ReadOptions, delivery_options: DeliveryOptions, path: Path | None
) -> tuple[ImportReport, bool]:
    """The report, and whether the events went by a service's queue."""
    refuse_both(options.agent, path)
    if missing := [file for file in files if file != STANDARD_INPUT and not file.exists()]:
        raise NotFoundError(f"There is no file {missing[0]}.")
    settings, report = load_settings(), ImportReport()
    with closing(connect(settings, path)) as link, closing(Staging()) as staging, _progress() as progress:
        options = replace(options, only_agent=DEFAULT if path else None, masker=settings.masker)
        reader = ImportReader(
            staging,
            report,
            options,
            require_user=settings.require_user,
            warn=remark,
        )
        reading = progress.add_task("Reading", total=None)
        for file in files:
            reader.read(file, partial(progress.advance, reading))
        progress.remove_task(reading)
        storing = progress.add_task("Remembering", total=staging.count("event") + staging.count("document"))
        if not (link.queued or path or delivery_options.dry_run):
            remark(f"No service is running, so this command does the work itself, in {settings.data_dir}.")
        warn = lru_cache(16)(lambda reason: remark(f"Waiting. {reason}"))  # Each reason is given once.
        _deliver(
            Delivery(
                staging,
                link,
                report,
                delivery_options,
                progress=partial(progress.advance, storing),
                warn=warn,
            )
        )
        return report, link.queued


def _deliver(delivery: Delivery) -> None:
    try:
        delivery.run()
    except UnavailableError as error:
        raise UnavailableError(f"{error} Then import again: it goes on where it stopped.") from error


def _progress() -> Progress:
    columns = TextColumn("{task.description}"), BarColumn(), MofNCompleteColumn(), TimeRemainingColumn()
    terminal = console(stderr=True)
    return Progress(*columns, console=terminal, transient=True, disable=not terminal.is_terminal)


def export_memories(
    output: Path | None,
    format: str | None,
    *,
    agent: str | None,
    user: str | None,
    path: Path | None,
    force: bool,
) -> Path | None:
    """Returns what was written, unless that is standard output."""
    format = format or _implied_format(output, user)
    if format == "folder":
        return _export_folder(output, agent, user, path)
    read, write = export.FORMATS[format]
    target = None if output == STANDARD_INPUT else output
    agents = each_agent(agent, path, must_exist=True, user=user)
    with _writing(target, force) as stream:
        write((one for name, call in agents for one in read(call, None if path else name, user)), stream)
    return target


def _implied_format(output: Path | None, user: str | None) -> str:
    if output and ".graphml" in map(str.lower, output.suffixes):
        return "graphml"
    is_folder = output is None or output.is_dir() or (output != STANDARD_INPUT and not output.suffix)
    return "folder" if user and is_folder else "jsonl"


def _export_folder(output: Path | None, agent: str | None, user: str | None, path: Path | None) -> Path:
    if user is None or output == STANDARD_INPUT:
        raise InvalidInputError("A readable folder holds one user. Give --user, and a folder rather than -.")
    folder = output or Path(re.sub(r"[^\w@.-]+", "_", user).strip(".")[:80] + "-memory")
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InvalidInputError(f"{folder} exists already. Name a new or empty folder.")
    holders = [name for name, _ in each_agent(agent, path, must_exist=True, user=user)]
    if len(holders) > 1:
        raise InvalidInputError(f"{len(holders)} agents know this user. Choose one with --agent.")
    for _, call in each_agent(None if path else holders[0], path):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        user_folder.write(call, user, folder)
    return folder


@contextmanager
def _writing(target: Path | None, force: bool) -> Iterator[TextIO]:
    """A file appears whole or not at all, and only its owner can read it."""
    if target is None:
        yield sys.stdout
        return
    if target.exists() and not (force and target.is_file()):
        raise InvalidInputError(
            f"{target} exists already. Choose another name, or replace a file with --force."
        )
    if not target.parent.is_dir():
        raise NotFoundError(f"There is no folder {target.parent}.")
    descriptor, name = tempfile.mkstemp(dir=target.parent, prefix=".resonance-")
    os.close(descriptor)
    draft = Path(name)
    try:
        with (gzip.open if target.suffix == ".gz" else open)(draft, "wt", encoding="utf-8") as stream:
            yield stream
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def checked_options(
    agent: str | None,
    user: str | None,
    reassign: bool,
    encoding: str | None,
    date_order: DateOrder | None,
    zone: str,
    columns: Mapping[str, str],
) -> ReadOptions:
    for name, value in (("--agent", agent), ("--user", user)):
        if value is not None:
            check_id(value, name)
    if reassign and not (agent or user):
        raise InvalidInputError("--reassign needs --agent or --user.")
    if unknown := columns.keys() - ALIASES.keys():
        raise InvalidInputError(f"--column: {min(unknown)} is not one of {', '.join(ALIASES)}.")
    return ReadOptions(
        agent, user, reassign, encoding and _encoding(encoding), date_order, _zone(zone), columns
    )


def _encoding(name: str) -> str:
    try:
        io.TextIOWrapper(io.BytesIO(), encoding=name)
    except LookupError:
        raise InvalidInputError(f"--encoding: {name} is unknown. Give a name such as cp1252.") from None
    return name


def _zone(name: str) -> tzinfo:
    try:
        if name.startswith(("+", "-")):
            return datetime.strptime(name, "%z").tzinfo or UTC
        return UTC if name.upper() == "UTC" else ZoneInfo(name)
    except (LookupError, ValueError, OSError):
        raise InvalidInputError(f"--timezone: {name} is unknown. Give Europe/Oslo, say, or +01:00.") from None

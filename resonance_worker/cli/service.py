"""Commands that set up, run and inspect the service."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer
from rich.text import Text

from resonance_worker.cli.options import JsonOption, OnlyAgentOption
from resonance_worker.cli.output import count, print_json, say, show, table, text

if TYPE_CHECKING:
    from resonance_worker.settings import Settings

DataDir = Annotated[Path | None, typer.Option(help="The data folder. Overrides RESONANCE_DATA_DIR.")]
Host = Annotated[str | None, typer.Option(help="The address to listen on. Overrides RESONANCE_HOST.")]
Port = Annotated[int | None, typer.Option(help="The HTTP port. Overrides RESONANCE_PORT.")]

dead_letters_app = typer.Typer(help="List, retry or drop events that kept failing.", no_args_is_help=True)

Ids = Annotated[list[str] | None, typer.Argument(help="The letters' ids, as `list` shows them.")]
Everything = Annotated[bool, typer.Option("--all", help="Every dead letter, or every one of --agent.")]

_STYLES = {"ok": "green", "warning": "yellow", "failed": "bold red"}


def up(
    data_dir: DataDir = None,
    host: Host = None,
    port: Port = None,
    redis_port: Annotated[
        int | None, typer.Option(help="The private Redis's port. Overrides RESONANCE_REDIS_PORT.")
    ] = None,
    workers: Annotated[int | None, typer.Option(help="Extract workers. Overrides RESONANCE_WORKERS.")] = None,
) -> None:
    """Run the whole service on this machine, until Ctrl-C.

    It starts a private Redis unless RESONANCE_REDIS_URL names one, and restarts any process that dies.
    """
    from resonance_worker.service.supervisor import run_up

    run_up(_settings(data_dir=data_dir, host=host, port=port, redis_port=redis_port, workers=workers))


def worker() -> None:
    """Run one extract worker. It needs only Redis."""
    from resonance_worker.service.roles import run_worker

    run_worker(_settings())


def store(
    data_dir: DataDir = None,
    host: Host = None,
    port: Port = None,
    shard: Annotated[int | None, typer.Option(help="The shard, from 0. Overrides RESONANCE_SHARD.")] = None,
) -> None:
    """Run one shard's store, which writes its folder and serves HTTP."""
    from resonance_worker.service.roles import run_store

    run_store(_settings(data_dir=data_dir, host=host, port=port, shard=shard))


def scheduler() -> None:
    """Run the scheduler, which advances generations and prunes."""
    from resonance_worker.service.roles import run_scheduler

    run_scheduler(_settings())


def status(as_json: JsonOption = False) -> None:
    """Show the service's backlog, processes and problems.

    The exit status is 1 unless events flow.
    """
    from resonance_worker.cli.service_link import service_status
    from resonance_worker.cli.views import show_status

    report = service_status(_settings())
    (print_json if as_json else show_status)(report)
    raise typer.Exit(0 if report["ready"] else 1)


def reshard(shards: Annotated[int, typer.Argument(help="The new number of shards.")]) -> None:
    """Move agents' folders for another number of shards.

    Stop the stores first. Queued events are kept.
    """
    from resonance_worker.service.reshard import reshard as move_folders

    moved = move_folders(_settings(), shards)
    say(f"Moved {count(moved, 'agent')}. Start the service with RESONANCE_SHARDS={shards}.")


@dead_letters_app.command("list")
def list_letters(
    agent: OnlyAgentOption = None,
    limit: Annotated[int, typer.Option(min=1, max=1000, help="The most to show.")] = 100,
    as_json: JsonOption = False,
) -> None:
    """Show each dead letter with its reason, oldest first."""
    from resonance_worker.cli.service_link import dead_letters

    found = dead_letters(_settings(), agent, limit)
    if as_json:
        return print_json(found)
    for letter in found["dead_letters"]:
        say(letter["id"], "bold")
        show(table(["", ""], ([f"  {name}", value] for name, value in letter.items() if name != "id")))
    return say(f"{count(found['total'], 'dead letter')}.")


@dead_letters_app.command()
def retry(ids: Ids = None, everything: Everything = False, agent: OnlyAgentOption = None) -> None:
    """Queue dead letters again, with fresh retries."""
    _settle("retry", "Queued", ids or [], everything, agent)


@dead_letters_app.command()
def drop(ids: Ids = None, everything: Everything = False, agent: OnlyAgentOption = None) -> None:
    """Discard dead letters for good."""
    _settle("drop", "Dropped", ids or [], everything, agent)


def _settle(
    action: Literal["retry", "drop"], verb: str, ids: list[str], everything: bool, agent: str | None
) -> None:
    from producer.contract.errors import NotFoundError
    from resonance_worker.cli.service_link import settle_dead_letters

    if bool(ids) == everything:
        raise typer.BadParameter("Give either the letters' ids or --all.")
    done = settle_dead_letters(_settings(), action, ids, agent)
    say(f"{verb} {count(done, 'dead letter')}.")
    if (missing := len(set(ids)) - done) > 0:
        raise NotFoundError(f"No dead letter has {missing} of those ids. See `resonance dead-letters list`.")


def demo() -> None:
    """Watch a memory form, answer and fade, on a temporary service."""
    from resonance_worker.cli.demo import run_demo

    run_demo()


def setup() -> None:
    """Fetch the models and a Redis server now, for a machine that will be offline."""
    from resonance_worker.cli.doctor import downloads_needed

    settings = _settings()
    for download in downloads_needed(settings):
        had = download.at_hand()
        if not had:
            say(f"Fetching {download.name}…", "dim")
        download.fetch()
        say(f"{'Already here' if had else 'Fetched'}: {download.name}")
    say(
        "Nothing more needs the network."
        if not settings.embedder_url
        else "Only the embedder needs the network."
    )


def doctor(as_json: JsonOption = False) -> None:
    """Check versions, settings, folders, models, Redis and the service, and name each fix.

    It changes and downloads nothing. The exit status is 1 if a check fails.
    """

    from resonance_worker.cli.doctor import check_everything

    checks = list(check_everything())
    healthy = all(check.state != "failed" for check in checks)
    if as_json:
        print_json({"ok": healthy, "checks": [check._asdict() for check in checks]})
    else:
        for subject, state, detail in checks:
            say(Text.assemble((state.ljust(9), _STYLES[state]), subject.ljust(13), text(detail)))
    raise typer.Exit(0 if healthy else 1)


def _settings(**overrides: object) -> "Settings":
    from resonance_worker.settings import load_settings

    return load_settings(**overrides)

"""Commands that run the service, or one of its roles."""

from pathlib import Path
from typing import Annotated

import typer

from resonance_worker.cli.options import JsonOption
from resonance_worker.cli.output import print_json, say

DataDir = Annotated[Path | None, typer.Option(help="The data folder. Overrides RESONANCE_DATA_DIR.")]
Host = Annotated[str | None, typer.Option(help="The address to listen on. Overrides RESONANCE_HOST.")]
Port = Annotated[int | None, typer.Option(help="The HTTP port. Overrides RESONANCE_PORT.")]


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
    from resonance_worker.settings import load_settings

    run_up(load_settings(data_dir=data_dir, host=host, port=port, redis_port=redis_port, workers=workers))


def worker() -> None:
    """Run one extract worker. It needs only Redis."""
    from resonance_worker.service.roles import run_worker
    from resonance_worker.settings import load_settings

    run_worker(load_settings())


def store(
    data_dir: DataDir = None,
    host: Host = None,
    port: Port = None,
    shard: Annotated[int | None, typer.Option(help="The shard, from 0. Overrides RESONANCE_SHARD.")] = None,
) -> None:
    """Run one shard's store, which writes its folder and serves HTTP."""
    from resonance_worker.service.roles import run_store
    from resonance_worker.settings import load_settings

    run_store(load_settings(data_dir=data_dir, host=host, port=port, shard=shard))


def scheduler() -> None:
    """Run the scheduler, which advances generations and prunes."""
    from resonance_worker.service.roles import run_scheduler
    from resonance_worker.settings import load_settings

    run_scheduler(load_settings())


def status(as_json: JsonOption = False) -> None:
    """Show the service's backlog, processes and problems.

    The exit status is 1 unless events flow.
    """
    from resonance_worker.cli.oversight import service_status
    from resonance_worker.cli.views import show_status
    from resonance_worker.settings import load_settings

    report = service_status(load_settings())
    (print_json if as_json else show_status)(report)
    raise typer.Exit(0 if report["ready"] else 1)


def reshard(shards: Annotated[int, typer.Argument(help="The new number of shards.")]) -> None:
    """Move agents' folders for another number of shards.

    Stop the stores first. Queued events are kept.
    """
    from resonance_worker.cli.output import count
    from resonance_worker.service.reshard import reshard as move_folders
    from resonance_worker.settings import load_settings

    moved = move_folders(load_settings(), shards)
    say(f"Moved {count(moved, 'agent')}. Start the service with RESONANCE_SHARDS={shards}.")

"""Commands for the events that kept failing."""

from typing import Annotated, Literal

import typer

from resonance_worker.cli.options import JsonOption, OnlyAgentOption
from resonance_worker.cli.output import count, print_json, say, show, table

app = typer.Typer(help="List, retry or drop events that kept failing.", no_args_is_help=True)

Ids = Annotated[list[str] | None, typer.Argument(help="The letters' ids, as `list` shows them.")]
Everything = Annotated[bool, typer.Option("--all", help="Every dead letter, or every one of --agent.")]


@app.command("list")
def list_letters(
    agent: OnlyAgentOption = None,
    limit: Annotated[int, typer.Option(min=1, max=1000, help="The most to show.")] = 100,
    as_json: JsonOption = False,
) -> None:
    """Show each dead letter with its reason, oldest first."""
    from resonance_worker.cli.oversight import dead_letters
    from resonance_worker.settings import load_settings

    found = dead_letters(load_settings(), agent, limit)
    if as_json:
        return print_json(found)
    for letter in found["dead_letters"]:
        say(letter["id"], "bold")
        show(table(["", ""], ([f"  {name}", value] for name, value in letter.items() if name != "id")))
    return say(f"{count(found['total'], 'dead letter')}.")


@app.command()
def retry(ids: Ids = None, everything: Everything = False, agent: OnlyAgentOption = None) -> None:
    """Queue dead letters again, with fresh retries."""
    _settle("retry", "Queued", ids or [], everything, agent)


@app.command()
def drop(ids: Ids = None, everything: Everything = False, agent: OnlyAgentOption = None) -> None:
    """Discard dead letters for good."""
    _settle("drop", "Dropped", ids or [], everything, agent)


def _settle(
    action: Literal["retry", "drop"], verb: str, ids: list[str], everything: bool, agent: str | None
) -> None:
    from producer.contract.errors import NotFoundError
    from resonance_worker.cli.oversight import settle_dead_letters
    from resonance_worker.settings import load_settings

    if bool(ids) == everything:
        raise typer.BadParameter("Give either the letters' ids or --all.")
    done = settle_dead_letters(load_settings(), action, ids, agent)
    say(f"{verb} {count(done, 'dead letter')}.")
    if (missing := len(set(ids)) - done) > 0:
        raise NotFoundError(f"No dead letter has {missing} of those ids. See `resonance dead-letters list`.")

"""Commands that check, rebuild, back up and restore the data folder."""

from pathlib import Path
from typing import Annotated

import typer

from resonance_worker.cli.options import JsonOption, OnlyAgentOption, PathOption
from resonance_worker.cli.output import count, print_json, say


def verify(agent: OnlyAgentOption = None, path: PathOption = None, as_json: JsonOption = False) -> None:
    """Compare the graph and the vector index with the journal.

    The exit status is 1 if they differ.
    """
    from resonance_worker.cli.memory import each_agent

    found = {
        name: call("verify")["problems"] for name, call in each_agent(agent, path, must_exist=bool(agent))
    }
    problems = [f"Agent {name}: {problem}" for name, problems in found.items() for problem in problems]
    if as_json:
        print_json({"ok": not problems, "agents": len(found), "problems": problems})
    else:
        say("\n".join(problems) or f"The indexes of {count(len(found), 'agent')} agree with the journal.")
    raise typer.Exit(1 if problems else 0)


def rebuild(
    agent: OnlyAgentOption = None,
    path: PathOption = None,
    extract: Annotated[
        bool,
        typer.Option("--extract", help="First read all text again, with the present models and lexicon."),
    ] = False,
) -> None:
    """Remake the graph and the vector index from the journal.

    After a change of RESONANCE_EMBEDDER, stop the service and run it with --extract.
    """
    from resonance_worker.cli.data_folder import rebuild_agents

    done = 0
    for done, (name, extracted) in enumerate(rebuild_agents(agent, path, extract=extract), 1):  # noqa: B007
        say(f"Rebuilt {name}" + (f", reading {count(extracted, 'event')} again." if extract else "."))
    if not done:
        say("There is no agent to rebuild.")


def backup(destination: Annotated[Path, typer.Argument(help="A new folder.")]) -> None:
    """Copy every agent in the data folder. The service may keep running."""
    from resonance_worker.cli.data_folder import back_up

    say(f"Backed up {count(back_up(destination), 'agent')} to {destination}.")


def restore(
    source: Annotated[Path, typer.Argument(help="A folder that `resonance backup` wrote.")],
    agent: OnlyAgentOption = None,
    replace: Annotated[bool, typer.Option("--replace", help="Discard what those agents hold now.")] = False,
) -> None:
    """Bring agents back from a backup. The service may keep running."""
    from resonance_worker.cli.data_folder import restore_agents

    say(f"Restored {count(restore_agents(source, agent, replace=replace), 'agent')}.")


def adopt(
    path: Annotated[Path, typer.Argument(help="The memory's folder (its graph_path).")],
    agent: Annotated[str, typer.Option("--agent", "-a", help="The new agent that it becomes.")],
) -> None:
    """Move an in-process memory, with its parameters, into the service."""
    from resonance_worker.cli.data_folder import adopt_memory

    adopt_memory(path, agent)
    say(f"{path} has moved, and is now the agent {agent}.")

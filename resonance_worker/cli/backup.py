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
    source: Annotated[
        Path | None,
        typer.Argument(
            help="A folder that `resonance backup` wrote. Without it, the copy at RESONANCE_COPY_TO."
        ),
    ] = None,
    agent: OnlyAgentOption = None,
    replace: Annotated[bool, typer.Option("--replace", help="Discard what those agents hold now.")] = False,
    shard: Annotated[
        int | None, typer.Option(min=0, help="Only this shard of the copy. Overrides RESONANCE_SHARD.")
    ] = None,
) -> None:
    """Bring agents back from a backup, or whole shards from the copy.

    From a backup, the service may keep running. From the copy, the shard's store must have stopped.
    """
    from resonance_worker.cli.data_folder import restore_agents, restore_shards

    if source is not None:
        if shard is not None:
            raise typer.BadParameter("--shard is for the copy. Leave out either it or the folder.")
        return say(f"Restored {count(restore_agents(source, agent, replace=replace), 'agent')}.")
    if agent is not None:
        raise typer.BadParameter("The copy restores whole shards. For --agent, name a backup's folder.")
    for number, agents in restore_shards(shard, replace=replace):
        say(f"Restored {count(agents, 'agent')} of shard {number}.")
    return say("Start the service. It applies the events that Redis kept, and rebuilds the indexes.")


def adopt(
    path: Annotated[Path, typer.Argument(help="The memory's folder (its graph_path).")],
    agent: Annotated[str, typer.Option("--agent", "-a", help="The new agent that it becomes.")],
) -> None:
    """Move an in-process memory, with its parameters, into the service."""
    from resonance_worker.cli.data_folder import adopt_memory

    adopt_memory(path, agent)
    say(f"{path} has moved, and is now the agent {agent}.")

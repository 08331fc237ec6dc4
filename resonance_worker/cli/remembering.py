"""Commands that add to a memory: one exchange, or all of another memory."""

from typing import Annotated

import typer

from resonance_worker.cli.options import (
    DEFAULT,
    AgentOption,
    JsonOption,
    PathOption,
    SharedOption,
    UserOption,
    assignments,
    json_or_text,
    open_memory,
)
from resonance_worker.cli.output import counted, print_json, say


def remember(
    message: Annotated[str, typer.Argument(help="What the user said.")],
    reply: Annotated[str, typer.Argument(help="What the agent answered.")] = "",
    agent: AgentOption = DEFAULT,
    user: UserOption = DEFAULT,
    shared: SharedOption = None,
    path: PathOption = None,
    id: Annotated[str | None, typer.Option(help="The event's id. Repeating one changes nothing.")] = None,
    replace: Annotated[bool, typer.Option("--replace", help="Replace the event that has this --id.")] = False,
    session: Annotated[str | None, typer.Option(help="The conversation that it belongs to.")] = None,
    at: Annotated[str | None, typer.Option(metavar="TIME", help="When it was said (ISO 8601).")] = None,
    metadata: Annotated[
        list[str] | None, typer.Option(metavar="KEY=VALUE", help="VALUE is JSON, or else text.")
    ] = None,
) -> None:
    """Remember one message or exchange, and print its event's id once it can be recalled."""
    if not (message.strip() or reply.strip()):
        raise typer.BadParameter("There is no text to remember.", param_hint="MESSAGE")
    said = (("user", message), ("assistant", reply))
    event = {
        "messages": [{"role": role, "content": content} for role, content in said if content],
        "metadata": {
            name: json_or_text(value) for name, value in assignments(metadata, "--metadata").items()
        },
        "id": id,
        "session": session,
        "at": at,
        "shared": shared,
        "replace": replace,
    }
    with open_memory(agent, user, path) as memory:
        say(memory.remember(event))


def merge(
    user: Annotated[str, typer.Option("--user", "-u", help="Whose memory to move.")],
    into: Annotated[str, typer.Option(help="The user who gets it.")],
    agent: AgentOption = DEFAULT,
    path: PathOption = None,
    as_json: JsonOption = False,
) -> None:
    """Move all of one user's memory into another's, as when a visitor logs in.

    It cannot be undone, and is safe to repeat.
    """
    from resonance_worker.cli.memory import require_memory_at

    require_memory_at(path)
    with open_memory(agent, user, path) as memory:
        moved = memory.merge(user, into=into)
    if as_json:
        print_json(moved)
    elif any(moved.values()):
        say(f"Moved {counted(moved)} from {user} to {into}.")
    else:
        say(f"Nothing is stored for agent {agent}, user {user}. Queued events will go to {into}.")

"""Commands that read a memory."""

from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from resonance_worker.cli import views
from resonance_worker.cli.options import (
    DEFAULT,
    AgentOption,
    JsonOption,
    OnlyAgentOption,
    PathOption,
    SharedOption,
    UserOption,
    assignments,
    json_or_text,
    open_memory,
)
from resonance_worker.cli.output import print_json, remark, say, show, table

if TYPE_CHECKING:
    from resonance_worker.cli.memory import CommandMemory

Query = Annotated[str, typer.Argument(help="What to look for, in words.")]
Session = Annotated[str | None, typer.Option(help="The asker's current session. It does not filter.")]
At = Annotated[str | None, typer.Option(metavar="TIME", help='The asker\'s present, for "last week".')]
AsOf = Annotated[str | None, typer.Option(metavar="TIME", help="Answer from what was known at this time.")]
Zone = Annotated[str | None, typer.Option(help="The user's, such as Europe/Oslo or +02:00.")]
Hops = Annotated[int | None, typer.Option(help="2 also reaches concepts never mentioned together.")]
Since = Annotated[
    str | None, typer.Option(metavar="TIME", help="Only messages from this time on (ISO 8601).")
]
Until = Annotated[str | None, typer.Option(metavar="TIME", help="Only messages up to this time.")]
Role = Annotated[str | None, typer.Option(help="Only messages of this role, such as user.")]
Excluded = Annotated[str | None, typer.Option(help="Leave out this session's messages.")]
Metadata = Annotated[
    list[str] | None,
    typer.Option(metavar="KEY=VALUE", help="Only events with this metadata. VALUE is JSON, or else text."),
]

_HINT = "`resonance memories` lists the agents and users that have one."


def recall(
    query: Query,
    agent: AgentOption = DEFAULT,
    user: UserOption = DEFAULT,
    shared: SharedOption = None,
    path: PathOption = None,
    episodes: Annotated[int, typer.Option("--episodes", "-n", min=0, help="The most messages to show.")] = 5,
    associations: Annotated[int, typer.Option(min=0, help="The most associations for each concept.")] = 20,
    explain: Annotated[
        bool, typer.Option("--explain", help="Show why each result ranks where it does.")
    ] = False,
    hops: Hops = None,
    since: Since = None,
    until: Until = None,
    role: Role = None,
    exclude_session: Excluded = None,
    metadata: Metadata = None,
    session: Session = None,
    at: At = None,
    as_of: AsOf = None,
    time_zone: Zone = None,
    as_json: JsonOption = False,
) -> None:
    """Show the associations, messages and notes that bear on a query."""
    options = _options(metadata, hops=hops, since=since, until=until, role=role, session=session, at=at)
    options |= {"as_of": as_of, "time_zone": time_zone, "shared": shared}
    with _existing_memory(agent, user, path) as memory:
        result = memory.recall(
            query, associations, episodes, explain=explain, exclude_session=exclude_session, **options
        )
        if as_json:
            return print_json(result)
        views.show_recall(result, with_memories=bool(shared))
        if not result["episodes"] and not result["notes"] and not memory.stats()["events"]:
            remark(f"This memory is empty. {_HINT}")
        return None


def context(
    query: Query,
    agent: AgentOption = DEFAULT,
    user: UserOption = DEFAULT,
    shared: SharedOption = None,
    path: PathOption = None,
    max_tokens: Annotated[int | None, typer.Option(min=0, help="The block's budget.")] = None,
    hops: Hops = None,
    since: Since = None,
    until: Until = None,
    role: Role = None,
    exclude_session: Excluded = None,
    metadata: Metadata = None,
    session: Session = None,
    at: At = None,
    as_of: AsOf = None,
    time_zone: Zone = None,
    as_json: JsonOption = False,
) -> None:
    """Print the block that an agent would get for its system prompt.

    It is empty when nothing bears on the query.
    """
    options = _options(metadata, hops=hops, since=since, until=until, role=role, session=session, at=at)
    options |= {"as_of": as_of, "time_zone": time_zone, "shared": shared}
    with _existing_memory(agent, user, path) as memory:
        result = memory.call(
            "context",
            user=user,
            query=query,
            max_tokens=max_tokens,
            exclude_session=exclude_session,
            **options,
        )
    if as_json:
        print_json(result)
    elif result["context"]:
        say(result["context"])
    views.show_degraded(result["degraded"])


def _existing_memory(agent: str, user: str, path: Path | None) -> AbstractContextManager["CommandMemory"]:
    """A mistyped `--path` must not pass for an empty memory."""
    from resonance_worker.cli.memory import refuse_both, require_memory_at

    refuse_both(agent, path)
    require_memory_at(path)
    return open_memory(agent, user, path)


def _options(metadata: list[str] | None, **options: Any) -> dict[str, Any]:
    pairs = [pair for item in metadata or () for pair in assignments([item], "--metadata").items()]
    wanted = {name: json_or_text(value) for name, value in pairs}
    if len(wanted) < len(pairs):
        wanted = {"$and": [{name: json_or_text(value)} for name, value in pairs]}
    return options | {"metadata": wanted or None}


def stats(
    agent: AgentOption = DEFAULT,
    user: UserOption = DEFAULT,
    path: PathOption = None,
    as_json: JsonOption = False,
) -> None:
    """Count a memory's events, concepts and associations."""
    with _existing_memory(agent, user, path) as memory:
        counts: dict[str, Any] = dict(memory.stats())
    if as_json:
        return print_json(counts)
    show(table(["", ""], ([name, f"{value:,}"] for name, value in counts.items())))
    return None if any(counts.values()) else remark(f"This memory is empty. {_HINT}")


def memories(agent: OnlyAgentOption = None, path: PathOption = None, as_json: JsonOption = False) -> None:
    """List the agents and users that have a memory."""
    from resonance_worker.cli.memory import each_agent
    from resonance_worker.importers.export import users_of

    rows = [{"agent": name, **row} for name, call in each_agent(agent, path) for row in users_of(call)]
    if as_json:
        print_json({"memories": rows})
    elif rows:
        show(table(list(rows[0]), (list(row.values()) for row in rows)))
    else:
        say("There is no memory yet. `resonance ingest FILE` brings a history in.")

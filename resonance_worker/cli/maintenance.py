"""Commands that change a memory: its parameters, what has faded, and what must go."""

import json
import sys
from collections.abc import Mapping
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from resonance_worker.cli.options import (
    DEFAULT,
    AgentOption,
    JsonOption,
    OnlyAgentOption,
    PathOption,
    YesOption,
    assignments,
    json_or_text,
    open_memory,
)
from resonance_worker.cli.output import count, counted, print_json, say, show, table, text
from resonance_worker.cli.views import show_erasable

if TYPE_CHECKING:
    from resonance_worker.settings import Settings

Preset = Literal["personal_assistant", "customer_support", "research"]

COPIES = "backups, exports and the files that were imported"
SPOOLS = "producers' spool folders, whose matching events are dropped as they arrive"
OUTSIDE_REDIS = "the files of a Redis that `resonance up` does not run, until it rewrites them (BGREWRITEAOF)"
UNNAMED_COPY = "the copy off the machine, until the service next runs with RESONANCE_COPY_TO"
QUEUED = "events still in the queue, until the service next runs and drops them"


def configure(
    settings: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[NAME=VALUE]...", help="VALUE is JSON, or else text. null restores the default."
        ),
    ] = None,
    preset: Annotated[Preset | None, typer.Option(help="Start from a preset.")] = None,
    agent: AgentOption = DEFAULT,
    path: PathOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show an agent's parameters, or set them.

    For example: resonance configure --agent support --preset customer_support decay_rate=0.03
    """
    changes = {name: json_or_text(value) for name, value in assignments(settings, "NAME=VALUE").items()}
    with open_memory(agent, path=path) as memory:
        if changes or preset:
            result = memory.call("configure", preset=preset, parameters=changes)
        else:
            result = memory.call("parameters")
    if as_json:
        return print_json(result)
    rows = (
        [
            name,
            json.dumps(value, ensure_ascii=False),
            "this agent" if name in result["overrides"] else text("default", "dim"),
        ]
        for name, value in result["parameters"].items()
    )
    return show(table(["parameter", "value", "set by"], rows))


def prune(
    agent: OnlyAgentOption = None,
    user: Annotated[str | None, typer.Option("--user", "-u", help="Only this user.")] = None,
    path: PathOption = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show what would go, and remove nothing.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Remove faded associations now, as the scheduler does at each tick."""
    from resonance_worker.cli.memory import each_agent

    results = {name: call("prune", user=user, dry_run=dry_run) for name, call in each_agent(agent, path)}
    edges, concepts = (sum(result[what] for result in results.values()) for what in ("edges", "concepts"))
    sample = [{"agent": name, **edge} for name, result in results.items() for edge in result["sample"]]
    if as_json:
        return print_json({"edges": edges, "concepts": concepts, "sample": sample})
    if sample:
        rows = (
            [one["agent"], one["user"], f"{one['a']} – {one['b']}", f"{one['strength']:.4f}"]
            for one in sample
        )
        show(table(["agent", "user", "association", "strength"], rows))
    verb = "Would prune" if dry_run else "Pruned"
    return say(f"{verb} {count(edges, 'association')} and {count(concepts, 'concept')}.")


def forget(
    user: Annotated[str, typer.Option("--user", "-u", help="Whose memory.")],
    event: Annotated[
        str | None, typer.Option("--event", "--event-id", help="Only the event with this id.")
    ] = None,
    message: Annotated[
        str | None,
        typer.Option("--message", "--message-id", help="Only the message with this id, and not its reply."),
    ] = None,
    session: Annotated[str | None, typer.Option(help="Only this session.")] = None,
    concept: Annotated[
        str | None, typer.Option(help="Only the messages and notes that mention this.")
    ] = None,
    note: Annotated[
        str | None, typer.Option("--note", "--note-id", help="Only the note with this id.")
    ] = None,
    agent: AgentOption = DEFAULT,
    path: PathOption = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show the counts and a sample, and erase nothing.")
    ] = False,
    yes: YesOption = False,
    as_json: JsonOption = False,
) -> None:
    """Erase a user, or one event, message, session, concept or note, and purge its bytes.

    At a terminal, it asks before erasing a whole user. It ends by saying what is out of its reach.
    """
    from resonance_worker.cli.memory import require_memory_at

    require_memory_at(path)
    given = {
        "event_id": event,
        "message_id": message,
        "session": session,
        "concept": concept,
        "note_id": note,
    }
    selectors: dict[str, Any] = {name: value for name, value in given.items() if value is not None}
    if dry_run:
        with open_memory(agent, user, path) as memory:
            preview = memory.forget(user, dry_run=True, **selectors)
        return print_json(preview) if as_json else show_erasable(preview)
    if not selectors and not yes and sys.stdin.isatty():
        typer.confirm(f"Erase everything that is remembered of user {user!r}?", abort=True, err=True)
    erased, out_of_reach = _erase(agent, user, path, selectors)
    if as_json:
        return print_json({**erased, "out_of_reach": out_of_reach})
    if any(erased.values()):
        say(f"Erased and purged {counted(erased)}.")
    else:
        say(f"Nothing stored for agent {agent}, user {user} matched. Queued matches will be dropped.")
    return say(f"Out of reach: {'; '.join(out_of_reach)}.")


def erasures(
    agent: AgentOption = DEFAULT,
    user: Annotated[str | None, typer.Option("--user", "-u", help="Only this user's.")] = None,
    path: PathOption = None,
    limit: Annotated[int, typer.Option(min=1, help="The most to show.")] = 100,
    as_json: JsonOption = False,
) -> None:
    """List an agent's erasures, newest first: when, by what selector, how much went, and when it was purged.

    The records hold no text and no user's name. Times are in UTC.
    """
    from resonance_worker.cli.memory import require_memory_at

    require_memory_at(path)
    with open_memory(agent, path=path) as memory:
        records = memory.erasures(limit=limit) if user is None else memory.erasures(user, limit=limit)
    if as_json:
        return print_json({"erasures": records})
    if not records:
        return say("No erasure is on record.")
    rows = (
        [
            _minute(one["at"]),
            one["selector"],
            one["events"],
            one["messages"],
            one["notes"],
            _minute(one["purged_at"]),
        ]
        for one in records
    )
    return show(table(["erased", "by", "events", "messages", "notes", "purged"], rows))


def _minute(time: str | None) -> str:
    return time[:16].replace("T", " ") if time else "not yet"


def _erase(
    agent: str, user: str, path: Path | None, selectors: Mapping[str, Any]
) -> tuple[dict[str, int], list[str]]:
    """Counts of what was erased, and where copies may remain."""
    with open_memory(agent, user, path) as memory, memory.link() as link:
        erased = memory.forget(user, purge=True, **selectors)
    if path:
        return erased, [COPIES]
    settings = memory.settings
    remaining = [] if link.queued else [*_purge_stopped_redis(settings, agent), *_unnamed_copy(settings)]
    is_private = not settings.redis_url and not settings.url
    return erased, [COPIES, SPOOLS, *([] if is_private else [OUTSIDE_REDIS]), *remaining]


def _unnamed_copy(settings: "Settings") -> list[str]:
    from resonance_worker.engine.folders import CLAIM_FILE

    has_copy = any(settings.data_dir.glob(f"shard-*/agents/{CLAIM_FILE}"))
    return [UNNAMED_COPY] if has_copy and not settings.copy_to else []


def _purge_stopped_redis(settings: "Settings", agent: str) -> list[str]:
    """With no store to do it, the dead letters and the private Redis's files are ours to purge."""
    from resonance_worker.cli.folder_link import shard_owning
    from resonance_worker.engine.agents import Agents
    from resonance_worker.jobs.purge import purge_redis
    from resonance_worker.jobs.status import report
    from resonance_worker.service.private_redis import own_redis

    with own_redis(settings) as redis, closing(Agents(shard_owning(settings, agent))) as agents:
        if redis is None:
            return []
        purge_redis(redis, settings, agents)
        return [QUEUED] if report(redis, settings)["backlog"] else []

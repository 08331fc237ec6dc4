"""Forgetting, through to the last copy that a command can reach."""

from collections.abc import Mapping
from contextlib import closing
from pathlib import Path

from resonance_worker.cli.memory import require_memory_at
from resonance_worker.cli.options import open_memory
from resonance_worker.settings import Settings

COPIES = "backups, exports and the files that were imported"
SPOOLS = "producers' spool folders, whose matching events are dropped as they arrive"
OUTSIDE_REDIS = "the files of a Redis that `resonance up` does not run, until it rewrites them (BGREWRITEAOF)"
QUEUED = "events still in the queue, until the service next runs and drops them"


def erase(
    agent: str, user: str, path: Path | None, selectors: Mapping[str, str]
) -> tuple[dict[str, int], list[str]]:
    """Counts of what was erased, and where copies may remain."""
    require_memory_at(path)
    with open_memory(agent, user, path) as memory, memory.link() as link:
        erased = memory.forget(user, purge=True, **selectors)
    if path:
        return erased, [COPIES]
    settings = memory.settings
    remaining = [] if link.queued else _purge_stopped_redis(settings, agent)
    is_private = not settings.redis_url and not settings.url
    return erased, [COPIES, SPOOLS, *([] if is_private else [OUTSIDE_REDIS]), *remaining]


def _purge_stopped_redis(settings: Settings, agent: str) -> list[str]:
    """With no store to do it, the dead letters and the private Redis's files are ours to purge."""
    from resonance_worker.cli.folder_link import shard_owning
    from resonance_worker.cli.own_redis import own_redis
    from resonance_worker.engine.agents import Agents
    from resonance_worker.jobs.purge import purge_redis
    from resonance_worker.jobs.status import report

    with own_redis(settings) as redis, closing(Agents(shard_owning(settings, agent))) as agents:
        if redis is None:
            return []
        purge_redis(redis, settings, agents)
        return [QUEUED] if report(redis, settings)["backlog"] else []

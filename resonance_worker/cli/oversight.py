"""The service's status and dead letters: from a store if one answers, and otherwise from Redis."""

from collections.abc import Sequence
from contextlib import closing
from typing import Any, Literal

from redis import Redis, RedisError

from producer.redis_connection import connect
from resonance_worker.cli.own_redis import own_redis
from resonance_worker.cli.service_link import find_service
from resonance_worker.jobs.dead_letters import DeadLetters
from resonance_worker.jobs.status import report
from resonance_worker.settings import Settings

REDIS_SECONDS = 3


def service_status(settings: Settings) -> dict[str, Any]:
    if service := find_service(settings):
        with closing(service):
            return {"address": service.address, **service.get("status")}
    with closing(connect(settings.redis_address, timeout=REDIS_SECONDS)) as redis:
        found: dict[str, Any] = {"address": None, **report(redis, settings)}
        if settings.redis_url or _is_ours(redis, settings):
            return found
    nothing = {name: type(value)() for name, value in found.items() if value is not None}
    stopped = f"No service is running on {settings.data_dir}. Start one with `resonance up`."
    return found | nothing | {"shards": settings.shards, "persistent": None, "problems": [stopped]}


def _is_ours(redis: Redis, settings: Settings) -> bool:
    try:
        return redis.config_get("dir").get("dir") == str((settings.data_dir / "redis").resolve())
    except RedisError:
        return False


def dead_letters(settings: Settings, agent: str | None, limit: int) -> dict[str, Any]:
    if service := find_service(settings):
        with closing(service):
            return service.get("dead-letters", agent=agent, limit=limit)
    with own_redis(settings) as redis:
        found = DeadLetters(redis).list(agents=[agent] if agent else None) if redis else []
    return {"dead_letters": found[:limit], "total": len(found)}


def settle_dead_letters(
    settings: Settings, action: Literal["retry", "drop"], ids: Sequence[str], agent: str | None
) -> int:
    """With no ids, all of them. Returns how many."""
    if service := find_service(settings):
        body = ({"ids": list(ids)} if ids else {"all": True}) | ({"agent": agent} if agent else {})
        with closing(service):
            return int(
                service.call(f"dead-letters/{action}", body)["retried" if action == "retry" else "dropped"]
            )
    with own_redis(settings) as redis:
        if redis is None:
            return 0
        act = DeadLetters(redis).retry if action == "retry" else DeadLetters(redis).drop
        return act(ids or None, agents=[agent] if agent else None)

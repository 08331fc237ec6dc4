"""Whether a Redis keeps what it is given, as far as it will say. Hosted ones often forbid CONFIG or INFO."""

from contextlib import suppress
from typing import NamedTuple

from redis import Redis, ResponseError

DURABLE = {"appendonly": "yes", "appendfsync": "always", "maxmemory-policy": "noeviction"}
_BLIND = (
    "Redis refuses INFO, so events are admitted until it is full, and extraction may then stall. "
    "Add +info to its user's ACL."
)


class Fitness(NamedTuple):
    """`persistent` is None when Redis does not say."""

    persistent: bool | None
    warnings: list[str]


def examine(redis: Redis) -> Fitness:
    from_info = _from_info(redis)
    known = from_info | _from_config(redis)
    lacking = [f"`{name} {value}`" for name, value in DURABLE.items() if known.get(name, value) != value]
    warnings = [] if from_info else [_BLIND]
    if lacking:
        risk = "Redis does not persist every write, and can lose accepted events."
        return Fitness(False, [f"{risk} Set {', '.join(lacking)}.", *warnings])
    return Fitness(known.keys() >= DURABLE.keys() or None, warnings)


def _from_config(redis: Redis) -> dict[str, str]:
    with suppress(ResponseError):
        return {name: str(value) for name in DURABLE if (value := redis.config_get(name).get(name))}
    return {}


def _from_info(redis: Redis) -> dict[str, str]:
    with suppress(ResponseError):
        said = {**redis.info("persistence"), **redis.info("memory")}
        found = {"appendonly": {0: "no", 1: "yes"}.get(said.get("aof_enabled", -1))}
        found["maxmemory-policy"] = said.get("maxmemory_policy")
        return {name: value for name, value in found.items() if value}
    return {}

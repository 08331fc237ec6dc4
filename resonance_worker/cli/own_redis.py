"""The service's Redis, for a command that has found no store."""

from collections.abc import Iterator
from contextlib import contextmanager

from redis import Redis, RedisError

from producer.contract.errors import UnavailableError
from producer.redis_connection import explain
from resonance_worker.service.private_redis import service_redis
from resonance_worker.settings import Settings


@contextmanager
def own_redis(settings: Settings) -> Iterator[Redis | None]:
    """None if this data folder has never had a Redis. Whatever listens on the port is then another's."""
    if settings.redis_url is None and not (settings.data_dir / "redis" / "address").exists():
        yield None
        return
    try:
        with service_redis(settings) as redis:
            yield redis
    except RedisError as error:
        raise UnavailableError(explain(error)) from None

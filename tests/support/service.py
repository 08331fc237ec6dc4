"""Fixtures for a real Redis and a real service, on free ports and in temporary folders."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import pytest
from redis import Redis

from resonance_worker.service.ports import free_ports
from resonance_worker.service.private_redis import PrivateRedis, find_server
from resonance_worker.service.processes import environment
from resonance_worker.service.supervisor import running_service
from resonance_worker.settings import Settings, load_model_settings, load_settings

T = TypeVar("T")
NO_TICKS = 10**9


def wait_until(condition: Callable[[], T], *, timeout: float = 120, every: float = 0.02) -> T:
    """The condition's first true value."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still false after {timeout} s"
        time.sleep(every)
    return value


def service_settings(folder: Path, **overrides: Any) -> Settings:
    """Settings for a service of one's own, whose generations stand still unless an interval is given."""
    port, redis_port = free_ports(2)
    chosen = {"port": port, "redis_port": redis_port, "workers": 1, "generation_interval": NO_TICKS}
    return load_settings(data_dir=folder, exploration_rate=0, **chosen | overrides)


@dataclass(frozen=True)
class Service:
    settings: Settings

    @property
    def url(self) -> str:
        return self.settings.store_address

    @property
    def redis_url(self) -> str:
        return self.settings.redis_address

    @property
    def data_dir(self) -> Path:
        return self.settings.data_dir

    @property
    def env(self) -> dict[str, str]:
        """A whole environment in which commands and producers find this service."""
        return environment(self.settings) | {"RESONANCE_URL": self.url, "RESONANCE_REDIS_URL": self.redis_url}


@pytest.fixture(scope="session")
def redis_server(tmp_path_factory: pytest.TempPathFactory) -> Iterator[PrivateRedis]:
    program = find_server(load_model_settings().cache_dir)
    server = PrivateRedis(program, tmp_path_factory.mktemp("redis"), *free_ports(1))
    with server.running():
        yield server


@pytest.fixture
def redis_url(redis_server: PrivateRedis) -> Iterator[str]:
    """An empty, real Redis that no service uses. Changes to its memory limit and persistence are undone."""
    with Redis.from_url(redis_server.url) as redis:
        redis.flushall()
        config = redis.config_get("maxmemory*") | redis.config_get("appendfsync")
        yield redis_server.url
        for name, value in config.items():
            redis.config_set(name, value)


@pytest.fixture(scope="session")
def service(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Service]:
    """One `resonance up` for the whole run, with exploration off and no ticks. Use your own agents."""
    settings = service_settings(tmp_path_factory.mktemp("service") / "data")
    with running_service(settings):
        yield Service(settings)

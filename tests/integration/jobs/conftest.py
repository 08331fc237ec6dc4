import pytest

from producer.contract.redis_connection import connect
from resonance_worker.jobs import worker
from tests.support.service import service_settings


@pytest.fixture
def redis(redis_url, monkeypatch):
    monkeypatch.setattr(worker, "PROBE_SECONDS", 0.05)
    with connect(redis_url, timeout=30) as client:
        yield client


@pytest.fixture
def settings(tmp_path, redis_server):
    """Settings under which the tests' Redis is the private one."""
    return service_settings(tmp_path / "data", redis_port=redis_server.port)

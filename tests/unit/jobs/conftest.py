import fakeredis
import pytest

from resonance_worker.jobs import worker


@pytest.fixture
def server():
    return fakeredis.FakeServer()


@pytest.fixture
def redis(server, monkeypatch):
    monkeypatch.setattr(worker, "PROBE_SECONDS", 0.05)
    return fakeredis.FakeRedis(server=server)

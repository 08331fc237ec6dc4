import pytest
from hypothesis import HealthCheck, settings

pytest_plugins = ["tests.support.service", "tests.support.copies"]

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def language():
    from resonance_worker.language.reader import Language
    from resonance_worker.settings import load_model_settings

    return Language.from_settings(load_model_settings())


@pytest.fixture
def memory(tmp_path):
    from resonance import ResonanceMemory

    with ResonanceMemory(graph_path=tmp_path / "memory", exploration_rate=0) as opened:
        yield opened


@pytest.fixture
def clock(monkeypatch):
    from tests.support.clocks import MachineClock

    return MachineClock(monkeypatch)

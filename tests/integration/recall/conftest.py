import pytest

from resonance import ResonanceMemory


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    with ResonanceMemory(tmp_path_factory.mktemp("recall"), exploration_rate=0) as opened:
        yield opened


@pytest.fixture
def own(shared, request):
    """A memory of the test's own: one user of a folder that the module shares."""
    with ResonanceMemory(shared.graph_path, user=request.node.name[:200]) as opened:
        yield opened

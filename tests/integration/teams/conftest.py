import pytest

from resonance import ResonanceMemory


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    with ResonanceMemory(tmp_path_factory.mktemp("teams"), exploration_rate=0) as opened:
        yield opened


@pytest.fixture
def team(folder):
    """A folder that the module shares, emptied after each test."""
    yield folder
    for row in folder._call("users", {})["users"]:
        folder.forget(row["user"], purge=False)

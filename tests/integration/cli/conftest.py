import pytest

from tests.support.cli import Shell


@pytest.fixture
def resonance(tmp_path):
    """Commands on an empty data folder, with no service."""
    return Shell({"RESONANCE_DATA_DIR": tmp_path / "data", "RESONANCE_EXPLORATION_RATE": 0})

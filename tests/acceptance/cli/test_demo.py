import tempfile
from unittest.mock import Mock

import pytest

from producer.contract.errors import ResonanceError
from resonance_worker.cli.demo import Demo
from tests.support.cli import run


def test_the_demo_runs_on_a_service_of_its_own_and_leaves_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    theirs = {
        "RESONANCE_REDIS_URL": "unix:///no/such/socket",
        "RESONANCE_SPOOL_DIR": tmp_path / "spool",
        "RESONANCE_REQUIRE_USER": 1,
        "RESONANCE_SHARDS": 3,
    }
    result = run("demo", env=theirs)
    assert result.status == 0, result
    assert all(strength in result.out for strength in ("0.100", "0.169", "0.279", "0.418"))
    assert "The scheduler pruned" in result.out and not list(tmp_path.iterdir())


def test_the_demo_fails_if_nothing_is_learnt():
    forgetful = Mock(**{"recall.return_value": {"associations": {}}})
    with pytest.raises(ResonanceError, match="each mention strengthens"):
        Demo(forgetful, Mock()).learn()

"""A store that has a copy, in a folder or on S3."""

import pytest

from resonance_worker.copy import claim
from tests.support.cli import Shell


@pytest.fixture
def place(request, tmp_path):
    if getattr(request, "param", "folder") == "folder":
        return str(tmp_path / "a cöpy")
    return request.getfixturevalue("s3_place")


@pytest.fixture
def settings(settings, place, monkeypatch):
    monkeypatch.setattr(claim, "SILENT_SECONDS", 0)
    return settings.model_copy(update={"copy_to": place})


@pytest.fixture
def shell(settings):
    return Shell({"RESONANCE_DATA_DIR": settings.data_dir, "RESONANCE_COPY_TO": settings.copy_to})


@pytest.fixture
def restored(shell, make_rig, tmp_path):
    """Stops a store with no last round, and brings its shard up on an empty data folder."""

    def restore(rig):
        rig.close()
        shell("restore", RESONANCE_DATA_DIR=tmp_path / "new")
        return make_rig(data_dir=tmp_path / "new")

    return restore

"""Each test here runs once for every `release-*` folder of tests/formats, which `record.py` there wrote."""

import tarfile
from pathlib import Path

import pytest

from tests.formats import record
from tests.support.service import NO_TICKS

RELEASES = sorted((Path(__file__).parents[2] / "formats").glob("release-*"))


@pytest.fixture(scope="session", params=RELEASES, ids=lambda path: path.name)
def release(request):
    return request.param


@pytest.fixture(scope="session")
def unpack(release, tmp_path_factory):
    """Gives a new folder that holds one of the release's archives."""

    def unpacked(name):
        folder = tmp_path_factory.mktemp(name)
        with tarfile.open(release / f"{name}.tar.xz") as archive:
            archive.extractall(folder, filter="data")
        return folder

    return unpacked


@pytest.fixture(scope="package")
def upgraded(unpack):
    """The environment of today's `resonance up`, on the data folder that the release wrote."""
    with record.service(unpack("service"), interval=NO_TICKS) as env:
        yield env

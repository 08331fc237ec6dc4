import pytest

from tests.support.imports import read_paths, write


@pytest.fixture
def read(tmp_path):
    """Reads content from a file whose name says nothing about its format."""
    return lambda content, **options: read_paths(write(tmp_path / "file", content), **options)

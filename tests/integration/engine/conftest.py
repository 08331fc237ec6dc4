from contextlib import ExitStack, closing

import pytest

from resonance_worker.indexes import vectors
from tests.support.extractions import open_stores


@pytest.fixture
def every_memory_is_large(monkeypatch):
    monkeypatch.setattr(vectors, "EXACT_LIMIT", 0)


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "agent"


@pytest.fixture
def opened(folder):
    """Opens the agent's folder, closing what it gave before."""
    with ExitStack() as stack:

        def reopen(engine="kuzu", *, meanwhile=lambda: None, **parameters):
            stack.close()
            meanwhile()
            return stack.enter_context(closing(open_stores(folder, engine, **parameters)))

        yield reopen


@pytest.fixture
def stores(opened):
    return opened()

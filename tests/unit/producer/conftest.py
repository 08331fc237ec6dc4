import os
from contextlib import ExitStack

import pytest

from producer import Producer
from tests.support.stand_in import stand_in


def healthy(request):
    answers = {
        "/v1/events": {"ids": []},
        "/v1/pending": {"pending": []},
        "/v1/advance": {"generation": 1},
        "/v1/context": {"context": "A block", "degraded": None},
        "/v1/recall": {"concepts": ["tea"], "associations": {"tea": [["ginger", 0.5]]}, "degraded": None},
    }
    return 200, answers.get(request.path, {})


@pytest.fixture(autouse=True)
def _no_settings(monkeypatch):
    for name in [name for name in os.environ if name.startswith("RESONANCE_")]:
        monkeypatch.delenv(name)


@pytest.fixture
def store():
    """A stand-in store. Set its `answer` to script it, and back to `healthy` to end an outage."""
    with stand_in(healthy) as server:
        server.healthy = healthy
        yield server


@pytest.fixture
def make_producer(store):
    with ExitStack() as stack:

        def make(**options):
            producer = Producer(**{"agent": "support", "url": store.url, **options})
            stack.callback(producer.close, 0)
            return producer

        yield make

from contextlib import ExitStack

import fakeredis
import pytest
from rq import Queue
from rq.serializers import JSONSerializer

from tests.support.api import running_store


@pytest.fixture(scope="module")
def fake_server():
    return fakeredis.FakeServer()


@pytest.fixture(scope="module")
def redis(fake_server):
    return fakeredis.FakeRedis(server=fake_server)


@pytest.fixture(autouse=True)
def _empty_redis(fake_server, redis):
    fake_server.connected = True
    redis.flushall()


@pytest.fixture(scope="module")
def store(tmp_path_factory, redis):
    """One store with no keys for a module. Tests use their own users."""
    with running_store(tmp_path_factory.mktemp("store"), redis) as running:
        yield running


@pytest.fixture
def start(tmp_path, redis):
    """Starts a store with settings of the test's own."""
    with ExitStack() as stack:
        yield lambda **settings: stack.enter_context(running_store(tmp_path, redis, **settings))


@pytest.fixture
def queued(redis):
    """The events that wait for an extract worker."""

    queue = Queue("resonance-extract", connection=redis, serializer=JSONSerializer)
    return lambda: [event for job in queue.get_jobs() for event in job.args[0]["events"]]

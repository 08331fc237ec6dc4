"""A store that is started under a low limit on open files."""

import resource
import subprocess
import sys

import pytest

from producer.contract.wire import enqueue_events
from tests.support.deployment import Deployment
from tests.support.queues import said
from tests.support.service import service_settings


@pytest.fixture
def few_open_files():
    usual = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (256, usual[1]))
    yield
    resource.setrlimit(resource.RLIMIT_NOFILE, usual)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux shows another process's limits")
def test_a_store_started_with_256_files_serves_32_agents(tmp_path, few_open_files):
    agents = [f"agent-{number}" for number in range(32)]
    with Deployment(service_settings(tmp_path / "data")) as deployment:
        (store,) = deployment.serving("store")
        assert store.rlimit(resource.RLIMIT_NOFILE)[0] > 256
        enqueue_events(deployment.redis, [said("The walrus lives here", agent=agent) for agent in agents])
        deployment.drain()
        assert all(deployment.call("recall", agent, query="walrus")["episodes"] for agent in agents)


@pytest.mark.parametrize(("hard", "warns"), [(300, True), (1000, False)])
def test_the_limit_rises_to_the_hard_one_with_a_warning_if_that_is_too_low(hard, warns):
    program = f"""if True:
        import resource
        from resonance_worker.service.open_files import allow_open_files
        resource.setrlimit(resource.RLIMIT_NOFILE, (256, {hard}))
        allow_open_files(32)
        print(resource.getrlimit(resource.RLIMIT_NOFILE)[0])
    """
    ended = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True)
    assert (int(ended.stdout), "RESONANCE_MAX_OPEN_AGENTS" in ended.stderr) == (hard, warns)

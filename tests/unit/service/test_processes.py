import os
import signal
import subprocess
import sys

import psutil
import pytest

from producer.contract.errors import ResonanceError, UnavailableError
from resonance_worker.service.ports import listen
from resonance_worker.service.private_redis import find_server
from resonance_worker.service.processes import ProcessGroup, environment, stop
from resonance_worker.service.supervisor import LONGEST_DELAY_SECONDS, Child
from resonance_worker.service.threads import ThreadGroup
from resonance_worker.settings import load_settings
from tests.support.deployment import all_gone
from tests.support.service import wait_until

PARENT = """
import os, sys
from resonance_worker.service.processes import ProcessGroup

group = ProcessGroup()
group.start(["sleep", "300"])
print(flush=True)
for _ in sys.stdin:
    group.start(["sleep", "300"])
    print(flush=True)
"""


@pytest.mark.parametrize("also_killed", [(), ("sh",), ("sh", "sleep")])
def test_children_die_with_a_parent_that_is_killed(also_killed):
    with subprocess.Popen(
        [sys.executable, "-c", PARENT], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as parent:
        parent.stdout.readline()
        victims = [child for child in psutil.Process(parent.pid).children() if child.name() in also_killed]
        for victim in victims:
            victim.kill()
        wait_until(lambda: all_gone(victims))
        os.write(parent.stdin.fileno(), b"\n")
        parent.stdout.readline()
        children = psutil.Process(parent.pid).children()
        parent.kill()
    assert len(children) >= 2
    wait_until(lambda: all_gone(children))


def test_a_child_that_ignores_the_request_to_stop_is_killed(tmp_path):
    with ProcessGroup() as group:
        child = group.start(["sh", "-c", 'trap "" TERM; touch "$0"; exec sleep 300', str(tmp_path / "deaf")])
        wait_until((tmp_path / "deaf").exists)
        stop([child], grace=0.05)
        assert child.returncode == -signal.SIGKILL


def test_a_child_that_keeps_dying_waits_longer_up_to_a_limit():
    child, delays = Child("worker", []), []
    for _ in range(30):
        child.died(now=1)
        delays.append(child.start_after - 1)
    assert (delays[0], delays[-1], sorted(delays)) == (0, LONGEST_DELAY_SECONDS, delays)
    child.died(now=3600)
    assert child.start_after == 3600


def test_a_child_reads_exactly_its_parents_settings(tmp_path, monkeypatch):
    monkeypatch.setenv("RESONANCE_PORT", "1")
    settings = load_settings(
        data_dir=tmp_path,
        port=2,
        redis_url="redis://:p%40ss@localhost/1",
        api_keys=[{"key": "k" * 16, "agents": ["Ünï"], "access": ["read"]}],
        aliases={"a b": "c"},
        stop_concepts=("x",),
        require_user=True,
        generation_interval=0.25,
    )
    monkeypatch.setattr(os, "environ", environment(settings))
    assert load_settings().model_dump() == settings.model_dump()


def test_a_taken_port_is_named_with_the_setting_that_changes_it():
    with listen("127.0.0.1", 0, variable="X") as taken:
        port = taken.getsockname()[1]
        with pytest.raises(UnavailableError, match=f"Port {port} .* RESONANCE_PORT"):
            listen("127.0.0.1", port, variable="RESONANCE_PORT")


def test_a_valkey_on_the_path_is_preferred_to_a_download(tmp_path, monkeypatch):
    (tmp_path / "valkey-server").touch(mode=0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert find_server(tmp_path / "cache") == tmp_path / "valkey-server"


@pytest.mark.parametrize("work", [lambda: None, lambda: int("Zorvane")])
def test_a_thread_that_ends_takes_its_process_along_and_quotes_nothing(work):
    threads = ThreadGroup()
    threads.start("other", threads.stopping.wait)
    threads.start("writer", work)
    threads.wait()
    assert threads.finish(grace=60)
    with pytest.raises(ResonanceError) as raised:
        threads.raise_failure()
    assert "Zorvane" not in str(raised.value)

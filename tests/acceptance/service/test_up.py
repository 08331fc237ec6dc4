import resource
import signal
import subprocess
import sys

import pytest

from producer import Producer
from producer.contract.events import accept
from producer.contract.wire import enqueue_events
from resonance_worker.jobs import keys
from resonance_worker.jobs.members import Members
from resonance_worker.service.ports import listen
from resonance_worker.service.private_redis import service_redis
from resonance_worker.service.processes import environment, role_command
from tests.support.deployment import Deployment, all_gone
from tests.support.queues import numbered, said
from tests.support.service import service_settings, wait_until


@pytest.fixture(scope="module")
def deployment(tmp_path_factory):
    with Deployment(service_settings(tmp_path_factory.mktemp("up") / "data")) as running:
        yield running


def failure_of(role, settings):
    ended = subprocess.run(role_command(role), env=environment(settings), capture_output=True, text=True)
    assert ended.returncode != 0
    assert "Traceback" not in ended.stderr
    return ended.stderr


def test_up_says_where_it_listens(deployment):
    wait_until(lambda: f"listening on {deployment.settings.store_address}" in deployment.log)
    assert deployment.status["problems"] == []


def test_the_data_folders_are_private(deployment):
    folder = deployment.settings.data_dir
    assert {path.stat().st_mode & 0o777 for path in (folder, folder / "redis", folder / "shard-0")} == {0o700}


def test_an_extract_worker_loads_no_database(deployment):
    loaded = " ".join(region.path for region in deployment.serving("worker")[0].memory_maps())
    assert "onnxruntime" in loaded
    assert "kuzu" not in loaded
    assert "chromadb" not in loaded


@pytest.mark.parametrize(
    ("port", "variable"), [("port", "RESONANCE_PORT"), ("redis_port", "RESONANCE_REDIS_PORT")]
)
def test_a_taken_port_is_a_clear_error(tmp_path, port, variable):
    settings = service_settings(tmp_path)
    with listen("127.0.0.1", getattr(settings, port), variable=variable):
        assert f"already in use. Stop what listens there, or set {variable}" in failure_of("up", settings)


def test_a_second_service_on_the_same_folder_is_refused(deployment):
    assert "already running" in failure_of("up", service_settings(deployment.settings.data_dir))


def test_up_stops_when_a_child_can_never_start(tmp_path):
    log = failure_of("up", service_settings(tmp_path, spacy_model="./no-such-model"))
    assert "no-such-model" in log
    assert "cannot start" in log


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can limit another process's files")
def test_a_store_that_cannot_write_keeps_answering_and_loses_nothing(deployment):
    enqueue_events(deployment.redis, [said("The walrus lives in the harbour", agent="disk")])
    deployment.drain()
    (store,) = deployment.serving("store")
    limits = store.rlimit(resource.RLIMIT_FSIZE)
    store.rlimit(resource.RLIMIT_FSIZE, (0, limits[1]))
    enqueue_events(deployment.redis, numbered("e1", "e2", agent="disk"))
    wait_until(lambda: deployment.status["parked"] == 2)
    assert not deployment.status["ready"]
    assert deployment.call("recall", "disk", query="walrus")["episodes"]

    store.rlimit(resource.RLIMIT_FSIZE, limits)
    deployment.drain()
    assert (deployment.call("stats", "disk")["events"], deployment.status["dead_letters"]) == (3, 0)


def test_recall_answers_while_redis_is_away_and_events_wait_for_it(deployment):
    settings = deployment.settings
    with Producer(
        "away", url=settings.store_address, redis_url=settings.redis_address, strict=True
    ) as memory:
        memory.recall("", after=memory.remember_interaction("The walrus is hungry", "Feed it"), timeout=60)
        others = deployment.serving("store") + deployment.serving("worker")
        deployment.up.send_signal(signal.SIGSTOP)
        try:
            deployment.kill(*deployment.serving("redis"))
            receipt = memory.remember_interaction("The heron is back", "Good")
            assert not memory.flush(0.2)
            assert memory.recall("walrus", timeout=60)["episodes"]
        finally:
            deployment.up.send_signal(signal.SIGCONT)
        assert memory.recall("heron", after=receipt, timeout=60)["episodes"][0]["event_id"] == receipt
    assert deployment.serving("store") + deployment.serving("worker") == others


def test_sigterm_in_the_middle_of_a_long_job_stops_everything_and_hands_the_job_back(deployment):
    # Only finding keywords is unbounded, and no text makes that slower than new identifiers do.
    asked, answer = (" ".join(f"{letter}B{number:x}_c" for number in range(200_000)) for letter in "xy")
    enqueue_events(
        deployment.redis, [accept({"user_input": asked, "agent_response": answer, "agent": "long"})]
    )
    (worker,) = (member for member in Members(deployment.redis).alive() if member.role == "worker")
    job_id = wait_until(lambda: deployment.redis.lindex(keys.held(worker.name), 0))
    wait_until(lambda: deployment.redis.hexists(keys.job(job_id.decode()), "lane"))
    wait_until(lambda: deployment.redis.exists(keys.held(worker.name)))
    children = deployment.children()
    deployment.up.terminate()
    assert deployment.up.wait(60) == 0
    assert all_gone(children)
    assert "Traceback" not in deployment.log
    with service_redis(deployment.settings) as redis:
        assert redis.lrange(keys.waiting(worker.queue), 0, -1) == [job_id]
        assert not redis.hexists(keys.job(job_id.decode()), "deaths")
        assert Members(redis).silences() == {}

import threading
from contextlib import ExitStack, contextmanager
from dataclasses import replace

import pytest

from producer.contract.errors import FolderLockedError, UnavailableError
from producer.contract.redis_connection import connect
from producer.contract.wire import enqueue_events
from resonance_worker.jobs import keys
from resonance_worker.jobs.members import Heartbeat, Members
from resonance_worker.jobs.status import read_counters, report
from resonance_worker.service.ports import free_ports
from tests.support.queues import Recorder, claim_and_vanish, numbered, worker_for
from tests.support.service import wait_until


@contextmanager
def working(redis, task):
    stopping = threading.Event()
    worker = worker_for(redis, task, stopping=stopping)
    threads = [
        threading.Thread(target=worker.work),
        threading.Thread(target=Heartbeat(redis, [worker]).run, args=(stopping,)),
    ]
    for thread in threads:
        thread.start()
    try:
        yield worker
    finally:
        stopping.set()
        for thread in threads:
            thread.join()


def test_a_redis_at_maxmemory_refuses_events_and_still_drains(redis, settings):
    enqueue_events(redis, numbered(*map(str, range(200))))
    dead = claim_and_vanish(redis)
    redis.config_set("maxmemory", 1)
    with pytest.raises(UnavailableError, match="maxmemory"):
        enqueue_events(redis, numbered("late"))
    assert "maxmemory" in " ".join(report(redis, settings)["problems"])

    def pass_on(agent, items, since, settlement):
        settlement.enqueue(keys.apply_queue(0), items, since=since)
        settlement.count("extracted", len(items))

    with working(redis, pass_on):
        Members(redis).recover(dead)
        wait_until(lambda: read_counters(redis)["extracted"] == 200)
    assert report(redis, settings)["backlog"] == 200


def test_a_job_in_progress_outlives_a_killed_redis(redis_server, tmp_path):
    server = replace(redis_server, folder=tmp_path / "redis", port=free_ports(1)[0])
    redis, task = connect(server.url, timeout=30), Recorder()
    begun, killed = threading.Event(), threading.Event()

    def slow(*arguments):
        begun.set()
        assert killed.wait(60)
        task(*arguments)

    with ExitStack() as stack:
        with server.running() as process:
            enqueue_events(redis, numbered("e1"))
            stack.enter_context(working(redis, slow))
            assert begun.wait(60)
            enqueue_events(redis, numbered("e2"))
            process.kill()
        killed.set()
        wait_until(lambda: task.done)
        with server.running(), connect(server.url, timeout=30) as again:
            wait_until(lambda: read_counters(again)["extracted"] == 2)
            assert read_counters(again)["recovered"] == 0
    assert task.done == ["e1", "e2"]


def test_a_worker_leaves_its_clients_timeout_alone(redis):
    worker_for(redis, Recorder())
    assert redis.connection_pool.connection_kwargs["socket_timeout"] == 30


def test_a_command_that_redis_refuses_is_logged_and_loses_no_job(redis, caplog):
    def pass_on(agent, items, since, settlement):
        settlement.enqueue(keys.apply_queue(0), items, since=since)

    redis.set(keys.waiting(keys.apply_queue(0)), "not a list")
    enqueue_events(redis, numbered("e1"))
    with working(redis, pass_on):
        wait_until(lambda: "Redis refused a command" in caplog.text)
        redis.delete(keys.waiting(keys.apply_queue(0)))
        wait_until(lambda: redis.llen(keys.waiting(keys.apply_queue(0))) == 1)
    assert "Text of" not in caplog.text


def test_the_private_redis_clears_what_a_killed_rewrite_left_and_runs_once_a_folder(redis_server, tmp_path):
    first, second = (replace(redis_server, folder=tmp_path, port=port) for port in free_ports(2))
    (tmp_path / "temp-rewriteaof-4121.aof").write_text("Zorvane has asthma")
    with first.running():
        assert list(tmp_path.glob("temp-*")) == []
        with pytest.raises(FolderLockedError), second.running():
            pass


def test_the_private_redis_writes_only_in_its_own_folder(redis_server, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with replace(redis_server, folder=tmp_path / "a b" / "redis", port=free_ports(1)[0]).running():
        assert [path.name for path in tmp_path.iterdir()] == ["a b"]


def test_a_redis_without_the_commands_of_version_6_2_is_polled(redis, redis_server):
    redis.execute_command("ACL SETUSER older on >secret ~* +@all -blmove -lmove")
    task = Recorder(errors={"default": FolderLockedError("locked")})
    with (
        connect(f"redis://older:secret@127.0.0.1:{redis_server.port}", timeout=30) as older,
        working(older, task),
    ):
        for event in numbered("e1", "e2"):
            enqueue_events(redis, [event])
        wait_until(lambda: redis.llen(keys.parked("resonance-extract", "default")) == 2)
        task.errors.clear()
        wait_until(lambda: sorted(task.done) == ["e1", "e2"])
    redis.acl_deluser("older")

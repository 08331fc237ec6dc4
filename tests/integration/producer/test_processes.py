"""The producer in real processes that fork, exit and are killed."""

import signal
import subprocess
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from producer import Producer
from resonance_worker.service.ports import free_ports
from tests.support.queued import queued_events, queued_ids
from tests.support.redis_server import listens, no_redis
from tests.support.service import wait_until
from tests.support.stand_in import stand_in

PREAMBLE = """
import multiprocessing, os, resource, sys, threading, time
from producer import Producer
memory = Producer(redis_url=sys.argv[1], spool_dir=sys.argv[2], url=sys.argv[3])
def remember(name, count=1):
    for n in range(count):
        assert memory.remember_interaction("a", "b", id=f"{name}-{n}")
"""


def run(program, redis_url, spool_dir="", url=""):
    command = [sys.executable, "-c", PREAMBLE + textwrap.dedent(program), redis_url, str(spool_dir), url]
    return subprocess.run(command, capture_output=True, text=True, timeout=120, check=False)


def ids(**counts):
    return sorted(f"{name}-{n}" for name, count in counts.items() for n in range(count))


@pytest.fixture
def absent_redis():
    with no_redis() as url:
        yield url


def test_exit_flushes_a_backlog_even_after_an_exception(redis_url):
    process = run("remember('e', 3000); raise ValueError", redis_url)
    assert process.stderr.splitlines()[-1] == "ValueError"
    assert sorted(queued_ids(redis_url)) == ids(e=3000)


def test_exit_gives_up_on_an_absent_redis_and_says_so(absent_redis):
    process = run("remember('e', 3)", absent_redis)
    assert process.returncode == 0
    assert "3 event(s) not remembered (unsent" in process.stderr


def test_children_forked_while_the_parent_is_busy_send_only_their_own(redis_url):
    program = """
        busy = threading.Thread(target=remember, args=("parent", 2000))
        busy.start()
        for name in ("a", "b", "c"):
            if os.fork() == 0:
                remember(name, 50)
                sys.exit()
        pooled = multiprocessing.get_context("fork").Process(target=remember, args=("pooled", 50))
        pooled.start()
        pooled.join()
        assert [os.wait()[1] for _ in range(3)] == [0, 0, 0]
    """
    process = run(program, redis_url)
    assert process.returncode == 0, process.stderr
    assert sorted(queued_ids(redis_url)) == ids(parent=2000, a=50, b=50, c=50, pooled=50)


@pytest.mark.parametrize("through", ["redis", "store"])
def test_nothing_is_imported_after_construction_so_a_fork_cannot_tear_an_import(redis_url, tmp_path, through):
    program = """
        loaded = set(sys.modules)
        remember("e")
        assert memory.flush(60)
        memory.recall("a")
        assert set(sys.modules) == loaded, set(sys.modules) - loaded
    """
    with stand_in(lambda request: (200, {"ids": []})) as store:
        process = run(program, redis_url if through == "redis" else "", tmp_path, url=store.url)
    assert process.returncode == 0, process.stderr


def test_survivor_drains_what_killed_and_exited_processes_spooled(absent_redis, redis_url, tmp_path):
    killed = """
        os.fork(); os.fork()
        remember(os.getpid(), 100)
        while memory.counters()["spooled"] < 100:
            time.sleep(0.01)
        os.kill(os.getpid(), 9)
    """
    assert run(killed, absent_redis, tmp_path).returncode == -signal.SIGKILL
    assert run("remember('exited', 100)", absent_redis, tmp_path).returncode == 0
    with Producer("another", redis_url=redis_url, spool_dir=tmp_path) as survivor:
        assert survivor.flush(60)
    assert len(set(queued_ids(redis_url))) == 500
    assert list(tmp_path.iterdir()) == []


def test_disk_that_takes_no_more_leaves_events_in_memory(absent_redis, tmp_path):
    program = """
        import logging
        warned = threading.Event()
        notice = lambda record: "spool cannot" in record.getMessage() and warned.set()
        logging.getLogger("resonance.producer").addFilter(notice)
        usual = resource.getrlimit(resource.RLIMIT_FSIZE)
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, usual[1]))
        remember("e", 5)
        warned.wait()
        assert memory.counters()["buffered"] == 5
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)
        memory.close(0)
        assert memory.counters()["lost"] == {}
    """
    process = run(program, absent_redis, tmp_path)
    assert process.returncode == 0, process.stderr
    assert len({line for path in tmp_path.iterdir() for line in path.read_text().splitlines()}) == 5


APPLICATION = """
import os
from producer import Producer
memory = Producer(redis_url={url!r})
memory.remember_interaction("a", "b", id="preloaded", session="master")
def application(environ, start_response):
    start_response("200 OK", [])
    return [memory.remember_interaction("a", "b", session=str(os.getpid())).encode()]
"""


def test_gunicorn_with_preload_loses_nothing_as_workers_come_and_go(redis_url, tmp_path):
    (tmp_path / "site_under_test.py").write_text(APPLICATION.format(url=redis_url))
    [port] = free_ports(1)
    options = f"--preload --workers 2 --max-requests 10 --no-control-socket --bind 127.0.0.1:{port}".split()
    command = [sys.executable, "-m", "gunicorn", *options, "site_under_test"]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.DEVNULL) as server:
        try:
            wait_until(lambda: listens(port))
            with httpx.Client(trust_env=False, timeout=60) as client, ThreadPoolExecutor(4) as pool:
                receipts = list(pool.map(lambda _: client.get(f"http://127.0.0.1:{port}").text, range(45)))
        finally:
            server.terminate()
    events = queued_events(redis_url)
    assert sorted(event["id"] for event in events) == sorted([*receipts, "preloaded"])
    assert len({event["session"] for event in events}) > 4


def test_client_loads_nothing_heavy():
    heavy = {"numpy", "spacy", "kuzu", "chromadb", "pydantic", "resonance_worker"}
    program = f"import sys; from producer import Producer; print(*sys.modules.keys() & {heavy})"
    assert subprocess.check_output([sys.executable, "-c", program], text=True).split() == []

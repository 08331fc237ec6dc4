"""The producer in the workers of process pools, which end when their parent says so."""

import json
import subprocess
import sys
import textwrap
import threading

import pytest

from tests.support.queued import queued_ids
from tests.support.redis_server import no_redis
from tests.support.stand_in import stand_in

PROGRAM = """
import asyncio, json, multiprocessing, signal, sys, threading
from concurrent.futures import ProcessPoolExecutor
from producer import Producer
from producer.delivery import sender

method, redis_url, spool_dir, url = sys.argv[1:]
# Left alone, the thread now sends nothing after its first round, so a lucky moment cannot save an event.
sender.LINGER = sender.STAY_AWAKE = 600
memory = Producer(redis_url=redis_url, spool_dir=spool_dir, url=url)

def remember(n):
    assert signal.getsignal(signal.SIGTERM) is signal.SIG_DFL
    event = {{"user_input": "a", "agent_response": str(n)}}
    if n % 3 == 0:
        return memory.remember_interaction(**event)
    return memory.remember(event) if n % 3 == 1 else memory.remember_many([event])[0]

{definitions}

if __name__ == "__main__":
    context = multiprocessing.get_context(method)
{main}
    print(json.dumps(receipts))
"""
POOL = """
    with context.Pool(2) as pool:
        receipts = pool.map(remember, range(21))
"""
EXECUTOR = """
    with ProcessPoolExecutor(2, context) as pool:
        receipts = list(pool.map(remember, range(21)))
"""


@pytest.fixture
def run(tmp_path):
    def receipts_and_log(main, *, definitions="", method="fork", redis_url="", spool=False, url=""):
        program = tmp_path / "program.py"
        main = textwrap.indent(textwrap.dedent(main), "    ")
        program.write_text(PROGRAM.format(main=main, definitions=textwrap.dedent(definitions)))
        command = [sys.executable, program, method, redis_url, tmp_path / "spool" if spool else "", url]
        process = subprocess.run(command, capture_output=True, text=True, timeout=120, check=False)
        assert process.returncode == 0, process.stderr
        return sorted(json.loads(process.stdout)), process.stderr

    return receipts_and_log


def spooled_ids(tmp_path):
    lines = (line for file in (tmp_path / "spool").iterdir() for line in file.read_text().splitlines())
    return sorted({json.loads(line)["id"] for line in lines})


@pytest.mark.parametrize("spool", [False, True], ids=["no spool", "spool"])
@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
@pytest.mark.parametrize("pool", [POOL, EXECUTOR], ids=["Pool", "ProcessPoolExecutor"])
def test_every_receipt_from_a_pool_is_an_event_in_redis(run, redis_url, pool, method, spool):
    receipts, log = run(pool, method=method, redis_url=redis_url, spool=spool)
    assert (len(receipts), log) == (21, "")
    assert sorted(queued_ids(redis_url)) == receipts


def test_a_pools_task_may_run_an_event_loop(run, redis_url):
    definitions = """
        async def turn(n):
            return remember(n)
        def task(n):
            return asyncio.run(turn(n))
    """
    receipts, _ = run(POOL.replace("remember", "task"), definitions=definitions, redis_url=redis_url)
    assert sorted(queued_ids(redis_url)) == receipts


def test_a_daemon_process_loses_nothing_when_its_parent_ends(run, redis_url):
    definitions = """
        def serve(results):
            results.put([remember(n) for n in range(21)])
            threading.Event().wait()
    """
    main = """
        results = context.SimpleQueue()
        context.Process(target=serve, args=(results,), daemon=True).start()
        receipts = results.get()
    """
    receipts, _ = run(main, definitions=definitions, redis_url=redis_url)
    assert sorted(queued_ids(redis_url)) == receipts


def test_a_pool_spools_through_an_outage(run, tmp_path):
    with no_redis() as absent:
        receipts, _ = run(POOL, redis_url=absent, spool=True)
    assert spooled_ids(tmp_path) == receipts


def test_a_pool_spools_while_its_thread_waits_for_a_silent_store(run, tmp_path):
    answer = threading.Event()
    with stand_in(lambda request: (answer.wait(120), (503, {}))[1]) as store:
        receipts, _ = run(POOL, definitions="sender.HAND_OVER_WAIT = 0.05", url=store.url, spool=True)
        answer.set()
    assert spooled_ids(tmp_path) == receipts


def test_without_a_spool_an_outage_costs_a_pools_worker_one_wait_and_a_warning(run):
    definitions = """
        def task():
            sender.HAND_OVER_WAIT = 0.05
            first = remember(0)
            sender.HAND_OVER_WAIT = 600
            return [first, remember(1)]
    """
    main = """
        with context.Pool(1) as pool:
            receipts = pool.apply(task)
    """
    with no_redis() as absent:
        receipts, log = run(main, definitions=definitions, redis_url=absent)
    assert len(receipts) == 2
    assert "lost if it is terminated" in log and "spool_dir" in log


@pytest.mark.parametrize(("daemon", "target"), [(False, "plainly"), (True, "in_a_loop")])
def test_other_children_do_not_wait(run, daemon, target):
    definitions = """
        sender.HAND_OVER_WAIT = 600
        def plainly(results):
            receipt = remember(0)
            memory.close(0)
            results.put([receipt])
        async def serve(results):
            plainly(results)
        def in_a_loop(results):
            asyncio.run(serve(results))
    """
    main = f"""
        results = context.SimpleQueue()
        context.Process(target={target}, args=(results,), daemon={daemon}).start()
        receipts = results.get()
    """
    with no_redis() as absent:
        receipts, log = run(main, definitions=definitions, redis_url=absent)
    assert len(receipts) == 1 and "1 event(s) not remembered (unsent" in log

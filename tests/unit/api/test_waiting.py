import asyncio
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import patch

import orjson
import pytest
from starlette.requests import Request

from producer.contract.errors import UnavailableError
from producer.contract.events import accept
from resonance_worker.api.pools import Pool, Waiters
from tests.support.api import bury
from tests.support.service import wait_until

FOREVER = 600


def waiters(store):
    return store.backend.waiters.count


def episodes(response):
    return [episode["event_id"] for episode in response.json()["episodes"]]


def test_recall_waits_for_the_first_event_of_a_new_agent(store):
    with ThreadPoolExecutor() as pool:
        asked = pool.submit(store.post, "recall", agent="new", query="tea", after="e1", timeout=FOREVER)
        wait_until(lambda: waiters(store))
        store.land("tea ginger", agent="new", id="e1")
    assert (episodes(asked.result()), asked.result().json()["degraded"]) == (["e1"], None)


def test_recall_waits_for_an_event_that_was_forgotten_and_sent_again(store):
    store.land("tea ginger", user="again", id="e1")
    store.post("forget", user="again", event_id="e1")
    polled = threading.Semaphore(0)
    with ThreadPoolExecutor() as pool, patch.object(store.backend.dispatcher, "run", counting(store, polled)):
        asked = pool.submit(store.post, "recall", user="again", query="tea", after="e1", timeout=FOREVER)
        assert all(polled.acquire(timeout=60) for _ in range(3))
        store.land("tea ginger", user="again", id="e1")
    assert episodes(asked.result()) == ["e1"]


def counting(store, calls):
    run = store.backend.dispatcher.run
    return lambda *arguments: (run(*arguments), calls.release())[0]


def test_recall_answers_with_what_there_is_when_the_event_never_comes(store):
    store.land("tea ginger", user="late", id="e1")
    response = store.post("recall", user="late", query="tea", after="e2", timeout=0.02)
    assert episodes(response) == ["e1"]
    assert response.json()["degraded"]


def test_many_long_waits_leave_recall_its_threads(store):
    store.land("tea ginger", user="busy", id="e1")
    calls = [("recall", {"query": "tea", "after": "e2"}), ("pending", {"ids": ["e2"]})] * 25
    with ThreadPoolExecutor(len(calls)) as pool:
        waiting = [
            pool.submit(store.post, name, user="busy", timeout=FOREVER, **body) for name, body in calls
        ]
        wait_until(lambda: waiters(store) == len(calls))
        assert episodes(store.post("recall", user="busy", query="tea")) == ["e1"]
        assert not any(call.done() for call in waiting)
        store.land("tea lemon", user="busy", id="e2")
    assert {call.result().status_code for call in waiting} == {200}


def test_recall_answers_while_every_call_to_redis_hangs(store, redis, monkeypatch):
    store.land("tea ginger", user="hung", id="e1")
    release, stuck = threading.Event(), []
    monkeypatch.setattr(redis, "info", lambda *_: stuck.append(1) or (release.wait(FOREVER) and {}))
    with ThreadPoolExecutor(20) as pool:
        for _ in range(20):
            pool.submit(store.post, "events", events=[{"user_input": "a", "agent_response": "b"}])
        try:
            wait_until(lambda: len(stuck) >= 4)
            assert episodes(store.post("recall", user="hung", query="tea", after="e1")) == ["e1"]
        finally:
            release.set()


def test_wait_ends_when_what_is_left_is_dead(store, redis):
    store.land("tea ginger", user="mixed", id="stored")
    bury(redis, accept({"id": "failed", "user": "mixed", "user_input": "a", "agent_response": "b"}))
    response = store.post("pending", user="mixed", ids=["stored", "failed"], timeout=FOREVER)
    assert response.json() == {"pending": [], "dead": ["failed"]}


def test_wait_ends_when_the_caller_leaves(store):
    body = orjson.dumps({"ids": ["never"], "timeout": FOREVER})
    head = "POST /v1/pending HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
    with socket.create_connection(("127.0.0.1", store.backend.settings.port)) as connection:
        connection.sendall(f"{head}Content-Length: {len(body)}\r\n\r\n".encode() + body)
        assert wait_until(lambda: waiters(store)) == 1
    wait_until(lambda: not waiters(store))


def test_past_the_limit_of_waiters_recall_answers_at_once(store, monkeypatch):
    monkeypatch.setitem(vars(store.backend), "waiters", Waiters(capacity=0))
    assert store.post("recall", query="tea", after="never", timeout=FOREVER).json()["degraded"]
    assert store.post("pending", ids=["never"], timeout=FOREVER).status_code == 503


def test_queued_work_is_dropped_once_its_caller_has_left():
    async def left():
        return {"type": "http.disconnect"}

    async def scenario():
        pool, release, done = Pool("recalls", threads=1, capacity=2), threading.Event(), []
        first = asyncio.create_task(pool.run(release.wait))
        second = asyncio.create_task(pool.run(done.append, 1, caller=Request({"type": "http"}, left)))
        await asyncio.sleep(0)
        release.set()
        await asyncio.gather(first, second, return_exceptions=True)
        pool.close()
        return done, type(second.exception())

    assert asyncio.run(scenario()) == ([], UnavailableError)


def test_full_pool_refuses_and_then_recovers():
    async def scenario():
        pool, release = Pool("chores", threads=1, capacity=2), threading.Event()
        running = [asyncio.create_task(pool.run(release.wait)) for _ in range(2)]
        await asyncio.sleep(0)
        with pytest.raises(UnavailableError, match="2 chores"):
            await pool.run(int)
        release.set()
        await asyncio.gather(*running)
        assert await pool.run(int, "7") == 7
        pool.close()

    asyncio.run(scenario())

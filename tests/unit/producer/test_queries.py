import asyncio
import itertools
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest

from producer import AccessError, InvalidInputError, LimitError, MismatchError, UnavailableError
from producer.contract.limits import MAX_QUERY_CHARS
from producer.contract.results import empty_recall
from producer.contract.times import parse_time
from producer.options import Addresses, Environment


def failing(status):
    return lambda request: (status, {"error": "any", "detail": "The reason."})


def test_recall_sends_only_what_was_given_and_returns_tuples(store, make_producer):
    at = datetime(2024, 3, 1, tzinfo=UTC)
    result = make_producer().recall("tea\0", 3, user="ana", at=at, after=None, timeout=40)
    assert result["associations"] == {"tea": [("ginger", 0.5)]}
    assert store.bodies("/v1/recall") == [
        {
            "agent": "support",
            "user": "ana",
            "query": "tea\ufffd",
            "max_associations": 3,
            "semantic_results": 5,
            "at": "2024-03-01T00:00:00Z",
            "timeout": 39,
        }
    ]


def test_recall_degrades_in_an_outage_unless_strict(store, make_producer, caplog):
    store.answer = failing(503)
    memory = make_producer()
    assert memory.recall("tea") == empty_recall("The reason.")
    assert memory.context("tea") == ""
    assert "The reason." in caplog.text
    with pytest.raises(UnavailableError):
        memory.recall("tea", strict=True)
    with pytest.raises(UnavailableError):
        make_producer(strict=True).context("tea")


def test_partial_answer_is_kept_unless_strict(store, make_producer):
    store.answer = lambda request: (200, {"concepts": ["tea"], "degraded": "The graph is being rebuilt."})
    memory = make_producer(strict=True)
    assert memory.recall("tea", strict=False)["concepts"] == ["tea"]
    with pytest.raises(UnavailableError, match="rebuilt"):
        memory.recall("tea")


def test_answer_that_trickles_for_ever_misses_the_deadline(store, make_producer):
    store.answer = lambda request: (200, (time.sleep(0.005) or b" " for _ in itertools.count()))
    assert "did not answer" in make_producer(timeout=0.1).recall("tea")["degraded"]


def test_async_recall_keeps_its_deadline_when_no_thread_is_free(make_producer):
    memory, released = make_producer(), threading.Event()

    async def recall_twice():
        loop = asyncio.get_running_loop()
        loop.set_default_executor(ThreadPoolExecutor(1))
        loop.run_in_executor(None, released.wait)
        late = await memory.arecall("tea", timeout=0.01)
        released.set()
        return late["degraded"], (await memory.arecall("tea"))["concepts"], await memory.acontext("tea")

    reason, concepts, block = asyncio.run(recall_twice())
    assert "did not answer" in reason
    assert (concepts, block) == (["tea"], "A block")


@pytest.mark.parametrize(
    ("status", "error"),
    [
        (401, AccessError),
        (403, AccessError),
        (409, MismatchError),
        (413, LimitError),
        (422, InvalidInputError),
    ],
)
def test_wrong_key_or_argument_raises_even_when_not_strict(store, make_producer, status, error):
    store.answer = failing(status)
    with pytest.raises(error, match="The reason"):
        make_producer().recall("tea")


@pytest.mark.parametrize(
    "arguments",
    [
        {"query": None},
        {"query": "a" * (MAX_QUERY_CHARS + 1)},
        {"user": None},
        {"user": ""},
        {"semantic_results": -1},
        {"max_associations": "5"},
        {"at": "last week"},
        {"timeout": -1},
        {"user_id": "ana"},
    ],
)
def test_outage_does_not_hide_a_wrong_argument(store, make_producer, arguments):
    store.answer = failing(503)
    with pytest.raises((InvalidInputError, TypeError)):
        make_producer().recall(**{"query": "tea", **arguments})


def test_required_user_cannot_be_left_out(make_producer, monkeypatch):
    monkeypatch.setenv("RESONANCE_REQUIRE_USER", "1")
    memory = make_producer()
    assert memory.remember_interaction("a", "b") is None
    for call in (
        memory.stats,
        memory.increment_generation,
        memory.search_notes,
        lambda: memory.recall("tea"),
    ):
        with pytest.raises(InvalidInputError, match="require_user"):
            call()


@pytest.mark.parametrize(
    "arguments",
    [
        {},
        {"user": None},
        {"user": ...},
        {"user": "a", "session": None},
        {"user": "a", "concept": ""},
        {"user": "a", "id": "e"},
    ],
)
def test_forget_refuses_what_could_erase_too_much(store, make_producer, arguments):
    with pytest.raises((InvalidInputError, TypeError)):
        make_producer().forget(**arguments)
    assert store.requests == []


def test_forget_is_stamped_between_the_events_around_it(store, make_producer):
    memory = make_producer()
    memory.remember_interaction("a", "b", user="ana")
    memory.forget(user="ana", session="s1")
    memory.remember_interaction("c", "d", user="ana")
    assert memory.flush(60)
    before, after = (event for body in store.bodies("/v1/events") for event in body["events"])
    [erasure] = store.bodies("/v1/forget")
    assert (
        parse_time(before["submitted"])
        < parse_time(erasure.pop("submitted"))
        < parse_time(after["submitted"])
    )
    assert erasure == {"agent": "support", "user": "ana", "session": "s1"}


def test_forget_raises_in_an_outage(store, make_producer):
    store.answer = failing(503)
    with pytest.raises(UnavailableError):
        make_producer().forget(user="ana")


def test_store_on_this_machine_is_not_reached_through_a_proxy(store, make_producer, monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", store.url)
    monkeypatch.delenv("NO_PROXY", raising=False)
    monkeypatch.delenv("no_proxy", raising=False)
    make_producer().stats()
    assert store.requests[0].path == "/v1/stats"


@pytest.mark.parametrize(
    ("variables", "url", "redis_url", "expected"),
    [
        ({}, None, None, ("http://127.0.0.1:7380", "redis://127.0.0.1:7379/0")),
        (
            {"PORT": "1", "REDIS_PORT": "2", "URL": ""},
            None,
            None,
            ("http://127.0.0.1:1", "redis://127.0.0.1:2/0"),
        ),
        ({}, "http://a", None, ("http://a", None)),
        ({"URL": "http://a"}, None, None, ("http://a", None)),
        ({"URL": "http://a", "REDIS_URL": "redis://b"}, "http://c", None, ("http://c", "redis://b")),
        ({"REDIS_URL": "redis://b"}, "http://a", "", ("http://a", None)),
    ],
)
def test_addresses_come_from_arguments_then_variables_then_defaults(variables, url, redis_url, expected):
    environment = Environment({f"RESONANCE_{name}": value for name, value in variables.items()})
    assert environment.addresses(url, redis_url, None) == Addresses(*expected, None)

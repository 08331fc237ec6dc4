import json
import logging

import pytest

from resonance_worker.jobs.members import Member, Members
from resonance_worker.jobs.shards import shard_of
from resonance_worker.logs import JsonFormatter
from tests.support.spans import TRACE, TRACEPARENT, trace_in_memory
from tests.support.stand_in import stand_in

IDS = {"x-request-id": "req-7", "traceparent": TRACEPARENT}


@pytest.fixture
def logged(caplog, monkeypatch):
    monkeypatch.setattr(caplog.handler, "formatter", JsonFormatter())
    caplog.set_level(logging.INFO, "resonance_worker")
    return lambda: [json.loads(line) for line in caplog.text.splitlines()]


def test_ids_are_logged_and_answered_with_tracing_off(store, logged):
    assert store.send("stats", b"{}", **IDS).headers["x-request-id"] == "req-7"
    assert "x-request-id" not in store.send("stats", b"{}").headers
    (line,) = logged()
    assert (line["message"], line["request_id"], line["trace_id"]) == (
        "POST /v1/stats answered 200",
        "req-7",
        TRACE,
    )


def test_a_failure_is_logged_with_the_ids_and_traced_without_its_message(store, logged, monkeypatch):
    def fail(*arguments):
        raise ValueError("my " + "axolotl".upper())

    spans = trace_in_memory(monkeypatch)
    store.land("tea")
    monkeypatch.setattr(store.backend.dispatcher.language, "embed", fail)
    reply = store.send("recall", b'{"query": "tea"}', **IDS)
    assert (reply.status_code, reply.headers["x-request-id"]) == (500, "req-7")
    assert [line["request_id"] for line in logged() if line["level"] == "error"] == ["req-7"]
    assert {span.name: span.attributes["error.type"] for span in spans() if not span.status.is_ok} == {
        "resonance.recall.embed": "ValueError",
        "resonance.recall": "ValueError",
        "resonance.http POST /v1/recall": "500",
    }
    assert not any("AXOLOTL" in span.to_json() for span in spans())


@pytest.mark.parametrize(
    "headers",
    [
        {"x-request-id": "two words"},
        {"x-request-id": "a" * 201},
        {"traceparent": "nonsense"},
        {"traceparent": f"00-{'0' * 32}-00f067aa0ba902b7-01"},
        {"resonance-traces": "=,,a=b"},
    ],
)
def test_malformed_ids_are_ignored(store, logged, headers):
    reply = store.send("stats", b"{}", **headers)
    assert (reply.status_code, reply.headers.get("x-request-id"), logged()) == (200, None, [])


def test_a_trace_that_is_not_sampled_makes_no_span(store, monkeypatch):
    spans = trace_in_memory(monkeypatch)
    assert store.send("stats", b"{}", traceparent=TRACEPARENT[:-1] + "0").status_code == 200
    assert not spans()


def test_ids_go_on_to_the_store_that_holds_the_agent(start, redis):
    agent = next(name for name in "abcdefgh" if shard_of(name, 2) == 1)
    with stand_in(lambda request: (200, {})) as far:
        Members(redis).beat(Member("store-1", "store", "here", 1, shard=1, address=far.url))
        start(shards=2, shard=0).send("stats", json.dumps({"agent": agent}), **IDS)
    assert IDS.items() <= far.requests[0].headers.items()

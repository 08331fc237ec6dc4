import asyncio
import logging
import socket

import pytest
from starlette.requests import Request

from producer.contract.errors import UnavailableError
from producer.contract.limits import MAX_BODY_BYTES
from resonance_worker.api.arguments import MAX_NESTING, MAX_QUERY_STRING_BYTES, SMALL_BYTES, BodyReader
from resonance_worker.api.endpoint import MAX_CALL_BYTES


@pytest.mark.parametrize(
    "body",
    [
        b"",
        b"{",
        b"[]",
        b"null",
        b'{"user": "\xff"}',
        '{"user": "ana"}'.encode("utf-16"),
        b'{"user": 7}',
        b'{"user": null}',
        b'{"user": ""}',
        rb'{"user": "a\u0000b"}',
        rb'{"user": "\ud83d"}',
        rb'{"\ud83d": 1}',
        rb'{"user": "\ud83d\ude00", "to": NaN}',
        rb'{"user": "\ud83d\ude00", "to": 1e999}',
        b'{"to": NaN}',
        b'{"to": -Infinity}',
        b'{"to": 1e999}',
        b'{"to": 18446744073709551615}',
        b'{"to": ' + b"9" * 5000 + b"}",
        b'{"to": true}',
        b'{"usr": "ana"}',
    ],
    ids=lambda body: repr(body[:40]),
)
def test_bad_body_is_refused_and_changes_nothing(store, body):
    response = store.send("advance", body)
    assert (response.status_code, response.json()["error"]) == (422, "invalid_input")
    assert store.get("/v1/agents").json()["agents"] == []


def test_byte_order_mark_and_charset_are_accepted(store):
    kind = {"content-type": "Application/JSON; charset=utf-8"}
    assert store.send("generation", b"\xef\xbb\xbf{}", **kind).json() == {"generation": 0}


def test_compressed_body_is_refused_by_name(store):
    assert "uncompressed" in store.send("generation", b"{}", **{"content-encoding": "gzip"}).json()["detail"]


@pytest.mark.parametrize("depth", [MAX_NESTING, 2000, 200_000])
@pytest.mark.parametrize("core", [b"1", rb'"\ud83d"'])
def test_deep_nesting_is_refused_by_its_limit(store, depth, core):
    response = store.send("configure", b'{"a": ' + core + b', "b": ' + b"[" * depth + b"]" * depth + b"}")
    assert response.status_code == 413
    assert str(MAX_NESTING) in response.json()["detail"]


@pytest.mark.parametrize(("route", "limit"), [("events", MAX_BODY_BYTES), ("stats", MAX_CALL_BYTES)])
def test_oversized_body_is_refused_before_it_is_sent(store, route, limit):
    head = f"POST /v1/{route} HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
    with socket.create_connection(("127.0.0.1", store.backend.settings.port), timeout=60) as connection:
        connection.sendall(f"{head}Content-Length: {limit + 1}\r\nConnection: close\r\n\r\n".encode())
        reply = connection.makefile("rb").read()
    assert reply.startswith(b"HTTP/1.1 413")
    assert str(limit).encode() in reply


def test_oversized_body_of_unstated_length_is_refused(store):
    assert store.send("stats", (b" " * 2**20 for _ in range(17))).status_code == 413


@pytest.mark.parametrize("query", ["usr=ana", "user=", "user=a&user=b", "user=%ff", "user=a%00"])
def test_bad_query_string_never_falls_back_to_the_default_user(store, query):
    assert store.http.get(f"/v1/stats?{query}").status_code == 422


def test_long_query_string_is_refused_by_its_limit(store):
    response = store.get("/v1/stats", user="x" * MAX_QUERY_STRING_BYTES)
    assert response.status_code == 413
    assert str(MAX_QUERY_STRING_BYTES) in response.json()["detail"]


def test_post_does_not_ignore_a_query_string(store):
    assert store.send("stats?user=ana", b"{}").status_code == 422


def test_unknown_routes_and_methods_get_the_usual_error_body(store):
    for path in ("/v1/nothing", "/docs", "/redoc", "/v1/stats/", "/inspector/%2e%2e/app.py"):
        assert store.get(path).json()["error"] == "not_found"
    response = store.http.delete("/v1/stats")
    assert (response.status_code, response.headers["allow"]) == (405, "POST, GET")


def test_neither_log_nor_answer_quotes_text_even_when_the_store_fails(store, monkeypatch, caplog):
    def fail(name, request):
        raise KeyError(request.user)

    caplog.set_level(logging.DEBUG, "resonance_worker")
    refused = store.post("events", events=[{"user_input": "Zorvane has asthma", "at": "Zorvane"}])
    monkeypatch.setattr(store.backend.dispatcher, "run", fail)
    failed = store.get("/v1/stats", "Zorvane-key", user="Zorvane")
    assert (refused.status_code, failed.status_code) == (422, 500)
    assert "GET /v1/stats failed with KeyError" in caplog.text
    assert "Zorvane" not in caplog.text + refused.text + failed.text


def upload(size, *, ends=True):
    async def receive():
        if not chunks:
            await asyncio.Event().wait()
        return {"type": "http.request", "body": chunks.pop(), "more_body": not ends}

    chunks = [b" " * size]
    return Request({"type": "http", "headers": [(b"content-type", b"application/json")]}, receive)


def test_large_bodies_share_a_budget_that_small_ones_are_spared():
    async def scenario():
        bodies, large = BodyReader(capacity=2 * SMALL_BYTES), 2 * SMALL_BYTES
        async with bodies.receive(upload(large), large):
            with pytest.raises(UnavailableError, match="already holds"):
                await bodies.receive(upload(large), large).__aenter__()
            async with bodies.receive(upload(10), large) as small:
                assert len(small) == 10
        async with bodies.receive(upload(large), large) as again:
            assert len(again) == large

    asyncio.run(scenario())


def test_body_that_never_ends_is_given_up():
    with pytest.raises(UnavailableError, match="to arrive"):
        asyncio.run(BodyReader(seconds=0.01).receive(upload(10, ends=False), 100).__aenter__())

"""Bodies that are within the limit of bytes, and would take many times that to parse or to validate."""

import json
import subprocess
import sys
import tracemalloc

import pytest

MB = 2**20


def refusal(store, route, body):
    """The answer's status and detail, provided that the store took little memory to give it."""
    tracemalloc.start()
    try:
        response = store.send(route, body)
        assert tracemalloc.get_traced_memory()[1] < 100 * MB
    finally:
        tracemalloc.stop()
    return response.status_code, response.json()["detail"]


def test_every_route_refuses_a_body_of_too_many_values_before_parsing_it(store):
    body = b'{"events":[' + b"{}," * 2 * MB + b"{}]}"
    paths = store.get("/openapi.json").json()["paths"]
    routes = [path.removeprefix("/v1/") for path, methods in paths.items() if "post" in methods]
    assert {"events", "recall", "dead-letters/retry"} < set(routes)
    for route in routes:
        limit = 1_000_000 if route in ("events", "notes/restore") else 100_000
        detail = f"The body is over the limit of {limit} JSON values. Split it."
        assert refusal(store, route, body) == (413, detail)


def test_an_object_of_too_many_keys_is_refused_by_its_limit(store):
    status, detail = refusal(store, "notes/restore", json.dumps(dict.fromkeys(range(20_001), 0)))
    assert status == 413 and "20000 keys" in detail


@pytest.mark.parametrize(("records", "statements"), [(1, 200_000), (1000, 200)])
def test_restoring_stops_at_the_first_of_very_many_mistakes(store, records, statements):
    body = json.dumps({"records": [{"type": "note", "statements": [{}] * statements}] * records})
    assert refusal(store, "notes/restore", body)[0] == 422


def test_punctuation_in_text_is_not_counted_as_values(store, queued):
    text = '\\"[{,' * 400_000
    assert store.post("events", events=[{"user_input": text, "agent_response": text}]).status_code == 202
    assert queued()[0]["messages"][1]["content"] == text


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux enforces a limit on address space.")
@pytest.mark.parametrize(
    ("first", "outcome"),
    [
        ("x", str(60 * MB + 1)),
        ("😀", "The body is over the limit of the store's memory once parsed. Split it."),
    ],
    ids=["narrow", "wide"],
)
def test_a_large_body_is_read_or_refused_where_address_space_is_limited(first, outcome):
    program = f"""if True:
        import resource
        from producer.contract.errors import LimitError
        from resonance_worker.api.arguments import from_body
        body = b'{{"text": "' + {first.encode()!r} + b"x" * 60 * 2**20 + b'"}}'
        used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (used + 200 * 2**20,) * 2)
        try:
            print(len(from_body(body)["text"]))
        except LimitError as error:
            print(error)
    """
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == outcome

"""Generated requests to a real store. RESONANCE_TEST_EXAMPLES=200 makes a longer hunt of it."""

import json
import os
from contextlib import suppress
from typing import get_origin

import pytest
import schemathesis
from hypothesis import Phase, given, seed, settings
from redis import Redis
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import (
    content_type_conformance,
    response_schema_conformance,
    status_code_conformance,
)

from resonance_worker.operations.dispatcher import OPERATIONS
from tests.support import story
from tests.support.api import running_store

EXAMPLES = int(os.environ.get("RESONANCE_TEST_EXAMPLES", 6))
CONFORMANCE = [status_code_conformance, content_type_conformance, response_schema_conformance]
MEMORY = {"agent": story.AGENT, "user": story.USER}
ROUTES = [
    *(("POST", f"/v1/{name}") for name in (*OPERATIONS, "events", "dead-letters/retry", "dead-letters/drop")),
    *(("GET", f"/v1/{name}") for name in ("stats", "agents", "dead-letters", "status", "key")),
    *(("GET", path) for path in ("/healthz", "/readyz", "/metrics")),
]

# What a generator that works from a schema seldom or never sends.
AWKWARD = [
    *("\ud83d", "a\0b", " ", "9999-12-31T23:59:59-23:59", "0001-01-01T00:00:00+23:59"),
    *(2**63, -1, 1e308, None, ["\ud83d"], {"\ud83d": 1}, {"a": "\ud83d\0"}, {"a": 2**64 - 1}),
]
USUAL = {
    **MEMORY,
    "time_zone": "Europe/Oslo",
    "query": "sourdough",
    "concept": "sourdough",
    "content": "Bakes on Sundays",
    "text": "I love jazz",
    "id": "note",
    "ids": ["march-2-0"],
    "event_id": "march-2-0",
    "message_id": "march-2-0:0",
    "session": "march-2",
    "tags": ["sourdough"],
    "records": [],
    "days": 50_000,
    "before": "2020-01-01T00:00:00Z",
}


@pytest.fixture(scope="module")
def store(tmp_path_factory, redis_server, language):
    with running_store(
        tmp_path_factory.mktemp("store"), Redis.from_url(redis_server.url), language
    ) as running:
        running.remember([event for events in story.sessions() for event in events])
        running.post("notes/add", **MEMORY, id="note", content="Bakes on Saturdays")
        yield running


@pytest.fixture(scope="module")
def schema(store):
    return schemathesis.openapi.from_url(f"{store.url}/openapi.json")


def test_schema_is_valid_and_every_route_of_it_is_tried(schema):
    schema.validate()
    paths = schema.raw_schema["paths"]
    assert {(method.upper(), path) for path in paths for method in paths[path]} == set(ROUTES)


@pytest.mark.parametrize(("method", "path"), ROUTES)
def test_every_answer_is_one_that_the_schema_describes(schema, method, path):
    operation = schema[path][method]
    cases = operation.as_strategy()
    if method == "POST" or operation.query:
        cases |= operation.as_strategy(generation_mode=GenerationMode.NEGATIVE)
    # With no worker, /readyz rightly answers 503.
    checks = CONFORMANCE if path == "/readyz" else [not_a_server_error, *CONFORMANCE]

    @seed(20)
    @settings(max_examples=EXAMPLES, phases=[Phase.generate])
    @given(cases)
    def check(case):
        if isinstance(case.body, dict):
            _tame(case.body, path)
        case.call_and_validate(checks=checks, timeout=120)

    check()


def _tame(body, path):
    """Most calls go to a memory with something in it, and none waits for an event that will never come."""
    for name, value in MEMORY.items():
        if name in body.keys() | {"agent"} and body.get(name, "x") not in ("", None):
            body[name] = value
    if path in ("/v1/forget", "/v1/merge") and body.get("user") == story.USER:
        body["user"] = "someone else"
    if "after" in body and path in ("/v1/recall", "/v1/context"):
        body.setdefault("timeout", 0)
    with suppress(TypeError):
        if 0 < body.get("timeout", 0) <= 600:
            body["timeout"] = 0


def usual_value(field, info):
    """A field that no plain value suits gives `examples`."""
    if field in USUAL:
        return USUAL[field]
    plain = {str: "sourdough", int: 1, float: 1, bool: True, list: [], dict: {}}
    return info.examples[0] if info.examples else plain[get_origin(info.annotation) or info.annotation]


@pytest.mark.parametrize("name", OPERATIONS)
def test_no_awkward_value_in_any_field_is_a_server_error(store, schema, name):
    fields = OPERATIONS[name].request.model_fields
    usual = {
        field: usual_value(field, info)
        for field, info in fields.items()
        if info.is_required() or field in MEMORY
    }
    usual |= {"user": "someone else"} if name in ("forget", "merge") else {}
    usual |= {"content": "Bakes"} if name == "notes/add" else {}
    usual |= {"timeout": 0} if "timeout" in fields else {}
    first = store.post(name, **usual)
    assert first.status_code == 200
    assert schema[f"/v1/{name}"]["POST"].is_valid_response(first)
    for field in fields:
        for value in AWKWARD:
            response = store.send(name, json.dumps({**usual, field: value}))
            assert response.status_code < 500, (field, value, response.text)

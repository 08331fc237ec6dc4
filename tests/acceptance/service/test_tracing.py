"""A real service and a caller in a process of its own, which all export to one collector."""

import json
import subprocess
import sys

import httpx
import pytest

from tests.support.deployment import Deployment
from tests.support.service import Service, service_settings, wait_until
from tests.support.spans import TRACE, TRACEPARENT, collector

CALLER = """
import json, os
from opentelemetry import trace
from resonance import Producer
from resonance_worker.service.span_export import export_spans

export_spans("caller")
app, traces, redis_url = trace.get_tracer("app"), {}, os.environ.pop("RESONANCE_REDIS_URL")
for way, options in {"http": {}, "redis": {"redis_url": redis_url}}.items():
    with Producer(user="Wilhelmina", **options) as memory, app.start_as_current_span("turn") as turn:
        receipt = memory.remember_interaction("My axolotl is ill", "Poor axolotl", id=f"Shollublip-{way}")
        assert "axolotl" in memory.context("How is my axolotl?", after=receipt, timeout=120)
        traces[way] = trace.format_trace_id(turn.get_span_context().trace_id)
print(json.dumps(traces))
"""
STORING = [("worker", "extract"), ("store", "apply"), ("store", "commit")]


@pytest.fixture(scope="module")
def spans():
    with collector() as running:
        yield running


@pytest.fixture(scope="module")
def traced(spans, tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", spans.url)
        patch.setenv("OTEL_BSP_SCHEDULE_DELAY", "50")
        patch.setenv("no_proxy", "127.0.0.1")
        with Deployment(service_settings(tmp_path_factory.mktemp("traced"), tracing=True)) as running:
            yield running


@pytest.fixture(scope="module")
def traces(traced):
    run = subprocess.run(
        [sys.executable, "-c", CALLER], env=Service(traced.settings).env, capture_output=True, text=True
    )
    assert run.returncode == 0, run.stderr
    return json.loads(run.stdout)


def ancestry(spans, trace, name):
    """The services and names from the root of a trace down to a span, as far as they have arrived."""
    own = {span.span_id: (service, span) for service, span in spans.spans if span.trace_id.hex() == trace}
    found, chain = next((one for one in own.values() if one[1].name == f"resonance.{name}"), None), []
    while found:
        chain.insert(0, (found[0].removeprefix("resonance-"), found[1].name.removeprefix("resonance.")))
        found = own.get(found[1].parent_span_id)
    return chain


def arrives(spans, trace, chain):
    return wait_until(lambda: ancestry(spans, trace, chain[-1][1]) == chain, timeout=60)


@pytest.mark.parametrize("way", ["http", "redis"])
def test_one_trace_spans_the_producer_a_worker_and_the_store(spans, traces, way):
    assert arrives(
        spans, traces[way], [("caller", "turn"), ("caller", "remember"), ("caller", "send"), *STORING]
    )


@pytest.mark.parametrize("stage", ["associations", "embed", "instructions", "notes", "rank"])
def test_a_recall_is_followed_through_its_stages(spans, traces, stage):
    calling = [("caller", "turn"), ("caller", "call context"), ("store", "http POST /v1/context")]
    assert arrives(spans, traces["http"], [*calling, ("store", "context"), ("store", f"recall.{stage}")])


def test_a_callers_headers_are_honoured_and_logged(spans, traced):
    reply = httpx.post(
        f"{traced.settings.store_address}/v1/events",
        json={"events": [{"user_input": "My axolotl is well", "agent_response": "Good"}]},
        headers={"traceparent": TRACEPARENT, "X-Request-ID": "req-7"},
        trust_env=False,
    )
    assert reply.headers["x-request-id"] == "req-7"
    assert arrives(spans, TRACE, [("store", "http POST /v1/events"), *STORING])
    wait_until(lambda: f"POST /v1/events answered 202 request_id=req-7 trace_id={TRACE}" in traced.log)


def test_spans_hold_no_text_and_the_memory_holds_no_trace(spans, traced, traces):
    wait_until(lambda: all(len(ancestry(spans, trace, "commit")) == 6 for trace in traces.values()))
    assert not [word for word in (b"axolotl", b"Wilhelmina", b"Shollublip") if word in spans.received]
    stored = b"".join(file.read_bytes() for file in traced.settings.agents_dir.rglob("journal.sqlite*"))
    assert b"axolotl" in stored
    assert not [one for one in traces.values() if one.encode() in stored or bytes.fromhex(one) in stored]

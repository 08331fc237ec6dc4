import os
import subprocess
import sys
from copy import deepcopy

import pytest
from rq import Queue
from rq.serializers import JSONSerializer

from producer.contract import event_traces
from producer.contract.wire import EXTRACT_JOB, EXTRACT_QUEUE, enqueue_events
from producer.delivery.transports import HttpTransport
from tests.support.queues import Recorder, numbered, worker_for
from tests.support.spans import trace_in_memory
from tests.support.stand_in import stand_in


@pytest.fixture
def ended(monkeypatch):
    spans = trace_in_memory(monkeypatch)
    return lambda name: [span for span in spans() if span.name == f"resonance.{name}"]


def send(redis, events, *, traced):
    for event in traced:
        event_traces.begin(event)
    with event_traces.sending(events):
        enqueue_events(redis, events)


def queue(redis):
    return Queue(EXTRACT_QUEUE, connection=redis, serializer=JSONSerializer)


def test_each_trace_of_a_batch_gets_its_own_span_linked_to_the_first(redis, ended):
    events = numbered("e1", "e2", "e3")
    send(redis, events, traced=events[:2])
    worker_for(redis, Recorder()).work(burst=True)
    first, second = spans = ended("extract")
    assert [span.parent.span_id for span in spans] == [span.context.span_id for span in ended("send")]
    assert [span.context.trace_id for span in spans] == [span.context.trace_id for span in ended("remember")]
    assert first.context.trace_id != second.context.trace_id
    assert [link.context.span_id for link in second.links] == [first.context.span_id]
    assert dict(second.attributes) == {"resonance.events": 1, "messaging.batch.message_count": 3}


def test_a_traced_job_is_one_that_the_first_release_reads(redis, ended):
    """Its workers refuse an unknown field in an event, but look only at `format` and `events` of a job."""
    before = deepcopy(events := numbered("e1"))
    send(redis, events, traced=events)
    ((message,),) = (job.args for job in queue(redis).get_jobs())
    assert len(message.pop("traces")) == 1
    assert message == {"format": 1, "events": events} and events == before


def test_a_failure_is_marked_by_its_kind_and_never_quoted(redis, ended):
    events = numbered("bad")
    send(redis, events, traced=events)
    worker_for(redis, Recorder(errors={"bad": ValueError("my axolotl")})).work(burst=True)
    assert {span.attributes["error.type"] for span in ended("extract")} == {"ValueError"}
    assert not any(span.status.is_ok or "axolotl" in span.to_json() for span in ended("extract"))


def test_an_event_keeps_its_trace_through_an_outage(redis, ended):
    events = numbered("e1")
    event_traces.begin(events[0])
    with pytest.raises(OSError), event_traces.sending(events):
        raise OSError
    send(redis, events, traced=[])
    send(redis, events, traced=[])
    assert [span.status.is_ok for span in ended("send")] == [False, True]


@pytest.mark.parametrize("traces", [None, "text", ["a"], {"*": 7}, {"*": "00-nonsense-01"}])
def test_traces_that_make_no_sense_do_not_stop_a_job(redis, ended, traces):
    queue(redis).enqueue(EXTRACT_JOB, {"format": 1, "events": numbered("e1"), "traces": traces})
    worker_for(redis, task := Recorder()).work(burst=True)
    assert (task.done, ended("extract")) == (["e1"], [])


def test_many_traces_go_over_http_in_headers_that_a_proxy_takes(ended):
    events = numbered(*(f"e{number}" for number in range(100)))
    for event in events:
        event_traces.begin(event)
    with stand_in(lambda request: (202, {"ids": []})) as store:
        HttpTransport(store.url, None, "default").send(events)
    headers = [request.headers[event_traces.HEADER] for request in store.requests]
    assert [event for body in store.bodies("/v1/events") for event in body["events"]] == events
    assert sum(len(event_traces.in_header(header)) for header in headers) == 100
    assert max(map(len, headers)) < 4000


WITH_A_TRACE_OF_ITS_OWN = """
from opentelemetry import context, sdk, trace
import opentelemetry.sdk.trace
trace.set_tracer_provider(sdk.trace.TracerProvider())
context.attach(trace.set_span_in_context(trace.get_tracer("app").start_span("turn")))
"""
WITHOUT_THE_PACKAGE = "import sys; sys.modules['opentelemetry'] = None"
CALLER = """
import sys, producer
with producer.Producer(url=sys.argv[1]) as memory:
    memory.remember_interaction("tea", "ginger")
    memory.recall("tea")
"""


@pytest.mark.parametrize(
    ("setting", "program", "is_traced", "warns"),
    [
        ("", WITH_A_TRACE_OF_ITS_OWN, False, False),
        ("True", WITH_A_TRACE_OF_ITS_OWN, True, False),
        ("True", WITHOUT_THE_PACKAGE, False, True),
    ],
    ids=["off", "on", "not installed"],
)
def test_only_the_variable_turns_tracing_on(setting, program, is_traced, warns):
    with stand_in(lambda request: (200, {"ids": []})) as store:
        command, env = [sys.executable, "-c", program + CALLER, store.url], {"RESONANCE_TRACING": setting}
        run = subprocess.run(command, env=os.environ | env, capture_output=True, text=True, check=True)
    assert ["traceparent" in request.headers for request in store.requests] == [is_traced] * 2
    assert ("needs the opentelemetry extra" in run.stderr) is warns

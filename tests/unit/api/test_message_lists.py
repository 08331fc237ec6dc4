"""Message lists over HTTP are read as in Python."""

import pytest

from producer.contract.conversation import raw_events
from producer.contract.events import accept
from resonance_worker.api.routes import events as route
from tests.support.histories import ADDRESS, HISTORY, PLEASE, SCOPE

SYSTEM = {"role": "system", "content": "Be brief."}
RESULT = {"role": "tool", "tool_call_id": "c1", "content": "ZX-4471"}
PARTS = [
    {"id": "m", "role": one["role"], "parts": [{"type": "text", "text": one["content"]}]} for one in HISTORY
]


@pytest.fixture
def store(start):
    """A new one, since a store knows which exchanges it has queued."""
    return start()


def said(queued):
    return [[(one["role"], one["content"]) for one in event["messages"]] for event in queued()]


@pytest.mark.parametrize(
    "given",
    [{"history": HISTORY}, {"history": PARTS}, {"messages": PARTS}, {"messages": [SYSTEM, *HISTORY, RESULT]}],
)
def test_a_list_becomes_the_events_that_it_does_in_python(store, queued, given):
    expected = [accept(raw) for raw in raw_events(HISTORY, **SCOPE)]
    assert store.post("events", events=[given | SCOPE]).json() == {"ids": [expected[-1]["id"]]}
    assert [event["messages"] for event in queued()] == [event["messages"] for event in expected]


def test_a_growing_history_queues_each_exchange_once_for_each_memory(store, queued):
    for agent in ("a", "b"):
        for history in (HISTORY, HISTORY + PLEASE):
            store.post("events", events=[{"history": history, "agent": agent, **SCOPE}])
    assert [event["agent"] for event in queued()] == list("aaabbb")


def test_tool_results_are_kept_on_request(store, queued):
    store.post("events", events=[{"history": [ADDRESS[0], RESULT], "tool_results": True}])
    assert said(queued) == [[("user", ADDRESS[0]["content"]), ("tool", "ZX-4471")]]


def test_an_event_still_keeps_every_message(store, queued):
    plain, from_producer = {"messages": [*ADDRESS, RESULT]}, accept({"messages": [SYSTEM, *ADDRESS]})
    store.post("events", events=[plain, from_producer])
    assert [[role for role, _ in event] for event in said(queued)] == [
        ["user", "assistant", "tool"],
        ["system", "user", "assistant"],
    ]


@pytest.mark.parametrize(
    "given",
    [{"history": [{"role": "user", "text": "Hi"}]}, {"history": "Hi"}, {"history": HISTORY, "usr": "ana"}],
)
def test_an_unknown_shape_refuses_the_batch(store, queued, given):
    answer = store.post("events", events=[{"history": HISTORY}, given])
    assert (answer.status_code, answer.json()["detail"][:10], said(queued)) == (422, "events[1]:", [])


def test_a_batch_of_too_many_exchanges_is_refused(store, queued, monkeypatch):
    monkeypatch.setattr(route, "MAX_BATCH_EXCHANGES", 3)
    assert store.post("events", events=[{"history": HISTORY}] * 2).status_code == 413
    assert said(queued) == []


def test_a_list_may_be_the_query(store):
    store.land("Porto rainy", user="ana")
    store.land("Zorvane Street", user="ana")
    plain, parts = (
        store.post("recall", query=query, user="ana").json()["episodes"]
        for query in (ADDRESS[0]["content"], [SYSTEM, *PARTS * 3, RESULT])
    )
    assert parts[0]["text"] == plain[0]["text"] == "Zorvane Street"

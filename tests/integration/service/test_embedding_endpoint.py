"""Events and recall when the embedder is an endpoint, here the real model behind a server with faults."""

from types import SimpleNamespace

import pytest

from resonance_worker.language.reader import Language
from resonance_worker.operations.dispatcher import Dispatcher
from tests.support.queues import said
from tests.support.stand_in import stand_in


@pytest.fixture
def endpoint(rig, language):
    """`refusal` gives the answer to texts that are not taken."""
    faults = SimpleNamespace(refusal=lambda texts: None, server=None)

    def answer(request):
        texts = request.body["input"]
        if refusal := faults.refusal(texts):
            return refusal
        return 200, {"data": [{"embedding": row} for row in language.embed(texts).tolist()]}

    with stand_in(answer) as faults.server:
        remote = Language(
            language.embedder_name, cache_dir=rig.settings.cache_dir, embedder_url=faults.server.url
        )
        rig.use(remote)
        rig.dispatcher = Dispatcher(rig.agents, remote, rig.settings)
        rig.land(said("The elephant drank from the river", id="first"))
        yield faults


def recalled(rig, query):
    found = rig.call("recall", query=query)
    return found["episodes"][0]["event_id"], found["degraded"]


def run_once(rig, *events):
    rig.send(*events)
    rig.work_until(lambda: rig.status["parked"] or not rig.status["backlog"])
    return rig.status


@pytest.mark.parametrize("status", [401, 403, 400])
def test_an_embedder_that_refuses_every_request_parks_events_and_recall_goes_by_keyword(
    rig, endpoint, status
):
    endpoint.refusal = lambda texts: (status, {})
    report = run_once(rig, said("The kettle is broken"), said("The shed has a leak"))
    assert (report["ready"], report["parked"], report["dead_letters"]) == (False, 2, 0)
    assert "RESONANCE_EMBEDDER" in " ".join(report["problems"])
    event, degraded = recalled(rig, "elephant")
    assert event == "first" and "keyword" in degraded

    endpoint.refusal = lambda texts: None
    rig.land()
    assert (rig.events(), rig.status["ready"], recalled(rig, "elephant")) == (3, True, ("first", None))


def test_an_event_that_the_embedder_answers_with_500_holds_up_no_other(rig, endpoint):
    endpoint.refusal = lambda texts: any("Zorvane" in text for text in texts) and (500, {})
    report = run_once(rig, said("The kettle is broken"), said("Zorvane has asthma"), said("The shed leaks"))
    assert (rig.events(), report["ready"], report["parked"], report["dead_letters"]) == (3, True, 0, 1)


def test_a_query_that_is_too_long_for_the_embedder_is_shortened(rig, endpoint):
    endpoint.refusal = lambda texts: max(map(len, texts)) > 200 and (400, {})
    assert recalled(rig, "Which large animal was thirsty? " * 16) == ("first", None)


def test_a_query_that_the_embedder_refuses_is_answered_by_keyword(rig, endpoint):
    endpoint.refusal = lambda texts: any("Zorvane" in text for text in texts) and (400, {})
    event, degraded = recalled(rig, "Zorvane's elephant")
    assert event == "first" and "refused the query" in degraded


def test_a_long_reply_lands_through_an_embedder_that_takes_ten_texts_at_a_time(rig, endpoint):
    endpoint.refusal = lambda texts: len(texts) > 10 and (400, {})
    report = run_once(rig, said("The train to Porto leaves at ten. " * 360))
    assert (rig.events(), report["dead_letters"]) == (2, 0)


def test_parked_events_are_not_retried_before_the_time_that_the_embedder_asked_for(rig, endpoint):
    endpoint.refusal = lambda texts: (429, {}, {"Retry-After": "3600"})
    endpoint.server.requests.clear()
    run_once(rig, said("The kettle is broken"))
    rig.send(said("The shed has a leak"))
    rig.work_until(lambda: rig.status["parked"] == 2)
    assert len(endpoint.server.requests) == 1

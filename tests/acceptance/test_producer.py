"""`Producer` against the whole service, by both of its routes."""

import asyncio
from contextlib import closing

import pytest

from producer import Producer
from producer.contract.arguments import new_id
from producer.store_client import StoreClient
from tests.support.histories import ADDRESS, HISTORY, PLEASE, SCOPE
from tests.support.redis_server import no_redis
from tests.support.service import wait_until

PATIENT = 120


@pytest.fixture(params=["redis", "http"])
def producer(request, service):
    redis_url = service.redis_url if request.param == "redis" else ""
    with Producer(
        f"producer-{new_id()}", url=service.url, redis_url=redis_url, timeout=PATIENT, strict=True
    ) as one:
        yield one


def test_event_can_be_recalled_after_its_receipt(producer):
    receipt = producer.remember_interaction(
        "I moved to Lisbon\0", "Welcome!", user="ana", metadata={"n": float("nan")}
    )
    found = producer.recall("Where did I move?", user="ana", after=receipt, timeout=PATIENT)
    assert (found["episodes"][0]["event_id"], found["episodes"][0]["text"]) == (
        receipt,
        "I moved to Lisbon\ufffd",
    )
    assert "Lisbon" in asyncio.run(producer.acontext("Lisbon", user="ana"))
    assert producer.recall("Lisbon", user="ben")["episodes"] == []


def test_generation_ages_what_was_remembered_just_before_it(producer):
    producer.remember_interaction("Tell me about Shollublip", "Shollublip is an elephant")
    assert producer.increment_generation(timeout=PATIENT) == producer.get_generation() == 1
    assert producer.recall("elephants")["associations"] == {
        "elephant": [("shollublip", pytest.approx(0.090, abs=5e-4))]
    }


def test_wait_for_an_event_that_never_comes_still_gives_the_rest(producer):
    receipt = producer.remember_interaction("I moved to Lisbon", "Welcome!")
    producer.recall("Lisbon", after=receipt, timeout=PATIENT)
    assert producer.recall("Lisbon", after="never-sent", timeout=0.2, strict=False)["degraded"]


def test_forget_covers_events_still_in_a_spool_and_spares_later_ones(producer, service, tmp_path):
    with (
        no_redis() as absent,
        Producer(producer.agent, url=service.url, redis_url=absent, spool_dir=tmp_path) as cut_off,
    ):
        cut_off.remember_interaction("Zorvane has asthma", "Noted", user="ana", id="early")
        wait_until(lambda: cut_off.counters()["spooled"])
        cut_off.forget(user="ana")
        cut_off.remember_interaction("The kettle is broken", "Noted", user="ana", id="late")
    with Producer(producer.agent, redis_url=service.redis_url, spool_dir=tmp_path) as survivor:
        assert survivor.flush(PATIENT)
    both = {"agent": producer.agent, "user": "ana", "ids": ["early", "late"], "timeout": PATIENT}
    with closing(StoreClient(service.url)) as store:
        assert store.call("pending", both, timeout=2 * PATIENT)["pending"] == []
    found = producer.recall("Zorvane", user="ana")
    assert {episode["event_id"] for episode in found["episodes"]} == {"late"}


def test_generation_does_not_wait_for_events_that_were_forgotten(producer):
    producer.remember_interaction("Zorvane has asthma", "Noted", session="s1")
    producer.forget(user="default", session="s1")
    assert producer.increment_generation(timeout=PATIENT) == 1
    assert producer.stats()["events"] == 0


def test_a_history_that_another_producer_sends_again_stays_erased(producer, service):
    producer.recall("address", user="ana", after=producer.remember(HISTORY, **SCOPE))
    producer.forget("ana", purge=True)
    with Producer(producer.agent, url=service.url, redis_url="", timeout=PATIENT, strict=True) as other:
        other.remember(HISTORY + PLEASE, **SCOPE)
        other.increment_generation("ana")
        assert "Zorvane" not in other.context("Where do I live?", user="ana")
        other.remember(HISTORY + PLEASE + ADDRESS, **SCOPE)
        other.increment_generation("ana")
        assert "Zorvane" in other.context("Where do I live?", user="ana")
        assert [record["events"] for record in other.erasures("ana")] == [2]

from pathlib import Path

import pytest
from prometheus_client.parser import text_string_to_metric_families

from producer.contract.events import accept
from resonance_worker.jobs.members import Member, Members
from resonance_worker.operations.dispatcher import OPERATIONS
from tests.support.api import bury

HELLO = {"user_input": "Hello", "agent_response": "Hi"}


def samples(store):
    families = text_string_to_metric_families(store.get("/metrics").text)
    return {(one.name, *one.labels.values()): one.value for family in families for one in family.samples}


def letters(store):
    return [letter["event_id"] for letter in store.get("/v1/dead-letters").json()["dead_letters"]]


@pytest.mark.parametrize("name", ["a:b", "../x", "jo@x.example", "Ünï", "a b&c=d+%20"])
def test_any_text_works_as_an_id_in_a_query_string(store, name):
    store.land("tea ginger", agent=name, user=name)
    assert store.get("/v1/stats", agent=name, user=name).json()["associations"] == 1
    assert name in store.get("/v1/agents").json()["agents"]


def test_reading_an_unknown_agent_makes_no_folder(store):
    assert store.get("/v1/stats", agent="nobody").json()["events"] == 0
    assert "nobody" not in store.get("/v1/agents").json()["agents"]


def test_ready_only_once_a_worker_and_a_store_are_there(store, redis):
    before = store.get("/readyz")
    assert before.status_code == 503
    assert "resonance worker" in before.json()["problems"][0]
    Members(redis).beat(Member.here("worker"))
    Members(redis).beat(Member("store-0", "store", "here", 1, shard=0))
    assert store.get("/readyz").status_code == 200


def test_alive_and_reading_while_redis_is_away(store, fake_server):
    store.land("tea ginger", user="outage")
    fake_server.connected = False
    assert store.get("/healthz").json()["status"] == "ok"
    assert store.get("/v1/stats", user="outage").json()["events"] == 1
    assert store.post("pending", ids=["e1"]).json() == {"pending": ["e1"], "dead": []}
    assert store.get("/readyz").status_code == store.get("/v1/dead-letters").status_code == 503
    assert store.get("/v1/status").json()["ready"] is False


def test_metrics_follow_the_queue_and_the_requests(start, redis):
    store = start()
    store.post("events", events=[HELLO, HELLO])
    bury(redis, accept(HELLO))
    found = samples(store)
    assert found["resonance_backlog_events",] == 2
    assert found["resonance_events_total", "dead"] == found["resonance_dead_letters",] == 1
    assert found["resonance_edges_pruned_total",] == 0
    assert found["resonance_http_request_duration_seconds_count", "POST /v1/events", "2xx"] == 1


def test_callers_cannot_add_labels(store):
    def visit(name):
        store.get("/v1/stats", agent=name, user=name)
        store.get(f"/{name}")
        return set(samples(store))

    visit("warm-up")
    assert visit("first") == visit("second")


def test_outage_leaves_the_queues_figures_out_instead_of_showing_zeros(store, fake_server):
    fake_server.connected = False
    found = samples(store)
    assert found["resonance_redis_up",] == 0
    assert ("resonance_backlog_events",) not in found


def test_dead_letter_can_be_retried(store, redis, queued):
    letter = bury(redis, accept({**HELLO, "id": "e1"}))
    assert store.post("dead-letters/retry", ids=[letter]).json() == {"retried": 1}
    assert ([event["id"] for event in queued()], letters(store)) == (["e1"], [])


@pytest.mark.parametrize("choice", [{}, {"ids": None}, {"all": False}, {"ids": [], "all": True}])
def test_dropping_every_dead_letter_must_be_asked_for(store, redis, choice):
    bury(redis, accept({**HELLO, "id": "e1"}))
    assert store.post("dead-letters/drop", **choice).status_code == 422
    assert letters(store) == ["e1"]


def test_forget_drops_the_dead_letters_that_it_covers(store, redis):
    for user in ("ana", "ben"):
        bury(redis, accept({**HELLO, "id": f"of-{user}", "user": user}))
    assert store.post("forget", user="ana").status_code == 200
    assert letters(store) == ["of-ben"]


def test_forget_works_without_redis_but_does_not_claim_to_have_purged_it(store, fake_server):
    store.land("tea ginger", user="cy")
    fake_server.connected = False
    assert store.post("forget", user="cy").json()["events"] == 1
    assert store.post("forget", user="cy", purge=True).status_code == 503


def test_schema_describes_every_operation(store):
    paths = store.get("/openapi.json").json()["paths"]
    assert {f"/v1/{name}" for name in OPERATIONS} <= set(paths)
    assert all(paths[f"/v1/{name}"]["post"]["summary"] == one.summary for name, one in OPERATIONS.items())
    assert [parameter["name"] for parameter in paths["/v1/stats"]["get"]["parameters"]] == ["agent", "user"]


def test_manual_names_every_route_and_metric(store):
    manual = (Path(__file__).parents[3] / "docs" / "http.md").read_text()
    for path in store.get("/openapi.json").json()["paths"]:
        assert f"`{path.removeprefix('/v1/')}`" in manual or f" {path}" in manual, path
    for family in text_string_to_metric_families(store.get("/metrics").text):
        assert not family.name.startswith("resonance") or family.name.removesuffix("_created") in manual

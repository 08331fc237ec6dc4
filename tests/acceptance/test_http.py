"""The HTTP contract against the whole service, as a program in another language would use it."""

import httpx
import pytest
from redis import Redis

from producer.contract.events import accept
from tests.support.api import bury
from tests.support.extractions import files_holding

MEMORY = {"agent": "over-http", "user": "u7"}


@pytest.fixture
def http(service):
    with httpx.Client(base_url=service.url, timeout=120, trust_env=False) as client:
        yield client


def test_event_is_accepted_recalled_counted_and_purged(http, service):
    event = {**MEMORY, "user_input": "Tell me about Quillamor", "agent_response": "Quillamor is an elephant"}
    accepted = http.post("/v1/events", json={"events": [event]})
    assert accepted.status_code == 202
    (receipt,) = accepted.json()["ids"]

    recalled = http.post(
        "/v1/recall", json={**MEMORY, "query": "elephants", "after": receipt, "timeout": 100}
    )
    assert recalled.json()["associations"] == {"elephant": [["quillamor", pytest.approx(0.1)]]}
    assert http.get("/v1/stats", params=MEMORY).json()["events"] == 1
    assert MEMORY["agent"] in http.get("/v1/agents").json()["agents"]
    assert 'route="POST /v1/recall",status="2xx"' in http.get("/metrics").text

    with Redis.from_url(service.redis_url) as redis:
        bury(redis, accept(event))
    assert files_holding(service.data_dir, "Quillamor")
    assert http.post("/v1/forget", json={**MEMORY, "purge": True}).json()["events"] == 1
    (record,) = http.post("/v1/erasures", json=MEMORY).json()["erasures"]
    assert (record["selector"], record["events"], bool(record["purged_at"])) == ("user", 1, True)
    assert http.get("/v1/dead-letters", params={"agent": MEMORY["agent"]}).json()["total"] == 0
    assert files_holding(service.data_dir, "Quillamor") == []

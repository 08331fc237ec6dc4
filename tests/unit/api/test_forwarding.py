import itertools
from contextlib import ExitStack

import pytest

from resonance_worker.jobs.members import Member, Members
from resonance_worker.jobs.shards import shard_of
from tests.support.api import running_store

ADMIN, SCOPED = "admin-0123456789abcdef", "scoped-0123456789abcdef"


def agents_of(shard, count):
    names = (f"agent ü/{number}" for number in itertools.count())
    return list(itertools.islice((name for name in names if shard_of(name, 2) == shard), count))


(NEAR, NEAR_TOO), (FAR, FAR_TOO) = agents_of(0, 2), agents_of(1, 2)
BOB = "bob-0123456789abcdef"
KEYS = {"api_key": ADMIN, "api_keys": [{"key": SCOPED, "agents": [FAR]}, {"key": BOB, "users": ["bob"]}]}


def announce(redis, shard, address):
    Members(redis).beat(Member(f"store-{shard}", "store", "here", 1, shard=shard, address=address))


@pytest.fixture
def far_side(tmp_path, redis):
    """Starts shard 1, and is closed to stop it."""

    class FarSide(ExitStack):
        def start(self):
            store = self.enter_context(running_store(tmp_path, redis, shards=2, shard=1, **KEYS))
            announce(redis, 1, store.url)
            return store

    with FarSide() as side:
        yield side


@pytest.fixture
def near(start, redis):
    store = start(shards=2, shard=0, **KEYS)
    announce(redis, 0, store.url)
    return store


def test_either_store_answers_for_any_agent(near, far_side):
    far = far_side.start()
    near.land("tea ginger", agent=NEAR)
    far.land("tea lemon honey", agent=FAR)
    for store in (near, far):
        assert store.get("/v1/stats", ADMIN, agent=NEAR).json()["concepts"] == 2
        assert store.post("stats", ADMIN, agent=FAR).json()["concepts"] == 3


def test_write_lands_on_the_owner_alone_and_its_refusals_come_back(near, far_side):
    far = far_side.start()
    assert near.post("advance", SCOPED, agent=FAR).json() == {"generation": 1}
    assert (near.backend.dispatcher.agents.names(), far.backend.dispatcher.agents.names()) == ([], [FAR])
    refused = near.post("configure", SCOPED, agent=FAR, parameters={"decay_rate": -1})
    assert (refused.status_code, refused.json()["error"]) == (422, "invalid_input")


def test_limited_key_keeps_its_limits_on_every_shard(near, far_side):
    far = far_side.start()
    assert near.post("advance", BOB, agent=FAR, user="bob").json() == {"generation": 1}
    assert near.post("advance", BOB, agent=FAR, user="dana").status_code == 403
    forwarded = {"resonance-shard": "1/2", "authorization": f"Bearer {BOB}"}
    assert far.http.post("/v1/advance", json={"agent": FAR}, headers=forwarded).status_code == 403


def test_agents_of_all_shards_are_listed_in_pages(near, far_side):
    far_side.start()
    everyone = sorted([NEAR, NEAR_TOO, FAR, FAR_TOO])
    for agent in everyone:
        near.post("advance", ADMIN, agent=agent)
    pages = [near.get("/v1/agents", ADMIN, limit=1).json()]
    while pages[-1]["next"]:
        pages.append(near.get("/v1/agents", ADMIN, limit=1, after=pages[-1]["next"]).json())
    assert [name for page in pages for name in page["agents"]] == everyone
    assert near.get("/v1/agents", SCOPED).json()["agents"] == [FAR]


def test_shard_that_is_down_fails_only_its_own_agents_until_it_is_back(near, far_side):
    near.land("tea ginger", agent=NEAR)
    assert near.post("stats", ADMIN, agent=FAR).status_code == 503
    far_side.start()
    assert near.post("advance", ADMIN, agent=FAR).status_code == 200
    far_side.close()
    down = near.post("generation", ADMIN, agent=FAR)
    assert (down.status_code, "shard 1" in down.json()["detail"]) == (503, True)
    assert near.post("stats", ADMIN, agent=NEAR).json()["events"] == 1
    assert near.get("/v1/agents", ADMIN).json() == {"agents": [NEAR], "next": None, "unreachable_shards": [1]}
    far_side.start()
    assert near.post("generation", ADMIN, agent=FAR).json() == {"generation": 1}


def test_store_that_moved_is_found_by_the_next_request(near, far_side):
    far_side.start()
    near.post("advance", ADMIN, agent=FAR)
    far_side.close()
    far_side.start()
    assert near.post("advance", ADMIN, agent=FAR).json() == {"generation": 2}


def test_forwarding_goes_on_while_redis_is_away(near, far_side, fake_server):
    far_side.start()
    near.post("advance", ADMIN, agent=FAR)
    fake_server.connected = False
    assert near.post("generation", ADMIN, agent=FAR).json() == {"generation": 1}


def test_wrong_address_makes_no_loop(near, redis):
    announce(redis, 1, near.url)
    response = near.post("advance", ADMIN, agent=FAR)
    assert response.status_code == 503
    assert "RESONANCE_ADVERTISE_URL" in response.json()["detail"]
    assert near.get("/v1/agents", ADMIN).json() == {"agents": [], "next": None, "unreachable_shards": [1]}


def test_caller_cannot_make_a_store_take_another_shards_agent(near):
    headers = {"resonance-shard": "0/2", "authorization": f"Bearer {ADMIN}"}
    assert near.http.post("/v1/advance", json={"agent": FAR}, headers=headers).status_code == 421
    assert near.backend.dispatcher.agents.names() == []

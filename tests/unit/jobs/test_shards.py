import time
from collections import Counter
from dataclasses import replace
from datetime import UTC, datetime

import pytest

from producer.contract.errors import MismatchError
from resonance_worker.jobs import keys, shards
from resonance_worker.jobs.members import Member, Members
from resonance_worker.jobs.settlement import ParkReason, Settlement
from resonance_worker.jobs.transaction import commit
from tests.support.queues import numbered

AGENTS = [f"agent-{number}" for number in range(2000)]


def store(shard, folder):
    member = Member.here("store", keys.apply_queue(shard))
    return replace(member, shard=shard, folder=folder, address=f"http://store-{shard}:7380")


def test_placement_never_changes():
    assert [shards.shard_of(agent, 7) for agent in ("default", "support", "Ünï", "a:b")] == [6, 2, 0, 6]


def test_agents_spread_evenly():
    assert all(400 < size < 600 for size in Counter(shards.shard_of(agent, 4) for agent in AGENTS).values())


def test_a_new_shard_takes_agents_and_the_old_ones_trade_none():
    assert all(shards.shard_of(agent, 5) in (4, shards.shard_of(agent, 4)) for agent in AGENTS)


def test_a_store_has_an_address_while_it_beats(redis):
    member = store(1, "one")
    Members(redis).beat(member)
    assert [shards.address_of(redis, shard) for shard in (0, 1)] == [None, "http://store-1:7380"]
    redis.zadd(keys.HEARTBEATS, {member.name: time.time() - 60})
    assert shards.address_of(redis, 1) is None


def test_another_shard_count_is_refused(redis):
    shards.agree_on_count(redis, 2)
    with pytest.raises(MismatchError, match="resonance reshard 3"):
        shards.agree_on_count(redis, 3)


def test_a_second_folder_cannot_serve_a_live_shard(redis):
    Members(redis).beat(store(0, "one"))
    shards.take_over(redis, store(1, "two"))
    with pytest.raises(MismatchError, match="already served from another folder"):
        shards.take_over(redis, store(0, "two"))


def test_a_restarted_store_takes_its_jobs_back_at_once(redis):
    killed = store(0, "one")
    Members(redis).beat(killed)
    redis.rpush(keys.held(killed.name), "job")
    redis.hset(keys.job("job"), "data", "")
    shards.take_over(redis, store(0, "one"))
    assert redis.lrange(keys.waiting(killed.queue), 0, -1) == [b"job"]


def test_jobs_of_a_removed_shard_go_to_one_that_exists(redis):
    settlement, since = Settlement(redis), datetime.now(UTC)
    settlement.enqueue(keys.apply_queue(1), numbered("stays"), since=since)
    settlement.enqueue(keys.apply_queue(2), numbered("queued"), since=since)
    settlement.park(keys.apply_queue(2), "a", numbered("parked"), ParkReason("locked"), since=since)
    commit(redis, settlement.commands)
    shards.move_orphaned_jobs(redis, 2)
    assert [redis.llen(keys.waiting(keys.apply_queue(shard))) for shard in range(3)] == [2, 1, 0]
    assert redis.keys("resonance:parked*") == []

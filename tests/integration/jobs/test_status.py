from dataclasses import replace

import pytest
from redis import Redis

from producer.contract.errors import FolderLockedError, UnavailableError
from producer.contract.redis_connection import connect
from producer.contract.wire import enqueue_events
from resonance_worker.jobs import keys, status
from resonance_worker.jobs.members import Member, Members
from resonance_worker.jobs.shards import set_shard_count
from resonance_worker.jobs.status import report
from tests.support.queues import Recorder, claim_and_vanish, numbered, worker_for


@pytest.fixture
def staffed(redis):
    members = Members(redis)
    members.beat(Member.here("worker"))
    members.beat(Member.here("scheduler"))
    members.beat(replace(Member.here("store"), shard=0))


def test_a_whole_idle_service_is_ready_and_has_no_problems(redis, settings, staffed):
    status = report(redis, settings)
    assert (status["ready"], status["problems"], status["persistent"]) == (True, [], True)
    assert (status["backlog"], status["oldest_age"]) == (0, None)
    assert (status["workers"], status["stores"], status["schedulers"]) == (1, 1, 1)


def test_each_missing_role_is_named_with_its_command(redis, settings):
    status = report(redis, settings)
    assert not status["ready"]
    for role in ("worker", "store", "scheduler"):
        assert f"`resonance {role}`" in " ".join(status["problems"])


def test_a_missing_shard_is_named(redis, settings, staffed):
    set_shard_count(redis, 3)
    status = report(redis, settings)
    assert not status["ready"]
    assert "shard 1, 2" in status["problems"][0]


def test_the_backlog_counts_waiting_held_and_parked_events(redis, settings):
    enqueue_events(redis, numbered("p1", "p2"))
    (parked_job,) = redis.keys("rq:job:*")
    redis.hset(parked_job, "created_at", "2020-01-01T00:00:00.000000Z")
    worker_for(redis, Recorder(errors={"default": FolderLockedError("locked")})).work(burst=True)
    enqueue_events(redis, numbered("h1", "h2", "h3"))
    claim_and_vanish(redis)
    enqueue_events(redis, numbered(*map(str, range(100))))
    status = report(redis, settings)
    assert (status["backlog"], status["parked"]) == (105, 2)
    assert status["oldest_age"] > 5 * 365 * 86400


def test_an_events_age_runs_on_from_queue_to_queue(redis, settings):
    enqueue_events(redis, numbered("e1"))
    queued = status.measure_backlog(redis, [keys.waiting("resonance-extract")])

    def pass_on(agent, items, since, settlement):
        settlement.enqueue(keys.apply_queue(0), items, since=since)

    worker_for(redis, pass_on).work(burst=True)
    assert status.measure_backlog(redis, [keys.waiting(keys.apply_queue(0))]) == queued


def test_a_live_event_that_waits_long_is_a_problem(redis, settings, staffed):
    enqueue_events(redis, numbered("e1"))
    redis.hset(redis.keys("rq:job:*")[0], "created_at", "2020-01-01T00:00:00.000000Z")
    status = report(redis, settings)
    assert status["ready"] and status["problems"][0].startswith("A live event has waited")


def test_a_long_backlog_is_estimated_from_its_head(redis, settings, monkeypatch):
    monkeypatch.setattr(status, "SAMPLE_JOBS", 2)
    for _ in range(10):
        enqueue_events(redis, numbered("e1", "e2"))
    assert report(redis, settings)["backlog"] == 20


@pytest.mark.parametrize(
    ("error", "ready"), [(FolderLockedError("It is locked."), True), (UnavailableError("It is full."), False)]
)
def test_an_obstacle_is_shown_and_only_an_outage_unreadies(redis, settings, staffed, error, ready):
    enqueue_events(redis, numbered("e1", agent="a"))
    worker_for(redis, Recorder(errors={"a": error})).work(burst=True)
    status = report(redis, settings)
    assert (status["ready"], status["problems"]) == (ready, [f"Events of agent 'a' are waiting. {error}"])


@pytest.mark.parametrize(
    ("name", "value"), [("appendfsync", "everysec"), ("maxmemory-policy", "allkeys-lru")]
)
def test_a_redis_that_can_lose_events_is_a_problem(redis, settings, staffed, name, value):
    redis.config_set(name, value)
    status = report(redis, settings)
    assert (status["ready"], status["persistent"]) == (True, False)
    assert name in status["problems"][0]


def test_a_redis_that_hides_its_settings_is_not_called_persistent(redis, settings, redis_server, staffed):
    redis.execute_command("ACL SETUSER hosted on >secret ~* +@all -config")
    with Redis(port=redis_server.port, username="hosted", password="secret") as hosted:
        status = report(hosted, settings)
    redis.acl_deluser("hosted")
    assert (status["ready"], status["persistent"]) == (True, None)


@pytest.mark.parametrize(("denied", "warning"), [("-config", "noeviction"), ("-@dangerous", "+info")])
def test_a_hosted_redis_is_warned_of(redis, settings, redis_server, staffed, denied, warning):
    redis.config_set("maxmemory-policy", "allkeys-lru")
    redis.execute_command(f"ACL SETUSER hosted on >secret ~* +@all {denied}")
    with Redis(port=redis_server.port, username="hosted", password="secret") as hosted:
        status = report(hosted, settings)
    redis.acl_deluser("hosted")
    assert status["ready"] and warning in status["problems"][0]


def test_a_redis_that_is_away_is_reported_not_raised(settings):
    status = report(connect(f"redis://127.0.0.1:{settings.port}", timeout=1), settings)
    assert not status["ready"]
    assert "cannot be reached" in status["problems"][0]


def test_reporting_writes_nothing(redis, settings):
    enqueue_events(redis, numbered("e1"))
    claim_and_vanish(redis)
    written = redis.info("persistence")["rdb_changes_since_last_save"]
    report(redis, settings)
    assert redis.info("persistence")["rdb_changes_since_last_save"] == written

import time

import pytest

from producer.contract.wire import enqueue_events
from resonance_worker.jobs import keys
from resonance_worker.jobs.members import (
    BEAT_SECONDS,
    DEAD_AFTER_SECONDS,
    PATIENCE_SECONDS,
    Heartbeat,
    Members,
)
from resonance_worker.jobs.status import read_counters
from tests.support.queues import Recorder, claim_and_vanish, numbered, worker_for


class Survivor:
    """A worker whose heartbeat runs on a clock that the test moves."""

    def __init__(self, redis):
        self.task, self.now = Recorder(), 0.0
        self.worker = worker_for(redis, self.task)
        self.heartbeat = Heartbeat(redis, [self.worker], clock=lambda: self.now)

    def live(self, seconds):
        for _ in range(round(seconds / BEAT_SECONDS)):
            self.now += BEAT_SECONDS
            self.heartbeat.beat()
        self.worker.work(burst=True)


@pytest.fixture
def survivor(redis):
    survivor = Survivor(redis)
    survivor.live(2 * PATIENCE_SECONDS)
    return survivor


@pytest.fixture
def holder(redis, survivor):
    enqueue_events(redis, numbered("e1"))
    return claim_and_vanish(redis)


def fall_silent(redis, member):
    redis.zadd(keys.HEARTBEATS, {member.name: time.time() - DEAD_AFTER_SECONDS - 1})


def test_a_silent_workers_jobs_go_to_a_survivor(redis, survivor, holder):
    fall_silent(redis, holder)
    survivor.live(BEAT_SECONDS)
    assert survivor.task.done == ["e1"]
    assert read_counters(redis)["recovered"] == 1
    assert redis.keys(f"*{holder.name}*") == []
    assert Members(redis).alive() == [survivor.worker.member]


def test_a_killed_workers_maintenance_lock_delays_nothing(redis, survivor, holder):
    assert survivor.worker.queues[0].acquire_maintenance_lock()
    fall_silent(redis, holder)
    survivor.live(BEAT_SECONDS)
    assert survivor.task.done == ["e1"]


def test_a_worker_that_beats_keeps_its_job_however_long_it_takes(redis, survivor, holder):
    for _ in range(5):
        Members(redis).beat(holder)
        survivor.live(DEAD_AFTER_SECONDS)
    assert survivor.task.done == []


def test_a_worker_heard_from_at_the_last_moment_is_not_buried(redis, holder):
    Members(redis).recover(holder, silence=DEAD_AFTER_SECONDS)
    assert redis.llen(keys.held(holder.name)) == 1


def test_after_an_outage_everyone_gets_time_to_be_heard(server, redis, survivor, holder):
    server.connected = False
    survivor.heartbeat.beat()
    server.connected = True
    fall_silent(redis, holder)
    survivor.live(PATIENCE_SECONDS)
    assert survivor.task.done == []
    survivor.live(BEAT_SECONDS)
    assert survivor.task.done == ["e1"]


def test_after_the_machine_has_slept_everyone_gets_time_to_be_heard(redis, survivor, holder):
    survivor.now += 3600
    fall_silent(redis, holder)
    survivor.live(BEAT_SECONDS)
    assert survivor.task.done == []


def test_a_worker_rejoins_a_redis_that_forgot_everything(redis, survivor):
    redis.flushall()
    enqueue_events(redis, numbered("e1"))
    survivor.live(BEAT_SECONDS)
    assert survivor.task.done == ["e1"]


def test_a_worker_that_died_while_the_clock_was_ahead_is_not_taken_for_alive(redis, survivor, holder):
    redis.zadd(keys.HEARTBEATS, {holder.name: time.time() + 6 * 3600})
    survivor.live(BEAT_SECONDS)
    assert survivor.task.done == ["e1"]


@pytest.mark.parametrize("wrong_by", [6 * 3600, -6 * 3600])
def test_after_rediss_clock_jumps_everyone_gets_time_to_be_heard(clock, redis, survivor, holder, wrong_by):
    clock.wrong_by = wrong_by
    survivor.live(PATIENCE_SECONDS)
    assert survivor.task.done == []
    survivor.live(BEAT_SECONDS)
    assert survivor.task.done == ["e1"]

import pytest
import rq
from rq.serializers import JSONSerializer

from resonance_worker.jobs import keys
from resonance_worker.jobs.scheduler import Scheduler
from resonance_worker.jobs.shards import set_shard_count

HOUR = 3600 * 10**6
START = 500_000 * HOUR


def slots(redis, shard=0):
    queue = rq.Queue(keys.tick_queue(shard), connection=redis, serializer=JSONSerializer)
    return [job.args[0]["slot"] for job in queue.jobs]


def started(redis):
    scheduler = Scheduler(redis, interval=3600, shards=1)
    scheduler.schedule(START)
    return scheduler


def test_a_new_service_waits_for_the_end_of_its_first_interval(redis):
    scheduler = started(redis)
    scheduler.schedule(START + HOUR - 1)
    assert slots(redis) == []
    scheduler.schedule(START + HOUR + 5)
    assert slots(redis) == [START + HOUR]


def test_two_schedulers_tick_once(redis):
    first, second = started(redis), started(redis)
    assert first.schedule(START + HOUR)
    redis.delete(keys.waiting(keys.tick_queue(0)))
    assert not second.schedule(START + HOUR + 1)
    assert slots(redis) == []


def test_ticks_do_not_pile_up_while_a_store_is_down(redis):
    scheduler = started(redis)
    for hour in range(1, 30):
        scheduler.schedule(START + hour * HOUR)
    assert slots(redis) == [START + 29 * HOUR]
    assert len(redis.keys("rq:job:*")) == 1


def test_a_scheduler_that_was_down_ticks_once_when_it_is_back(redis):
    started(redis)
    Scheduler(redis, interval=3600, shards=1).schedule(START + 9 * HOUR + 7)
    assert slots(redis) == [START + 9 * HOUR]


def test_a_clock_that_steps_back_causes_no_tick(redis):
    assert not started(redis).schedule(START - HOUR)


@pytest.mark.parametrize("wrong_by", [6 * HOUR, -6 * HOUR])
@pytest.mark.parametrize("corrected", [True, False])
def test_ticks_go_on_after_the_clock_jumps_even_across_a_restart(redis, wrong_by, corrected):
    started(redis).schedule(START + wrong_by)
    present = START + (0 if corrected else wrong_by)
    scheduler = Scheduler(redis, interval=3600, shards=1)
    scheduler.schedule(present + 5)
    assert scheduler.schedule(present + HOUR)
    assert slots(redis) == [present + HOUR]


def test_a_scheduler_whose_reading_of_the_clock_is_a_moment_old_sets_nothing_back(redis):
    first, second = started(redis), started(redis)
    first.schedule(START + HOUR)
    assert [second.schedule(START + HOUR + late) for late in (-1, 1)] == [False, False]


def test_every_shard_that_the_stores_announce_gets_the_tick(redis):
    set_shard_count(redis, 3)
    started(redis).schedule(START + HOUR)
    assert [slots(redis, shard) for shard in range(3)] == [[START + HOUR]] * 3

"""What the service says of clocks that are wrong."""

import pytest

from producer.contract.times import SECOND, now
from resonance_worker.jobs.members import Heartbeat, Member, Members, clock_warnings
from resonance_worker.jobs.scheduler import Scheduler
from tests.support.clocks import HOUR


def test_clocks_that_agree_give_no_warning(redis):
    heartbeat = Heartbeat(redis, [Scheduler(redis, interval=60, shards=1)])
    heartbeat.beat()
    heartbeat.beat()
    assert (len(Members(redis).alive()), clock_warnings(redis)) == (1, [])


@pytest.mark.parametrize(("wrong_by", "side"), [(6 * HOUR, "ahead of"), (-6 * HOUR, "behind")])
def test_a_host_whose_clock_differs_from_rediss_is_named_until_it_is_right(clock, redis, wrong_by, side):
    member = Member.here("worker")
    clock.wrong_by = wrong_by
    Members(redis).beat(member)
    (warning,) = clock_warnings(redis)
    assert f"{member.host} is 6 hours {side} Redis's" in warning
    clock.wrong_by = 0
    Members(redis).beat(member)
    assert clock_warnings(redis) == []


@pytest.mark.parametrize("wrong_by", [6 * HOUR, -6 * HOUR])
def test_a_jump_is_still_reported_after_its_correction(clock, redis, wrong_by):
    heartbeat = Heartbeat(redis, [Scheduler(redis, interval=60, shards=1)])
    for error in (0, wrong_by, 0):
        clock.wrong_by = error
        heartbeat.beat()
    (warning,) = clock_warnings(redis)
    assert "jumped by 6 hours" in warning


def test_a_jump_of_rediss_clock_is_reported_by_a_scheduler_that_started_after_it(redis):
    Scheduler(redis, interval=60, shards=1).schedule(now() + 6 * HOUR * SECOND)
    Scheduler(redis, interval=60, shards=1).schedule(now())
    (warning,) = clock_warnings(redis)
    assert "jumped by 6 hours" in warning

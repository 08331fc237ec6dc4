"""The service under a clock that jumps."""

import pytest

from producer.calls import forget_arguments
from producer.contract.times import parse_time
from tests.support.clocks import DAY, HOUR
from tests.support.queues import said


def test_an_event_stamped_two_days_ahead_lands_and_is_dated_today(clock, rig):
    clock.wrong_by = 2 * DAY
    during = said("I live in Oslo", id="during")
    clock.wrong_by = 0
    rig.land(during, said("I like tea", id="after"))
    assert (rig.events(), rig.status["dead_letters"]) == (2, 0)
    assert [clock.error_of(parse_time(event["at"])) for event in rig.call("export")["events"]] == [0, 0]
    assert "stamped 2 days ahead" in " ".join(rig.status["problems"])


def test_a_worker_whose_own_clock_is_behind_leaves_dates_alone(clock, rig):
    event = said("I live in Oslo")
    clock.restart(wrong_by=-2 * DAY)
    rig.land(event)
    assert rig.call("export")["events"][0]["at"] == event["at"]


@pytest.mark.parametrize("wrong_by", [6 * HOUR, -6 * HOUR])
def test_a_forget_after_a_jump_takes_all_before_it_and_lets_new_events_land(clock, rig, wrong_by):
    rig.send(said("Before"))
    clock.wrong_by = wrong_by
    rig.send(said("During"))
    clock.wrong_by = 0
    rig.call("forget", **forget_arguments("default", None, False))
    rig.land(said("After", id="after"))
    assert [event["id"] for event in rig.call("export")["events"]] == ["after"]


def test_a_command_that_forgets_while_the_machines_clock_is_behind_takes_what_is_queued(clock, rig):
    rig.send(said("Before"))
    clock.wrong_by = -6 * HOUR
    rig.call("forget", user="default", submitted=clock.in_hours(0))
    clock.wrong_by = 0
    rig.land(said("After", id="after"))
    assert [event["id"] for event in rig.call("export")["events"]] == ["after"]


def test_a_tick_during_a_jump_forward_expires_nothing(clock, make_rig):
    rig = make_rig(retention_days=30)
    rig.land(said("I live in Oslo"))
    clock.wrong_by = 365 * DAY
    rig.tick()
    assert (rig.status["counters"]["ticks"], rig.call("stats")["messages"]) == (1, 1)

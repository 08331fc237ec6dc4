import pytest

from producer.calls import forget_arguments
from producer.contract.events import accept, interaction
from producer.contract.times import parse_time, stamp, surely_past
from tests.support.clocks import DAY, HOUR


@pytest.mark.parametrize("lasts", [5, HOUR])
def test_one_call_at_two_days_ahead_does_not_spoil_later_events(clock, lasts):
    clock.wrong_by = 2 * DAY
    stamp()
    clock.wait(lasts)
    stamp()
    clock.wrong_by = 0
    event = accept(interaction("Hi", "Hello"))
    assert clock.error_of(parse_time(event["submitted"])) == 0
    assert accept(event) == event


def test_stamps_keep_rising_while_the_clock_is_briefly_behind(clock):
    before = stamp()
    clock.wrong_by = -2 * DAY
    event = accept(interaction("Hi", "Hello"))
    assert accept(event) == event
    clock.wrong_by = 0
    assert before < parse_time(event["submitted"]) < stamp()


def test_a_process_that_started_under_a_fast_clock_follows_its_correction_after_a_minute(clock):
    clock.restart(wrong_by=2 * DAY)
    clock.wrong_by = 0
    assert clock.error_of(stamp()) == 2 * DAY
    clock.wait(60)
    assert clock.error_of(stamp()) == 0


def test_a_jump_forward_ages_nothing_until_it_has_lasted(clock):
    errors = []
    for wrong_by in (DAY, 0, DAY, DAY):
        clock.wrong_by = wrong_by
        errors.append(clock.error_of(surely_past()))
        clock.wait(60)
    assert errors == [0, 0, 0, DAY]


def test_forget_covers_what_its_process_stamped_during_a_jump(clock):
    clock.wrong_by = 6 * HOUR
    during = stamp()
    clock.wrong_by = 0
    assert parse_time(forget_arguments("ana", None, False)["submitted"]) >= during

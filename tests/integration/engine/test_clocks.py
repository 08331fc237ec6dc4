"""Erasure and ticks under a clock that jumps."""

import pytest

from producer.contract import times
from producer.contract.times import SECOND, stamp
from resonance_worker.engine.apply import apply
from resonance_worker.engine.forget import Selection, forget
from resonance_worker.engine.tick import tick
from resonance_worker.journal import clock_settings
from tests.support.clocks import DAY, HOUR
from tests.support.extractions import extracted

SELECTIONS = [
    Selection(),
    Selection(session="s"),
    Selection(event_id="e"),
    Selection(phrases=frozenset({"tea"})),
]
each_selection = pytest.mark.parametrize("selection", SELECTIONS, ids=lambda one: one.selector)


def said(**fields):
    return extracted("tea milk", **{"id": "e", "session": "s", **fields})


def fates(stores, *extractions):
    return [outcome.status for outcome in apply(stores, extractions)]


@each_selection
@pytest.mark.parametrize("restarted", [False, True])
def test_a_forget_during_a_jump_drops_what_came_before_it_and_nothing_after(
    clock, stores, selection, restarted
):
    before = said()
    clock.restart(6 * HOUR) if restarted else setattr(clock, "wrong_by", 6 * HOUR)
    during = said()
    forget(stores, "default", selection, submitted=stamp())
    clock.restart(0) if restarted else setattr(clock, "wrong_by", 0)
    clock.wait(1)
    after = said()
    assert fates(stores, before, during, after) == ["erased", "erased", "stored"]


@each_selection
@pytest.mark.parametrize("ahead", [60, 6 * HOUR])
def test_a_forget_from_a_fast_clock_drops_its_own_earlier_events_and_nobodys_later_ones(
    clock, stores, selection, ahead
):
    theirs = said(submitted=times.format_time(stamp() + ahead * SECOND))
    forget(stores, "default", selection, submitted=stamp() + ahead * SECOND)
    assert fates(stores, theirs) == ["erased"]
    clock.wait(1)
    late = said()
    clock.wait(DAY)
    assert fates(stores, late) == ["stored"]


@each_selection
def test_events_land_while_the_clock_is_behind_an_earlier_forget(clock, stores, selection):
    before = said()
    forget(stores, "default", selection, submitted=stamp())
    clock.restart(wrong_by=-6 * HOUR)
    clock.wait(1)
    after = said()
    assert fates(stores, before, after) == ["erased", "stored"]


@each_selection
@pytest.mark.parametrize("second_jump", [5 * HOUR, 7 * HOUR])
def test_a_store_that_started_under_a_wrong_clock_tells_before_from_after_in_the_next_jump(
    clock, stores, selection, second_jump
):
    clock.restart(wrong_by=-6 * HOUR)
    clock.wrong_by = 0
    before = said()
    clock.wrong_by = second_jump
    forget(stores, "default", selection, submitted=stamp())
    clock.wait(1)
    assert fates(stores, before, said()) == ["erased", "stored"]


@pytest.mark.parametrize("started", [-6, 6])
@pytest.mark.parametrize("jumps", [(-6,), (6,), (6, 0, -6), (-6, 0, 6), (6, -6), (3, 6, -3, -6)], ids=str)
def test_a_store_that_has_seen_the_right_time_tells_before_from_after_through_any_jumps(
    clock, stores, started, jumps
):
    def by_a_right_clock():
        return said(submitted=clock.in_hours(-clock.wrong_by / HOUR))

    clock.restart(wrong_by=started * HOUR)
    for hours in (0, *jumps):
        clock.wait(2)
        clock.wrong_by = hours * HOUR
        times.steady()
    before = by_a_right_clock()
    clock.wait(1)
    forget(stores, "default", Selection(), submitted=times.now() + (6 * HOUR - clock.wrong_by) * SECOND)
    clock.wait(1)
    assert fates(stores, before, by_a_right_clock()) == ["erased", "stored"]


@each_selection
@pytest.mark.parametrize("idle", [1, DAY])
def test_a_store_that_starts_in_a_jump_does_not_widen_an_earlier_forget(clock, stores, selection, idle):
    forget(stores, "default", selection, submitted=stamp() + 2 * DAY * SECOND)
    clock.wait(idle)
    after = said()
    clock.restart(wrong_by=6 * HOUR)
    assert fates(stores, after) == ["stored"]


@each_selection
@pytest.mark.parametrize("jumps", [(6, 6), (6, -6), (-6, -6), (-6, 6)], ids=str)
def test_a_store_that_never_saw_the_right_time_has_it_from_the_last_one(clock, stores, selection, jumps):
    apply(stores, [extracted("bread jam", id="earlier")])
    before, until = said(), stamp() + 6 * HOUR * SECOND
    after = said(submitted=times.format_time(stamp() + 5 * SECOND))
    clock.wait(1)
    clock.restart(wrong_by=jumps[0] * HOUR)
    clock.wrong_by = jumps[1] * HOUR
    forget(stores, "default", selection, submitted=until)
    clock.wait(5)
    assert fates(stores, before, after) == ["erased", "stored"]


def test_a_wrong_setting_of_long_ago_does_not_let_a_late_event_return(clock, stores):
    clock.restart(wrong_by=-6 * HOUR)
    apply(stores, [extracted("bread jam", id="earlier")])
    clock.restart(wrong_by=0)
    late = said()
    clock.wait(3 * HOUR)
    forget(stores, "default", Selection(), submitted=stamp())
    clock.wait(3 * HOUR)
    assert fates(stores, late) == ["erased"]


def test_a_jump_forward_does_not_widen_an_earlier_forget(clock, stores):
    forget(stores, "default", Selection(), submitted=stamp() + DAY * SECOND)
    clock.wait(1)
    after = said()
    clock.wrong_by = 6 * HOUR
    assert fates(stores, after) == ["stored"]


@each_selection
def test_a_jump_back_does_not_narrow_an_earlier_forget_from_a_fast_clock(clock, stores, selection):
    before = said()
    forget(stores, "default", selection, submitted=stamp() + 6 * HOUR * SECOND)
    clock.wait(1)
    clock.wrong_by = -6 * HOUR
    assert fates(stores, before, said()) == ["erased", "stored"]


def test_a_sender_whose_clock_is_fast_learns_that_its_event_was_dropped(clock, stores):
    ahead = stamp() + 30 * SECOND
    forget(stores, "default", Selection(), submitted=ahead + 1)
    assert fates(stores, said(submitted=times.format_time(ahead))) == ["erased"]
    clock.wait(HOUR)
    assert stores.wait_for_events("default", ["e"], 0, erased_since=ahead) == []


def test_an_erased_event_from_the_future_does_not_return_when_that_time_has_come(clock, stores):
    event = said(submitted=clock.in_hours(1))
    apply(stores, [event])
    forget(stores, "default", Selection(), submitted=stamp() + 6 * HOUR * SECOND)
    clock.wait(2 * HOUR)
    assert fates(stores, event) == ["erased"]


def test_tombstones_hold_on_a_machine_that_has_been_up_for_longer(clock, stores, monkeypatch):
    queued = said()
    forget(stores, "default", Selection(), submitted=stamp())
    monkeypatch.setattr(clock_settings, "boot", lambda: 7)
    clock.wait(30 * DAY)
    clock.restart(wrong_by=-30 * DAY)
    assert fates(stores, queued, said()) == ["erased", "stored"]


@pytest.mark.parametrize("written_by", ["another boot", "the first release"])
def test_a_tombstone_in_the_future_of_unknown_age_lets_new_events_land(clock, stores, written_by):
    clock.restart(wrong_by=6 * HOUR)
    forget(stores, "default", Selection(), submitted=stamp())
    clock.restart(wrong_by=0)
    change = "boot = 7" if written_by == "another boot" else "written = NULL, boot = NULL, uptime = NULL"
    with stores.journal.write() as db:
        db.execute(f"UPDATE tombstones SET {change}")
    assert fates(stores, said()) == ["stored"]


def test_generations_advance_after_a_tick_from_the_future(stores):
    advanced = []
    for number, hour in enumerate([10, 16, 11, 11, 12]):
        apply(stores, [said(id=f"e{number}")])
        advanced.append(tick(stores, slot=hour * HOUR * SECOND, now=stamp()).advanced)
    assert advanced == [1, 1, 1, 0, 1]

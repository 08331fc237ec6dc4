"""Days and hours are the user's own."""

import pytest

from resonance import InvalidInputError
from tests.support.sayings import tell, texts


@pytest.mark.parametrize(
    ("default", "fields"),
    [
        (None, {"at": "2026-12-24T17:30-08:00"}),
        (None, {"at": "2026-12-25T01:30Z", "time_zone": "America/Los_Angeles"}),
        (None, {"at": "2026-12-24T17:30", "time_zone": "-08:00"}),
        ("America/Los_Angeles", {"at": "2026-12-25T01:30Z"}),
    ],
    ids=["offset", "name", "local", "default"],
)
def test_a_reminder_is_due_by_the_users_clock(own, default, fields):
    own.default_time_zone(default)
    tell(own, "Remind me tomorrow at 9am to ring the vet", **fields)
    assert [note["details"]["due"] for note in own.search_notes()] == ["2026-12-25T17:00:00Z"]
    assert 'due "2026-12-25T09:00:00-08:00"' in own.context("When do I ring the vet?")


def test_yesterday_and_the_blocks_dates_are_the_users(own):
    tell(own, "When are the tides lowest?", at="2026-06-14T19:00-07:00")
    tell(own, "What should I pack for a picnic?", at="2026-06-15T19:00-07:00")
    block = own.context("What did I ask yesterday?", at="2026-06-16T09:00-07:00")
    assert '[2026-06-15 Mon] user: "What should I pack for a picnic?"' in block
    assert "tides" not in block


@pytest.mark.parametrize("zone", ["Z", "+09:00", "-07:00"])
def test_parts_of_a_day_are_told_apart(own, zone):
    tell(own, "My kettle leaks.", at=f"2026-06-15T07:40{zone}")
    tell(own, "The goat got out.", at=f"2026-06-15T15:00{zone}")
    tell(own, "The owl kept hooting.", at=f"2026-06-14T22:30{zone}")
    for when, first in (("this morning", "kettle"), ("this afternoon", "goat"), ("last night", "owl")):
        assert first in texts(own, f"What did we talk about {when}?", at=f"2026-06-15T19:00{zone}")[0]


def test_an_unknown_zone_is_refused_by_name(own):
    with pytest.raises(InvalidInputError, match="time_zone"):
        own.context("anything", time_zone="Mars/Olympus")

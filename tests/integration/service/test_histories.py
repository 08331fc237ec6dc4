"""Erased histories that come again by the queue, in any order."""

import pytest

from producer.contract.events import accept
from resonance_worker.jobs.purge import drop_erased_letters
from tests.support.clocks import HOUR
from tests.support.histories import ADDRESS, HISTORY, PLEASE, SCOPE, each_selector, sent


def holds_address(rig):
    return "Zorvane" in str(rig.call("export", user="ana")["events"])


@each_selector
def test_a_history_that_is_queued_again_stays_erased_until_it_is_said_anew(rig, selector):
    original = sent(HISTORY)
    rig.land(*original)
    rig.call("forget", user="ana", **selector)
    again = sent(HISTORY + PLEASE)
    rig.land(*again)
    assert not holds_address(rig)
    waited_for = {"ids": [event["id"] for event in again], "since": again[0]["submitted"]}
    assert rig.call("pending", user="ana", **waited_for)["pending"] == []

    anew = sent(HISTORY + PLEASE + ADDRESS)
    rig.land(*sent(HISTORY), *anew, *anew, *original)
    assert holds_address(rig)
    assert rig.call("verify")["problems"] == []


@each_selector
@pytest.mark.parametrize("together", [False, True])
def test_a_copy_that_overtakes_its_erased_original_goes_when_that_arrives(rig, selector, together):
    original = sent(HISTORY)
    rig.call("forget", user="ana", **selector)
    copy = sent(HISTORY + PLEASE)
    for batch in [copy + original] if together else [copy, original]:
        rig.land(*batch)
    rig.land(*sent(HISTORY + PLEASE))
    assert not holds_address(rig)
    assert "forget my address" in str(rig.call("export", user="ana")["events"])
    assert rig.call("verify")["problems"] == []


def test_an_overtaking_copy_goes_even_if_it_was_sent_during_a_jump(clock, rig):
    original = sent(HISTORY)
    rig.call("forget", user="ana")
    clock.wrong_by = 6 * HOUR
    copy = sent(HISTORY)
    clock.wrong_by = 0
    rig.land(*copy)
    assert holds_address(rig)
    rig.land(*original)
    assert not holds_address(rig)


def test_a_history_from_a_clock_that_is_far_behind_takes_nothing_that_is_stored(rig):
    rig.call("forget", user="ana")
    rig.land(*sent(HISTORY))
    rig.land(*(event | {"submitted": "2020-01-01T00:00:00Z"} for event in sent(HISTORY)))
    assert holds_address(rig)


def test_an_exchange_that_was_erased_as_a_dead_letter_stays_erased(rig, language, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(language, "extract", lambda *_, **__: int("no number"))
        rig.land(*sent(ADDRESS))
    rig.call("forget", user="ana")
    assert drop_erased_letters(rig.redis, rig.agents) == 1
    rig.land(*sent(ADDRESS + PLEASE))
    assert (holds_address(rig), rig.call("stats", user="ana")["events"]) == (False, 1)


@pytest.mark.parametrize("is_erased", [False, True])
def test_an_exchange_that_is_known_by_a_former_id_is_not_waited_for(rig, is_erased):
    history = [ADDRESS[0], {"role": "assistant", "content": "<think>Hm</think>Noted."}]
    [event] = sent(history)
    rig.land(accept({"id": list(event["formerly"])[-1], "messages": history, **SCOPE}))
    if is_erased:
        rig.call("forget", user="ana")
    [event] = sent(history)
    rig.land(event)
    assert rig.call("pending", user="ana", ids=[event["id"]], since=event["submitted"])["pending"] == []
    assert rig.call("stats", user="ana")["events"] == (not is_erased)

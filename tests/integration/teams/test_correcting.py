"""Replacing an event, forgetting one message, and asking what an erasure would take."""

import pytest

from producer.contract.times import format_time, stamp
from resonance import InvalidInputError
from tests.support.sayings import say, texts


def homes(memory, user="default"):
    return [note["content"] for note in memory.search_notes(user=user)]


def test_a_replacement_keeps_its_place_and_takes_all_that_came_of_the_original(team):
    about = {"user": "bob", "id": "e1"}
    say(team, "I live in Leeds.", at="2026-01-05", session="s", metadata={"a": 1}, shared=["acme"], **about)
    say(team, "I live in Porto.", at="2026-02-05", user="bob")
    say(team, "I live in Lewes.", replace=True, **about)
    assert homes(team, "bob") == ["Lives in Porto"]
    assert {note["content"] for note in team.search_notes(user="bob", history=True)} == {
        "Lives in Porto",
        "Lives in Lewes",
    }
    (shared,) = team.recall("live", user="acme")["episodes"]
    kept = {"text": "I live in Lewes.", "session": "s", "metadata": {"a": 1}}
    assert kept.items() <= shared.items() and shared["at"].startswith("2026-01-05")


def test_a_corrected_reminder_is_due_from_when_it_was_asked_for(team):
    say(team, "Remind me tomorrow at 9am to call Ann.", id="e1", at="2026-01-05T12:00Z")
    say(team, "Remind me tomorrow at 9am to call Anna.", id="e1", replace=True)
    assert [note["details"]["due"] for note in team.search_notes()] == ["2026-01-06T09:00:00Z"]


@pytest.mark.parametrize("order", ["012", "210", "120", "02120"])
def test_the_latest_version_stands_in_any_order_of_arrival(team, order):
    stamps = [format_time(stamp()) for _ in range(3)]
    for version in map(int, order):
        say(team, f"The budget is {version}00.", id="e1", submitted=stamps[version], replace=version > 0)
    assert texts(team, "budget") == ["The budget is 200."]


def test_replacing_needs_an_id(team):
    with pytest.raises(InvalidInputError, match="needs the id"):
        team.remember_interaction("Hello", "Hi", replace=True)


def test_a_message_goes_without_its_reply_and_does_not_come_back(team):
    early = format_time(stamp())
    exchange = {
        "user_input": "I live in Leeds.",
        "agent_response": "Leeds has a fine market.",
        "submitted": early,
    }
    team.remember(exchange, id="e1")
    for id in ("e1", "late"):
        team.forget("default", message_id=f"{id}:0", purge=False)
        team.remember(exchange, id=id)
    assert set(texts(team, "Leeds")) == {"Leeds has a fine market."}
    assert (homes(team), team.stats()["messages"]) == ([], 2)


def test_forgetting_a_reply_leaves_the_notes_of_its_question(team):
    team.remember_interaction("I live in Leeds.", "Noted.", id="e1")
    team.forget("default", event_id="e1", message_id="e1:1", purge=False)
    assert homes(team) == ["Lives in Leeds"]


def test_a_message_id_that_two_events_have_needs_the_event(team):
    for id in ("kettle", "goat"):
        team.remember({"id": id, "messages": [{"id": "1", "role": "user", "content": f"My {id} is old."}]})
    with pytest.raises(InvalidInputError, match="Give event_id too"):
        team.forget("default", message_id="1")
    team.forget("default", message_id="1", event_id="goat", purge=False)
    assert texts(team, "old") == ["My kettle is old."]


@pytest.mark.parametrize(
    "selector", [{"event_id": "e2"}, {"concept": "Porto"}, {"message_id": "e2:0"}, {}], ids=str
)
def test_a_dry_run_tells_what_would_go_and_changes_nothing(team, selector):
    say(team, "I live in Leeds.", at="2026-01-05")
    say(team, "I moved to Porto with my cello.", id="e2", shared=["acme"])
    early, before = format_time(stamp()), (team.stats(), team.stats("acme"), team.erasures())
    told = team.forget("default", dry_run=True, **selector)
    assert (team.stats(), team.stats("acme"), team.erasures()) == before
    assert told.pop("sample")[-1]["text"] == "I moved to Porto with my cello."
    assert [note["content"] for note in told.pop("restored")] == ["Lives in Leeds"] * bool(selector)
    assert team.forget("default", purge=False, **selector) == told
    team.forget("other", dry_run=True)
    say(team, "Sent before the dry run.", user="other", submitted=early)
    assert team.stats("other")["events"] == 1

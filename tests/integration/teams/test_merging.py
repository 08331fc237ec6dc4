import pytest

from producer.contract.times import format_time, stamp
from resonance import InvalidInputError
from tests.support.extractions import files_holding
from tests.support.sayings import say, texts


def users(memory):
    return [row["user"] for row in memory._call("users", {})["users"]]


def test_messages_notes_and_associations_move_with_no_model_run(team, monkeypatch):
    say(team, "I live in Leeds. I love jazz.", user="ana", at="2026-01-05")
    say(team, "I live in Porto. I love jazz.", user="visitor-5150", shared=["acme"])
    for user in ("ana", "visitor-5150"):
        say(team, "The printer needs toner.", user=user, id="same")
        team.add_note(f"Written for {len(user)}", user=user, id="same")
    team.recall("printer", user="ana")
    with monkeypatch.context() as patched:
        for name in ("embed", "extract"):
            patched.setattr(type(team._language), name, None)
        moved = team.merge("visitor-5150", into="ana")
    assert (moved["events"], moved["messages"], moved["notes"]) == (2, 2, 3)
    assert not any(team.merge("visitor-5150", into="ana").values())
    found = team.recall("printer", user="ana")
    assert found["associations"] == {"printer": [("toner", pytest.approx(0.1693, abs=1e-4))]}
    assert {one["id"] for one in found["episodes"][:2]} == {"same:0", "same~2:0"}
    notes = {note["content"]: note["reinforcements"] for note in team.search_notes(user="ana")}
    assert notes == {"Lives in Porto": 0, "Loves jazz": 1, "Written for 3": 0, "Written for 12": 0}
    assert users(team) == ["acme", "ana"] and team._call("verify", {})["ok"]
    team.forget("ana", concept="Porto", purge=True)
    assert team.stats("acme")["events"] == 0
    assert files_holding(team.graph_path, "porto") == files_holding(team.graph_path, "visitor-5150") == []


def test_a_renamed_event_takes_its_notes_along(team):
    say(team, "I love jazz.", user="ana", id="1")
    say(team, "I live in Porto.", user="visitor", id="1")
    team.merge("visitor", into="ana")
    team.forget("ana", event_id="1~2", purge=False)
    assert [note["content"] for note in team.search_notes(user="ana")] == ["Loves jazz"]


def test_events_on_their_way_follow_once_and_later_ones_start_afresh(team):
    early = {"user": "visitor", "submitted": format_time(stamp())}
    say(team, "The kettle is red.", id="1", **early)
    say(team, "The kettle is old.", user="ana", id="2")
    correction = {"user": "visitor", "submitted": format_time(stamp()), "replace": True}
    team.merge("visitor", into="ana")
    for _ in range(2):
        say(team, "The kettle is blue.", id="1", **correction)
        say(team, "The kettle is red.", id="1", **early)
        say(team, "The kettle leaks.", id="2", **early)
    say(team, "The kettle is another's.", user="visitor", id="1")
    assert sorted(texts(team, "kettle", user="ana")) == [
        f"The kettle {so}." for so in ("is blue", "is old", "leaks")
    ]
    assert texts(team, "kettle", user="visitor") == ["The kettle is another's."]


@pytest.mark.parametrize(("before", "after", "left"), [("visitor", "", 0), ("", "ana", 0), ("ana", "", 1)])
def test_an_event_on_its_way_yields_to_the_erasure_of_its_owner_at_the_time(team, before, after, left):
    early = format_time(stamp())
    team.forget(before or "nobody", purge=False)
    team.merge("visitor", into="ana")
    team.forget(after or "nobody", purge=False)
    say(team, "The kettle leaks.", user="visitor", submitted=early)
    assert (team.stats("ana")["events"], team.stats("visitor")["events"]) == (left, 0)


def test_the_accounts_own_event_is_not_mistaken_for_a_merged_one(team):
    say(team, "The kettle leaks.", user="visitor", id="1")
    team.merge("visitor", into="ana")
    for text in ("The kettle leaks.", "The kettle is old."):
        say(team, text, user="ana", id="1")
    assert sorted(texts(team, "kettle", user="ana")) == ["The kettle is old.", "The kettle leaks."]


def test_a_history_that_was_sent_for_both_is_kept_once(team):
    history = [{"role": "user", "content": "I love jazz."}, {"role": "assistant", "content": "Noted."}]
    for user in ("visitor", "ana"):
        team.remember(history, user=user, session="s")
    team.merge("visitor", into="ana")
    team.remember(history, user="ana", session="s")
    assert team.stats("ana")["events"] == 1


def test_a_merge_that_fails_changes_nothing(team, monkeypatch):
    say(team, "I love jazz.", user="visitor")
    with monkeypatch.context() as patched, pytest.raises(TypeError):
        patched.setattr("resonance_worker.journal.contributions.change_author", None)
        team.merge("visitor", into="ana")
    assert (users(team), texts(team, "jazz", user="visitor")) == (["visitor"], ["I love jazz."])


def test_a_user_is_not_merged_into_themself(team):
    with pytest.raises(InvalidInputError, match="must differ"):
        team.merge("ana", into="ana")

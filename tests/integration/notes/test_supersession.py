import itertools

import pytest

from tests.support.extractions import files_holding


def history(manager, user):
    return [note["content"] for note in manager.get_history(user)]


def test_one_move_outweighs_five_mentions_of_the_old_home(manager, user, say):
    for _ in range(5):
        say("I live in Oslo")
    say("I moved to Porto")
    assert manager.get_profile(user) == {"home": "Porto"}
    assert history(manager, user) == ["Lives in Oslo"]


def test_a_change_of_mind_keeps_the_old_taste_as_history(manager, user, say):
    say("I love jazz")
    say("I can't stand jazz now")
    assert manager.get_preferences(user, "music") == {
        "likes": [],
        "dislikes": [],
        "loves": [],
        "hates": ["jazz"],
    }
    assert history(manager, user) == ["Loves jazz"]


@pytest.mark.parametrize("order", list(itertools.permutations(range(3))))
def test_event_time_decides_whatever_the_order_of_arrival(manager, user, say, order):
    said = ["I live in Oslo", "I moved to Porto", "I moved back to Oslo"]
    for index in order:
        say(said[index], at=f"202{index}-01-01")
    assert (manager.get_profile(user), history(manager, user)) == ({"home": "Oslo"}, ["Lives in Porto"])


def test_within_one_message_the_last_word_stands(manager, user, say):
    say("I love olives. No, I hate olives.")
    assert history(manager, user) == ["Loves olives"]


def test_leaving_an_old_home_does_not_undo_the_new_one(manager, user, say):
    say("I moved to Porto. I don't live in Oslo anymore.")
    assert manager.get_profile(user) == {"home": "Porto"}
    say("I no longer live in Porto.")
    assert manager.get_profile(user) == {}


def test_allergies_add_up_and_end_one_at_a_time(manager, user, say):
    say("I'm allergic to peanuts and cats.")
    say("I'm allergic to latex. I'm not allergic to cats anymore.")
    assert manager.get_profile(user) == {"allergies": ["peanuts", "latex"]}


def test_only_the_users_own_words_count(shared, user):
    shared.remember_interaction("Any hobbies?", "I love puzzles", user=user)
    group = [{"role": "user", "name": name, "content": "I love sushi"} for name in ("Ana", "Bo")]
    shared.remember({"user": user, "messages": group})
    assert shared.search_notes(user=user) == []


@pytest.mark.parametrize("selector", [{"event_id": "move"}, {"session": "spring"}, {"concept": "Porto"}])
def test_forgetting_restores_what_was_superseded(shared, manager, user, say, selector):
    say("I live in Oslo")
    say("I moved to Porto", id="move", session="spring")
    assert shared.forget(user, **selector, purge=False)["notes"] == 1
    assert (manager.get_profile(user), history(manager, user)) == ({"home": "Oslo"}, [])


def test_a_note_lasts_as_long_as_any_message_that_says_it(shared, user, say):
    say("I love jazz", id="first")
    say("I really love Jazz", id="second")
    (twice,) = shared.search_notes(user=user)
    shared.forget(user, event_id="second", purge=False)
    (once,) = shared.search_notes(user=user)
    assert (twice["reinforcements"], twice["event_id"]) == (1, "second")
    assert (once["id"], once["confidence"], once["event_id"]) == (twice["id"], 0.5, "first")


def test_corrections_and_deletions_survive_extracting_again(memory):
    memory.remember_interaction("I live in Olso. I love pizza. I hate rain.", "Noted.")
    memory.remember_interaction("I love chess.", "Noted.")
    ids = {note["content"]: note["id"] for note in memory.search_notes()}
    memory.update_note(ids["Lives in Olso"], details={"value": "Oslo"})
    memory.delete_note(ids["Hates rain"])
    before = memory.search_notes(history=True)

    memory._call("rebuild", {"extract": True})

    assert memory.search_notes(history=True) == before
    assert {note["content"]: note["current"] for note in before} == {
        "Lives in Oslo": True,
        "Lives in Olso": False,
        "Loves pizza": True,
        "Loves chess": True,
    }


def test_a_correction_beats_an_older_message_that_lands_later(shared, manager, user, say):
    say("I live in Oslo", at="2020-01-01")
    shared.update_note(shared.search_notes(user=user)[0]["id"], user=user, content="Lives in Bergen")
    say("I moved to Porto", at="2021-01-01")
    assert manager.get_profile(user) == {"home": "Bergen"}
    say("I moved to Leeds")
    assert manager.get_profile(user) == {"home": "Leeds"}


def test_rewording_a_preference_changes_all_that_followed_from_it(shared, manager, user, say):
    say("I love pizza")
    note = shared.update_note(shared.search_notes(user=user)[0]["id"], user=user, content="Dislikes chess")
    assert (note["category"], note["tags"], note["importance"]) == ("games", ["chess", "games"], 0.6)
    assert manager.get_preferences(user, "games")["dislikes"] == ["chess"]


@pytest.mark.parametrize("selector", [{}, {"concept": "Zorvane"}, {"session": "s"}])
def test_forgetting_leaves_no_trace_of_a_note(memory, selector):
    memory.remember_interaction("I love Zorvane", "Noted.", session="s")
    for fields in ({"tags": ["Zorvane"]}, {"context": "Zorvane"}, {"details": {"who": "Zorvane"}}):
        memory.add_note("Has asthma", session="s", **fields)
    assert memory.forget("default", **selector, purge=True)["notes"] == 4
    assert files_holding(memory.graph_path, "zorvan") == []

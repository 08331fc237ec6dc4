"""Shared memories: who sees what, whose words they are, and erasing them."""

import pytest

from resonance import InvalidInputError, LimitError
from tests.support.extractions import files_holding
from tests.support.sayings import say, texts

OLD, NEW = "Our ERP is NetSuite.", "We moved our ERP to SAP."
ASKED = "Which ERP do we use?"


def test_only_a_call_that_names_the_shared_memory_sees_it(team):
    say(team, NEW, user="bob", shared=["acme"], id="e1", metadata={"ticket": 7})
    say(team, "My ERP password is on a sticky note.", user="bob")
    assert texts(team, ASKED, user="dana") == texts(team, ASKED, user="dana", shared=["globex"]) == []
    (episode,) = team.recall(ASKED, user="dana", shared=["acme"])["episodes"]
    told = {"text": NEW, "memory": "acme", "author": "bob", "event_id": "e1", "metadata": {"ticket": 7}}
    assert told.items() <= episode.items()
    assert f'other user "bob" in "acme": "{NEW}"' in team.context(ASKED, user="dana", shared=["acme"])


@pytest.mark.parametrize(("user", "memory"), [("bob", "bob"), ("dana", "acme")])
def test_nothing_comes_twice(team, user, memory):
    say(team, NEW, user="bob", shared=["acme", "finance"])
    found = team.recall(ASKED, user=user, shared=["finance", "acme"])["episodes"]
    assert [(one["text"], one["memory"]) for one in found] == [(NEW, memory)]
    assert team.context(ASKED, user=user, shared=["finance", "acme"]).count("SAP.") == 1


@pytest.mark.parametrize("where", [{"user": "dana"}, {"user": "carol", "name": "Carol", "shared": ["acme"]}])
def test_a_colleague_revises_what_another_said(team, where):
    say(team, OLD, at="2026-01-05", **where)
    say(team, NEW, at="2026-03-02", user="bob", name="Bob", shared=["acme"])
    lines = team.context(ASKED, user="dana", shared=["acme"]).splitlines()
    assert lines[-3].endswith(f'(earlier, since revised): "{OLD}"')
    assert lines[-2].endswith(f'other user "bob" "Bob" in "acme" (later update): "{NEW}"')


def test_what_is_personal_stays_its_speakers(team):
    say(team, "I live in Porto.", user="dana", at="2026-01-05")
    for text in ("I moved to Leeds. I live in Leeds now.", "From now on, always answer me in French."):
        say(team, text, user="bob", shared=["acme"], at="2026-03-02")
    for shared in ("acme", "bob"):
        block = team.context("Where do I live?", user="dana", shared=[shared])
        assert 'profile: "Lives in Porto"' in block and 'profile: "Lives in Leeds"' not in block
        assert "revised" not in block and "asked for from now on" not in block
    assert team.search_notes(user="acme") == []
    team._call("rebuild", {"extract": True})
    assert team.search_notes(user="acme") == []


def test_a_shared_memorys_own_notes_are_named_as_its(team):
    team.add_note("The office closes at noon on Fridays", user="acme", id="n")
    team.add_note("Leaves the office early on Fridays", user="dana", id="n")
    asked = "When does the office close on Fridays?"
    notes = team.recall(asked, user="dana", shared=["acme"])["notes"]
    assert {(note["memory"], note["id"]) for note in notes} == {("acme", "n"), ("dana", "n")}
    assert 'fact in "acme": "The office closes' in team.context(asked, user="dana", shared=["acme"])


def test_associations_grow_from_everyones_events_and_each_counts_once(team):
    for user in ("bob", "carol"):
        say(team, "The printer needs toner.", user=user, shared=["acme"], id="1")
    for user in ("bob", "dana"):
        found = team.recall("printer", user=user, shared=["acme"], explain=True)
        assert found["associations"] == {"printer": [("toner", pytest.approx(0.1693, abs=1e-4))]}
        assert found["explanation"]["associations"]["printer"][0]["events"] == ["1~2", "1"]


@pytest.mark.parametrize(
    "selector",
    [{}, {"event_id": "e1"}, {"message_id": "e1:0"}, {"session": "s"}, {"concept": "zeppelin"}],
    ids=str,
)
def test_forgetting_takes_what_was_given_and_nothing_of_anothers(team, selector):
    say(team, "The zeppelin needs a hangar.", user="carol", shared=["acme"], id="e1", session="s")
    say(team, "My zeppelin carries quinces.", user="bob", shared=["acme", "club"], id="e1", session="s")
    say(team, "Our zeppelin is blue.", user="acme", id="e1", session="s")
    team.add_note("The zeppelin is insured", user="acme", session="s")
    assert team.forget("bob", purge=False, **selector)["messages"] == 3
    found = team.recall("zeppelin", user="dana", shared=["acme", "club"])
    assert {one["text"] for one in found["episodes"]} == {
        "The zeppelin needs a hangar.",
        "Our zeppelin is blue.",
    }
    assert "quince" not in dict(found["associations"]["zeppelin"])
    assert len(found["notes"]) == 1


def test_a_purge_leaves_no_byte_of_a_contribution(team):
    say(team, "My xylophone is out of tune.", user="bartholomew", shared=["acme"])
    team.forget("bartholomew", purge=True)
    assert files_holding(team.graph_path, "xylophon") == files_holding(team.graph_path, "bartholomew") == []


def test_erasing_a_shared_memory_spares_its_authors_own(team):
    say(team, NEW, user="bob", shared=["acme"], id="e1")
    team.forget("acme", purge=False)
    say(team, NEW, user="bob", shared=["acme"], id="e1")
    assert (texts(team, ASKED, user="bob"), texts(team, ASKED, user="acme")) == ([NEW], [])


@pytest.mark.parametrize(
    ("shared", "error"),
    [
        (7, InvalidInputError),
        ([""], InvalidInputError),
        ([None], InvalidInputError),
        (list("abcdefghijklmnopq"), LimitError),
    ],
)
def test_bad_names_are_refused(team, shared, error):
    with pytest.raises(error, match="shared"):
        say(team, NEW, shared=shared)
    with pytest.raises(error, match="shared"):
        team.recall(ASKED, shared=shared)

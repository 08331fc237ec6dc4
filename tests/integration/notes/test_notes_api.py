import pytest

from producer.contract.times import format_time, stamp
from resonance import InvalidInputError, LimitError, NotFoundError


def contents(notes):
    return [note["content"] for note in notes]


def test_a_note_is_added_found_changed_and_deleted(shared, user):
    note = shared.add_note("The boiler was serviced in March", user=user, details={"cost": 90, "by": "Kim"})
    shared.add_note("Takes the train to work", user=user)
    assert note["tags"][0] == "boiler"
    assert contents(shared.search_notes("heating maintenance", user=user)) == [note["content"]]

    changed = shared.update_note(note["id"], user=user, content="The roof was mended", details={"by": None})
    assert (changed["tags"], changed["details"]) == (["roof"], {"cost": 90})
    assert contents(shared.search_notes("roofs", user=user)) == ["The roof was mended"]

    assert [shared.delete_note(note["id"], user=user) for _ in range(2)] == [True, False]
    assert shared.stats(user)["notes"] == 1


def test_a_reminder_from_a_message_is_tagged_with_its_own_concepts(shared, user, say):
    say("The garden is lovely. Remind me to renew the passports")
    assert shared.search_notes(user=user, kinds="reminder")[0]["tags"] == ["passport"]


def test_users_cannot_reach_each_others_notes(shared, user):
    note = shared.add_note("Private", user=user)
    shared.add_note("Other", user=f"{user}-other")
    with pytest.raises(NotFoundError):
        shared.update_note(note["id"], user=f"{user}-other", content="Mine")
    assert not shared.delete_note(note["id"], user=f"{user}-other")
    assert contents(shared.search_notes(user=user)) == ["Private"]


def test_a_retried_write_counts_once(shared, user):
    for id in ("a", "a", "b", "b"):
        note = shared.add_note("Asks about pricing", user=user, id=id, merge="substring")
    assert (note["id"], note["reinforcements"], note["created"]) == ("a", 1, False)


@pytest.mark.parametrize("selector", [{}, {"concept": "Zorvane"}, {"session": "s"}, {"note_id": "n"}])
def test_a_write_still_on_its_way_yields_to_forget_and_a_later_one_lands(shared, user, selector):
    write = {"user": user, "id": "n", "content": "Zorvane has asthma", "session": "s"}
    submitted = format_time(stamp())
    shared.forget(user, **selector, purge=False)
    with pytest.raises(NotFoundError, match="forgotten"):
        shared._call("notes/add", {**write, "submitted": submitted})
    assert shared._call("notes/add", write)["created"]


def test_credentials_are_masked_in_every_field(shared, user):
    key = "ghp_" + "a1B2" * 6
    added = shared.add_note(
        f"Key {key}", user=user, context=key, category=key, details={"password": "hunter2hunter2"}
    )
    changed = shared.update_note(added["id"], user=user, content=f"New {key}", tags=[key])
    assert not any(secret in str([added, changed]).lower() for secret in ("a1b2", "hunter2"))


def test_unstorable_characters_are_replaced(shared, user):
    note = shared.add_note("a\0b\ud800", user=user, tags=["\0"], details={"\0": "\udc00"})
    assert (note["content"], note["details"]) == ("a\ufffdb\ufffd", {"\ufffd": "\ufffd"})


@pytest.mark.parametrize(
    ("fields", "error"),
    [
        ({"content": None}, InvalidInputError),
        ({"content": " "}, InvalidInputError),
        ({"content": "x" * 100_001}, LimitError),
        ({"tags": ["x"] * 101}, LimitError),
        ({"importance": float("nan")}, InvalidInputError),
        ({"importance": 2}, InvalidInputError),
        ({"kind": "a] b"}, InvalidInputError),
        ({"details": {"nested": {}}}, InvalidInputError),
        ({"at": "9999-01-01"}, InvalidInputError),
        ({"kind": "reminder", "details": {"due": "soon"}}, InvalidInputError),
        ({"kind": "reminder", "details": {"priority": "whenever"}}, InvalidInputError),
        ({"kind": "preference", "details": {"item": "tea", "stance": "meh"}}, InvalidInputError),
        ({"user": None}, InvalidInputError),
    ],
)
def test_a_bad_note_is_refused(shared, user, fields, error):
    with pytest.raises(error):
        shared.add_note(**{"content": "Fine", "user": user, **fields})


@pytest.mark.parametrize("query", ['"', "a AND", "%", "'); DROP TABLE notes; --"])
def test_a_query_is_only_text(shared, user, query):
    shared.add_note("Tulips bloom in spring", user=user)
    assert shared.search_notes(query, user=user, order="words") == []


def test_search_pages_through_all_notes(shared, user, monkeypatch):
    monkeypatch.setattr("producer.methods.notes.MAX_NOTES_PAGE", 2)
    for number in range(5):
        shared.add_note(f"Note {number}", user=user, tags=[], importance=number / 10)
    assert contents(shared.search_notes(user=user, limit=None)) == [f"Note {n}" for n in (4, 3, 2, 1, 0)]
    assert len(shared.search_notes("note", user=user, limit=3)) == 3


def test_recall_and_context_hold_only_current_notes_that_bear_on_the_query(shared, manager, user, say):
    for text in ("I live in Oslo", "I moved to Porto", "I love jazz", "I'm allergic to peanuts"):
        say(text)
    manager.complete_reminder(user, manager.add_reminder(user, "Find a flat to live in")["id"])
    assert contents(shared.recall("Where do I live?", user=user)["notes"]) == ["Lives in Porto"]
    assert "Is allergic to peanuts" in shared.context("What should I cook tonight?", user=user)
    assert shared.recall("What is my passport number?", user=user)["notes"] == []


def test_a_note_beyond_the_scanned_ones_is_recalled_by_its_words(shared, user, monkeypatch):
    monkeypatch.setattr("resonance_worker.recall.notes.SCANNED", 1)
    shared.add_note("Ticket ZX-4471 is about the printer", user=user, importance=0.3)
    shared.add_note("Has two children", user=user, importance=0.9)
    assert contents(shared.recall("ZX-4471", user=user)["notes"]) == ["Ticket ZX-4471 is about the printer"]


def test_being_recalled_earns_a_point_that_is_written_later(shared, user):
    shared.add_note("The boiler was serviced in March", user=user)
    shared.recall("boiler", user=user)
    assert shared.search_notes(user=user)[0]["points"] == 1
    shared.flush()
    assert shared.search_notes(user=user)[0]["points"] == 1

"""What a person may overrule: a note that no longer holds, and a revision that is none."""

import pytest

from producer.contract.errors import NotFoundError
from producer.contract.times import now
from resonance_worker.engine.tick import tidy
from tests.support.sayings import SMALL_TALK

LEASE = ("The lease ends on 30 June.", "Landlady agreed to push it to September.")
QUERY = "When does my lease end?"


@pytest.fixture
def call(shared, user):
    return lambda operation, **arguments: shared._call(operation, {"user": user} | arguments)


def exported(call):
    pages = [call("notes/export")]
    while pages[-1]["next"]:
        pages.append(call("notes/export", after=pages[-1]["next"]))
    return [record for page in pages for record in page["records"]]


def copy_to(other, shared, call):
    """As an export and an import do."""
    call("notes/restore", user=other, records=exported(call))
    for event in call("export")["events"]:
        shared.remember(event | {"user": other})


def timeline(call, note):
    steps = call("browse/timeline", id=note["id"])["steps"]
    return [(step["what"], step["content"], step["current"]) for step in steps]


@pytest.fixture
def unlinked(shared, user, say, call):
    for text in SMALL_TALK:
        say(text, at="2025-02-01")
    say(LEASE[0], at="2025-01-06", id="old")
    say(LEASE[1], at="2025-03-03", id="new")
    assert "since revised" in shared.context(QUERY, user=user)
    _, later = shared.recall(QUERY, user=user, explain=True)["episodes"][0]["explanation"]["revisions"]
    call("revisions/unlink", event_id=later["event_id"], message_id=later["id"], earlier=later["revises"])


def test_unlinked_message_stays_unmarked_after_a_rebuild_an_export_and_a_merge(shared, user, call, unlinked):
    def is_unmarked(user):
        return f'user: "{LEASE[0]}"' in shared.context(QUERY, user=user)

    shared._call("rebuild", {"extract": True})
    assert is_unmarked(user)
    copy_to(f"{user}-copy", shared, call)
    assert is_unmarked(f"{user}-copy")
    for id in ("old", "new"):
        shared.remember_interaction("Hello", "Hi", user=f"{user}-account", id=id)
    shared.merge(user, into=f"{user}-account")
    assert is_unmarked(f"{user}-account")


@pytest.mark.parametrize("event", ["old", "new"])
def test_unlinking_goes_with_either_message(shared, user, call, unlinked, event):
    assert any("unlinked" in record for record in exported(call))
    shared.forget(user, event_id=event)
    assert not any("unlinked" in record for record in exported(call))


def test_only_a_stored_message_can_be_unlinked(call, say):
    say("Hello", id="hello")
    with pytest.raises(NotFoundError, match="no such message"):
        call("revisions/unlink", event_id="hello", message_id="other", earlier=[])


def test_retired_note_leaves_recall_and_does_not_bring_back_the_one_before(shared, user, say, call):
    say("I live in Leeds.", at="2025-01-06")
    say("I live in York.", at="2025-03-03")
    (york,) = shared.search_notes(kinds="profile", user=user)
    assert call("notes/update", id=york["id"], retired=True)["retired_at"]
    shared._call("rebuild", {"extract": True})
    copy_to(f"{user}-copy", shared, call)
    for name in (user, f"{user}-copy"):
        assert shared.search_notes(kinds="profile", user=name) == []
        block = shared.context("Where do I live?", user=name)
        assert 'user (no longer current): "I live in York."' in block and "Lives in" not in block
    assert "Lives in York" in shared.context("Where do I live?", user=user, as_of="2025-04-01")
    assert "Lives in" not in shared.context("Where do I live?", user=user, as_of="2999-01-01")

    say("I live in York.")
    assert [note["content"] for note in shared.search_notes(kinds="profile", user=user)] == ["Lives in York"]


@pytest.mark.parametrize("kind", ["fact", "instruction", "reminder"])
def test_any_kind_of_note_is_retired_and_reinstated(shared, user, call, kind):
    note = shared.add_note("Always answer in metric units", kind=kind, user=user)
    for retired in (True, False):
        assert call("notes/update", id=note["id"], retired=retired)["current"] is not retired
        assert ("metric" in shared.context("metric units", user=user)) is not retired


def test_timeline_tells_what_was_said_edited_and_retired(shared, user, say, call):
    say("I live in Leeds.", at="2025-01-06")
    say("I live in York.", at="2025-03-03")
    (note,) = call("browse/notes")["notes"]
    assert (note["source"]["text"], note["edited_at"]) == ("I live in York.", None)
    shared.update_note(note["id"], content="Lives in Hull", user=user)
    said = [("said", "Lives in York", False), ("said", "Lives in Leeds", False)]
    assert timeline(call, note) == [("edited", "Lives in Hull", True), *said]
    assert call("browse/notes")["notes"][0]["edited_at"]
    call("notes/update", id=note["id"], retired=True)
    assert timeline(call, note) == [
        ("retired", "Lives in Hull", False),
        ("edited", "Lives in Hull", False),
        *said,
    ]


def test_timeline_of_an_instruction_holds_those_that_it_replaced_and_no_other(say, call):
    requests = ["From now on, answer in metric units.", "From now on, use imperial units instead."]
    for day, text in enumerate([*requests, "From now on, always sign off as Pip."], 1):
        say(text, at=f"2025-01-0{day}")
    (note,) = [one for one in call("browse/notes")["notes"] if "imperial" in one["content"]]
    assert [(content, current) for _, content, current in timeline(call, note)] == [
        (requests[1], True),
        (requests[0], False),
    ]


def test_forgotten_note_is_in_no_summary_then_or_later(memory):
    def summaries(user="default"):
        tidy(memory._folder.stores, now=now())
        return [(one["content"], one["tags"]) for one in memory.search_notes(kinds="summary", user=user)]

    def call(operation, **arguments):
        return memory._call(operation, {"user": "default"} | arguments)

    memory.remember_interaction("I love jazz.", "Try Coltrane's jazz.", at="2023-05-08T23:30-07:00")
    memory.remember_interaction("The shed has a leak.", "Oh.", at="2023-05-08T10:00-07:00")
    assert "I love jazz." in summaries()[0][0]
    memory.delete_note(memory.search_notes(kinds="preference")[0]["id"])
    assert memory.search_notes(history=True) == []
    copy_to("copy", memory, call)
    assert summaries() == summaries("copy") == [("The shed has a leak.", ["shed", "leak"])]

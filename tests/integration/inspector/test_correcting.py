"""Mending a memory, and erasing from it. Each control is reached by keyboard."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.browser import button, confirm, press, settle, visit
from tests.support.sayings import SMALL_TALK

LEASE = ("The lease ends on 30 June.", "Landlady agreed to push it to September.")


def said(text, day, **fields):
    return {"user_input": text, "agent_response": "Noted.", "at": f"2026-01-{day:02}T09:00Z", **fields}


def test_note_is_added_pinned_edited_retired_and_reinstated(page, store, someone):
    store.remember(someone, "Hello")
    visit(page, store, someone, view="notes")
    press(page, button(page, "Add a note"))
    page.keyboard.type("Prefers e-mail")
    press(page, page.get_by_role("button", name="Add", exact=True))
    note = page.get_by_role("region", name="Other notes").locator(".note")
    press(page, button(note, "Pin"))
    expect(button(note, "Unpin")).to_be_focused()
    expect(note).not_to_contain_text("edited")
    assert "Prefers e-mail" in store.context(someone, "tides")

    press(page, button(note, "Edit"))
    page.keyboard.press("ControlOrMeta+a")
    page.keyboard.type("Prefers letters")
    press(page, button(page, "Save"))
    expect(note).to_contain_text(re.compile("Prefers letters.*edited"))

    press(page, button(note, "Retire"))
    expect(note).to_have_count(0)
    assert "letters" not in store.context(someone, "Prefers letters?")
    press(page, page.get_by_label("Show history"), "Space")
    press(page, button(note, "Reinstate"))
    expect(button(note, "Retire")).to_be_visible()
    assert "letters" in store.context(someone, "tides")


def test_each_kind_of_note_can_be_written_and_a_refusal_keeps_the_form(page, store, someone):
    store.remember(someone, "I live in Leeds.")
    visit(page, store, someone, view="notes")
    dialog = page.get_by_role("dialog")
    for kind, fields, title, words in [
        ("Profile", {"Value": "Ana"}, "Profile", "Is called Ana"),
        ("Preference", {"What": "jazz"}, "Preferences", "Likes jazz"),
        ("Standing instruction", {"Note": "Be brief"}, "Standing instructions", "Be brief"),
        ("Reminder", {"Note": "Call Ana", "Due": "2031-05-04"}, "Reminders", "due 4 May 2031"),
        ("Person or thing", {"Name": "?", "Is the user's": "aunt"}, None, None),
    ]:
        button(page, "Add a note").click()
        dialog.get_by_label("Kind").select_option(label=kind)
        for label, value in fields.items():
            dialog.get_by_role("textbox", name=label).fill(value)
        button(dialog, "Add").click()
        if title:
            expect(page.get_by_role("region", name=title)).to_contain_text(words)
    expect(dialog).to_contain_text("must be words")
    dialog.get_by_role("textbox", name="Name").fill("Noor")
    confirm(page, "Add")
    expect(page.get_by_role("region", name="People and things")).to_contain_text("Noor is the user's aunt")


def test_double_click_on_a_reminder_leaves_page_and_store_agreed(page, store, someone):
    store.call("notes/add", someone, kind="reminder", content="Buy rye flour")
    held = []
    page.route("**/v1/notes/update", lambda route: route.fallback() if held else held.append(route))
    visit(page, store, someone, view="notes")
    box = page.get_by_label("Buy rye flour")
    with page.expect_request("**/v1/notes/update"):
        box.dblclick()
    # The first click's request is the slower, as when it waits for a model.
    store.count(someone, "notes")
    held[0].fallback()
    expect(page.locator("#toast")).to_contain_text("open again")
    settle(page)
    expect(box).not_to_be_checked()
    assert store.notes(someone, completed=True) == []
    press(page, box, "Space")
    expect(page.locator(".note.past")).to_be_visible()
    assert store.notes(someone, completed=True) == ["Buy rye flour"]


def test_revised_fact_is_a_timeline_whose_link_can_be_undone(page, store, someone):
    query = "When does my lease end?"
    store.remember(
        someone, said(LEASE[0], 6), *(said(text, 10) for text in SMALL_TALK), said(LEASE[1], 20, id="new")
    )
    visit(page, store, someone, q=query)
    timeline = page.get_by_role("list", name="How this was revised")
    expect(timeline.locator(".text")).to_have_text(LEASE[::-1])
    expect(page.locator("#context")).to_contain_text("since revised")
    press(page, button(timeline, "Not a revision"))
    expect(timeline).to_have_count(0)
    expect(page.locator("#context")).not_to_contain_text("since revised")
    visit(page, store, someone, view="conversations", event="new", message="new:0")
    press(page, button(page.locator(".match"), "Undo"))
    expect(page.locator(".match")).not_to_contain_text("not a revision")
    assert "since revised" in store.context(someone, query)


def test_visitor_is_merged_into_an_account(page, store, someone):
    account = someone | {"user": f"{someone['user']}-account"}
    store.remember(someone, "I love jazz")
    store.remember(account, "I live in Leeds.")
    visit(page, store, someone, view="notes")
    press(page, button(page, "Merge into"))
    page.keyboard.type(account["user"])
    expect(page.get_by_role("dialog")).to_contain_text("has 2 messages and 1 note")
    press(page, page.get_by_role("button", name="Merge", exact=True))
    expect(page.get_by_label("User", exact=True)).to_have_value(account["user"])
    expect(page.locator("#notes .text")).to_have_text(["Lives in Leeds", "Loves jazz"])
    page.reload()
    expect(page.locator("#stats")).to_contain_text("2 events")
    assert store.count(someone, "events") == 0


def test_message_is_forgotten_alone_after_a_preview_and_the_reader_stays(page, store, someone):
    homes = said("I live in Leeds.", 6, session="s"), said("I moved to York.", 20, session="s", id="move")
    store.remember(someone, *homes)
    visit(page, store, someone, view="conversations", event="move", message="move:0")
    dialog, forget = page.get_by_role("dialog"), button(page.locator(".match"), "Forget")
    press(page, forget)
    page.keyboard.press("Enter")
    expect(dialog).to_have_count(0)
    assert store.count(someone, "messages") == 4

    press(page, forget)
    expect(dialog).to_contain_text("This erases 1 message and 1 note")
    expect(dialog.locator(".sample li")).to_have_text([re.compile("I moved to York")])
    expect(dialog.locator(".restored")).to_have_text("Lives in Leeds")
    dialog.get_by_label("The whole session").check()
    expect(dialog).to_contain_text("This erases 4 messages and 2 notes")
    dialog.get_by_label("Only this message").check()
    expect(dialog.locator(".restored")).to_be_visible()
    held = []
    page.route("**/v1/forget", lambda route: held.append(route))
    with page.expect_request("**/v1/forget"):
        press(page, button(dialog, "Forget"))
    expect(dialog.get_by_role("progressbar", name="Erasing")).to_be_visible()
    held[0].fallback()
    expect(page.locator("#conversations-reader .text")).to_have_text(["I live in Leeds.", "Noted.", "Noted."])
    assert store.notes(someone) == ["Lives in Leeds"]


@pytest.mark.parametrize(("concept", "listed"), [("quietly", 0), ("kayak", 5)])
def test_concept_shows_all_that_would_go_whatever_its_list_holds(page, store, someone, concept, listed):
    store.remember(someone, *["The kayak drifted quietly"] * 7, "The violin is in the attic")
    visit(page, store, someone, q="violin", concept=concept)
    settle(page)
    press(page, button(page, "Forget concept"))
    expect(page.locator("#sources .message")).to_have_count(listed)
    dialog = page.get_by_role("dialog")
    expect(dialog).to_contain_text(re.compile("This erases 7 messages.*and 2 more"))
    confirm(page)
    expect(page.locator("#toast")).to_contain_text("Forgot 7 messages")
    expect(page.get_by_label("Query")).to_have_value("violin")
    expect(page.locator("#episodes")).not_to_contain_text("kayak")
    assert store.count(someone, "messages") == 9


def test_forgotten_note_leaves_the_days_summary_too(page, store, someone):
    store.remember(someone, said("I love jazz", 6))
    day = {"at": "2026-01-06T00:00Z", "details": {"date": "2026-01-06", "messages": 2}, "origin": "scheduler"}
    summary = {"type": "note", "id": "day", "kind": "summary", "content": "I love jazz", **day}
    store.call("notes/restore", someone, records=[summary])
    visit(page, store, someone, view="notes")
    expect(page.get_by_role("region", name="Daily summaries")).to_contain_text("I love jazz")
    press(page, button(page.get_by_role("region", name="Preferences"), "Forget"))
    confirm(page)
    expect(page.locator("#notes .note")).to_have_count(0)


def test_document_session_and_user_are_forgotten(page, store, someone):
    terms = {"id": "terms", "title": "Terms", "document": "Returns take thirty days."}
    store.remember(someone, terms, said("Hello", 6, session="one", id="hello"), said("Bye", 7, session="two"))
    for view, event, name, left in [
        ("documents", "terms", "document", 2),
        ("conversations", "hello", "session", 1),
    ]:
        visit(page, store, someone, view=view, event=event)
        press(page, button(page, f"Forget {name}"))
        confirm(page)
        expect(page.locator(f"#{view}-reader")).to_contain_text("No such message")
        assert store.count(someone, "events") == left
    press(page, button(page, "Forget this user"))
    expect(page.get_by_role("dialog")).to_contain_text("This erases 2 messages")
    confirm(page)
    expect(page.locator("#banner")).to_contain_text("No such user")

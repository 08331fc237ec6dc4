"""Finding what is remembered, and where it came from."""

import re

from playwright.sync_api import expect

from tests.support import story
from tests.support.browser import ask, button, press, settle, visit


def test_query_shows_the_episodes_with_plain_reasons_and_earns_no_points(page, store, maya):
    episodes = store.call("recall", maya, query=story.QUERY, explain=True, semantic_results=40)["episodes"]
    points = store.call("notes/export", maya)["records"]
    visit(page, store, maya)
    ask(page, story.QUERY)
    texts = page.locator("#episodes .message > .text")
    expect(texts).to_have_text([episode["text"] for episode in episodes[:8]])
    press(page, page.locator("#episodes summary").first)
    expect(page.locator("#episodes .reasons li").filter(visible=True)).to_contain_text(["words of the query"])
    press(page, button(page.locator("#episodes"), "Next"))
    expect(texts).to_have_text([episode["text"] for episode in episodes[8:16]])
    assert store.call("notes/export", maya)["records"] == points


def test_hit_opens_in_its_conversation_with_the_match_marked(page, store, maya):
    visit(page, store, maya, q="dense bricks")
    press(page, page.locator("#episodes .message", has_text="like a brick").get_by_role("link", name="Open"))
    match = page.locator(".match")
    expect(match).to_be_focused()
    expect(match.locator("mark")).to_have_text(["dense", "brick"])
    expect(page.locator("#conversations-reader .message")).to_have_count(4)
    # It was said at 18:10 UTC on the 11th, and the reader is in Tokyo.
    expect(match.locator("time")).to_have_text("12 Mar 2026, 03:10")


def test_sessions_are_listed_newest_first_and_long_lists_page(page, store, someone):
    short = [(f"day-{day}", f"2026-01-{day:02}T09:00Z") for day in range(1, 12)]
    long = [("long", f"2026-02-01T09:{minute:02}Z") for minute in range(30)]
    said = {"user_input": "The kayak leaks", "agent_response": "Oh."}
    store.remember(someone, *({**said, "session": session, "at": at} for session, at in short + long))
    visit(page, store, someone, view="conversations")
    sessions, reader = page.locator("#conversations-list"), page.locator("#conversations-reader")
    expect(sessions.locator(".who")).to_have_text(["long", *(f"day-{day}" for day in range(11, 2, -1))])
    press(page, sessions.get_by_role("link").first)
    expect(reader).to_contain_text("1–50 of 60")
    button(reader, "Next").click()
    expect(reader.locator(".message")).to_have_count(10)
    press(page, button(sessions, "Next"))
    expect(sessions.locator(".who")).to_have_text(["day-2", "day-1"])
    expect(button(sessions, "Next")).to_be_focused()
    page.reload()
    expect(sessions).to_contain_text("11–12 of 12")

    visit(page, store, someone, concept="kayaks")
    expect(page.locator("#sources")).to_contain_text("1–5 of 41")


def test_every_line_of_the_context_leads_to_its_source(page, store, maya):
    visit(page, store, maya, q=story.QUERY)
    block = page.locator("#context pre")
    text = store.context(maya, story.QUERY)
    assert block.text_content() == text
    assert block.get_by_role("link").all_text_contents() == [
        line for line in text.splitlines() if '"' in line
    ]
    for words, source in [
        ("like a brick", ".match"),
        ("Never phone Maya", "#note"),
        ("metric units", "#steps blockquote"),
        ("sourdough", "#sources-title"),
    ]:
        press(page, block.get_by_role("link", name=words).first)
        expect(page.locator(source)).to_contain_text(words)
        page.go_back()


def test_notes_of_every_kind_lead_to_their_messages_and_timelines(page, store, maya):
    visit(page, store, maya, view="notes")
    for title, words in {
        "Pinned": "Never phone",
        "Standing instructions": "metric units",
        "People and things": "Noor",
        "Preferences": "coriander",
        "Reminders": "rye flour",
    }.items():
        expect(page.get_by_role("region", name=title)).to_contain_text(words)
    profile = page.get_by_role("region", name="Profile")
    york = profile.locator(".note", has_text="York")
    press(page, york.get_by_role("link", name="said"))
    expect(page.locator(".match")).to_contain_text("I moved to York")
    page.go_back()
    expect(york).to_be_visible()
    expect(profile).not_to_contain_text("Leeds")
    page.get_by_label("Show history").check()
    expect(profile.locator(".past")).to_contain_text("Leeds")
    press(page, york.get_by_role("link", name="Timeline"))
    expect(page.locator("#steps .text")).to_have_text(["Lives in York", "Lives in Leeds"])
    expect(page.locator("#steps .current blockquote")).to_contain_text("I moved to York")


def test_shared_memories_and_their_documents_can_be_searched_and_read(page, store, maya):
    visit(page, store, maya, q="When does the van leave?")
    press(page, button(page.get_by_role("group", name="Shared memories"), "bakery"))
    hit = page.locator("#episodes .message", has_text="side gate")
    expect(hit).to_contain_text(re.compile("Handbook.*Deliveries.*in bakery"))
    page.locator("#context").get_by_role("link", name="side gate").click()
    expect(page.get_by_label("User", exact=True)).to_have_value("bakery")
    expect(page.locator("#documents-list .who")).to_have_text(["Handbook"])
    expect(page.locator(".match mark")).to_have_text(["van", "leaves"])

    visit(page, store, maya)
    page.locator("#stats").get_by_role("link", name="bakery").click()
    page.locator("#conversations-list").get_by_role("link").click()
    expect(page.locator("#conversations-reader .message").first).to_contain_text("from maya")


def test_picture_shows_weight_and_fading_and_leads_to_messages(page, store, maya):
    visit(page, store, maya)
    expect(page.locator("#picture svg")).to_be_visible()
    page.keyboard.press("/")
    page.keyboard.type("sourdough\n")
    expect(page.locator(".node.centre title")).to_have_text("sourdough")
    widths = page.locator(".edge .weight").evaluate_all(
        "lines => lines.map(line => parseFloat(getComputedStyle(line).strokeWidth))"
    )
    assert widths == sorted(widths, reverse=True) and widths[0] > 2 * widths[-1]
    page.get_by_label("Look ahead").fill("7")
    expect(button(page, "sourdough and starter: 0.")).to_have_class("edge")
    expect(page.locator(".edge").last).to_have_class("edge fades")
    press(page, page.locator(".node.centre"), "ArrowRight")
    page.keyboard.press("Enter")
    expect(page.locator("#sources-title")).to_have_text("sourdough and starter")
    expect(page.locator("#sources-actions")).to_contain_text("Strength")
    page.get_by_role("button", name="boiler", exact=True).click()
    expect(page.locator(".node.centre")).to_be_focused()
    expect(page.locator("#sources .text")).to_have_text([re.compile("boiler")] * 2)


def test_look_ahead_counts_what_will_fade_in_the_whole_memory(page, store, someone):
    store.remember(someone, *(event for events in story.sessions() for event in events))
    now = store.count(someone, "associations")
    visit(page, store, someone)
    page.get_by_label("Look ahead").fill("7")
    outlook = page.locator("#outlook")
    expect(outlook).to_contain_text("In 25 generations")
    store.call("advance", someone, to=25)
    faded = now - store.count(someone, "associations")
    assert faded > page.locator(".edge").count()
    expect(outlook).to_contain_text(f"{faded} of the memory's {now} associations fade")


def test_reload_and_back_keep_the_view_and_close_a_dialog(page, store, maya):
    visit(page, store, maya)
    ask(page, "sourdough")
    page.get_by_role("button", name="boiler", exact=True).click()
    page.reload()
    expect(page.locator(".node.centre title")).to_have_text("boiler")
    expect(page.get_by_label("Query")).to_have_value("sourdough")
    expect(page).to_have_title("boiler · sourdough · Recall · maya · Resonance")
    button(page, "Forget concept").click()
    page.go_back()
    expect(page.get_by_role("dialog")).to_have_count(0)
    expect(page.locator(".node.centre title")).to_have_text("sourdough")
    expect(page).to_have_title("sourdough · Recall · maya · Resonance")
    page.get_by_role("tab", name="Recall").press("ArrowRight")
    expect(page.locator("#conversations-list")).to_contain_text("march-28")
    page.go_back()
    expect(page.locator("#episodes")).to_contain_text("sourdough")


def test_mistyped_user_or_agent_is_said_not_to_exist(page, store, maya):
    for name in ("user", "agent"):
        visit(page, store, maya | {name: "mya"})
        expect(page.locator("#banner")).to_contain_text(f"No such {name}")
        expect(page.get_by_label("Query")).to_be_hidden()
        expect(button(page, "Forget")).to_have_count(0)


def test_gibberish_has_no_good_match_and_a_cleared_search_has_all_notes(page, store, maya):
    visit(page, store, maya, q="xqzt blorf wug")
    expect(page.locator("#episodes")).to_contain_text("No good match")
    expect(page.locator("#episodes .message").filter(visible=True)).to_have_count(0)
    visit(page, store, maya, view="notes", q="coriander")
    notes = page.locator("#notes")
    expect(notes).to_contain_text("coriander")
    settle(page)
    expect(notes).not_to_contain_text("York")
    page.get_by_label("Search notes").fill("")
    expect(notes).to_contain_text("York")

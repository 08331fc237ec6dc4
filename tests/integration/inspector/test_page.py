"""What holds for every view: it is accessible, it fits a phone, and users' text stays text."""

import re

import pytest
from playwright.sync_api import Error, expect

from resonance_worker.recall.model import fitted
from tests.support import story
from tests.support.browser import PHONE, ask, button, confirm, serious_findings, visit

MARKUP = '<img src=x onerror="window.ran=1"><script>window.ran=1</script>'


@pytest.mark.parametrize(("size", "theme"), [({"width": 1280, "height": 900}, "light"), (PHONE, "dark")])
def test_axe_finds_nothing_serious_and_nothing_is_wider_than_the_screen(page, store, maya, size, theme):
    def check(shown):
        expect(page.locator(shown).first).to_be_visible()
        assert serious_findings(page) == {}
        assert page.evaluate("document.documentElement.scrollWidth") <= size["width"]

    page.set_viewport_size(size)
    page.emulate_media(color_scheme=theme, reduced_motion="reduce")
    visit(page, store, maya, q=story.QUERY, concept="starter")
    page.get_by_text("Why?").first.click()
    check("#sources .message")
    page.locator("#episodes").get_by_role("link", name="Open").first.click()
    check(".match")
    button(page.locator(".match"), "Forget").click()
    check(".sample")
    visit(page, store, maya, view="notes", history=1)
    check(".note.past")
    button(page, "Add a note").click()
    check("textarea")
    confirm(page, "Cancel")
    page.locator(".note", has_text="York").get_by_role("link", name="Timeline").click()
    check("#steps .current")
    visit(page, store, maya | {"user": "bakery"}, view="documents", event="handbook")
    check("#documents-reader h3")
    visit(page, store, maya, view="service")
    check(".tiles")
    page.evaluate("document.body.append(document.createElement('button'))")
    assert list(serious_findings(page)) == ["button-name"]


def test_remembered_text_and_ids_stay_text(page, store):
    memory, text = {"agent": MARKUP, "user": MARKUP}, f"My parrot says {MARKUP}"
    said = {"id": MARKUP, "session": MARKUP, "messages": [{"role": "user", "name": MARKUP, "content": text}]}
    document = {"id": "d", "title": MARKUP, "document": MARKUP}
    store.remember(memory, said | {"pairs": [[MARKUP, "__proto__"]]}, document)
    store.call("notes/add", memory, content=MARKUP, category=MARKUP)
    visit(page, store, memory)
    expect(page.locator(".node title", has_text=MARKUP)).to_have_count(1)
    ask(page, f"What does my parrot say? {MARKUP}")
    page.locator("#episodes .message", has_text="parrot").get_by_role("link", name="Open").click()
    expect(page.locator(".match .text")).to_have_text(text)
    button(page.locator(".match"), "Forget").click()
    expect(page.locator(".sample")).to_contain_text(text)
    confirm(page, "Cancel")
    for view, shown in (("Documents", "#documents-list .who"), ("Notes", "#notes .text")):
        page.get_by_role("tab", name=view).click()
        expect(page.locator(shown)).to_have_text(MARKUP)
    button(page, "Edit").click()
    expect(page.locator("textarea")).to_have_value(MARKUP)
    assert page.evaluate("[window.ran, document.querySelector('img[src=x], body script')]") == [None, None]


def test_browser_itself_refuses_to_make_markup_of_a_string(browser, store):
    with browser.new_page() as page:
        page.goto(store.url)
        with pytest.raises(Error, match="TrustedHTML"):
            page.evaluate("document.body.innerHTML = '<b>bold</b>'")


def test_every_feature_of_the_ranker_has_words(store):
    worded = re.findall(r'(\w+): "', store.http.get("/inspector/reasons.js").text)
    assert set(fitted().ranker.weights) <= set(worded)


def test_slow_answer_is_never_shown_under_another_user(page, store, maya, someone):
    store.remember(someone, "The sourdough is for the market")
    held = []
    page.route("**/v1/recall", lambda route: route.fallback() if held else held.append(route))
    with page.expect_request("**/v1/recall"):
        visit(page, store, maya, q="sourdough")
    with page.expect_event("requestfailed", lambda request: request.url.endswith("/v1/recall")):
        page.get_by_label("User", exact=True).select_option(someone["user"])
    expect(page.locator("#episodes")).to_contain_text("What would the agent recall?")


def test_theme_follows_the_system_until_it_is_chosen(page, store, maya):
    def is_dark():
        colour = page.evaluate("getComputedStyle(document.body).backgroundColor")
        return int(re.findall(r"\d+", colour)[0]) < 128

    visit(page, store, maya)
    assert not is_dark()
    page.emulate_media(color_scheme="dark")
    assert is_dark()
    button(page, "Light theme").click()
    page.reload()
    expect(page.locator("#picture svg")).to_be_visible()
    assert not is_dark()

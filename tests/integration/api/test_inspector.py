import re
from urllib.parse import urlencode

import pytest
from playwright.sync_api import Error, expect
from redis import Redis

from producer.contract.events import accept
from resonance_worker.jobs.settlement import increase
from resonance_worker.jobs.transaction import commit
from tests.support import story
from tests.support.api import bury, running_store
from tests.support.browser import ask, chromium

MARKUP = '<img src=x onerror="window.ran=1"><script>window.ran=1</script>'
ADMIN, READER = "admin-0123456789abcdef", "reader-0123456789abcdef"


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture(scope="module")
def store(tmp_path_factory, redis_server, language):
    with running_store(
        tmp_path_factory.mktemp("store"), Redis.from_url(redis_server.url), language
    ) as running:
        running.remember([event for events in story.sessions() for event in events])
        yield running


@pytest.fixture
def page(browser):
    """It fails its test on any script error, policy violation, or request to another host."""
    faults = []
    with browser.new_context(locale="en-GB") as context:
        page = context.new_page()
        page.set_default_timeout(60_000)
        page.on("pageerror", faults.append)
        page.on("console", lambda line: "Failed to load resource" in line.text or faults.append(line.text))
        page.on("request", lambda sent: sent.url.startswith("http://127.0.0.1:") or faults.append(sent.url))
        yield page
    assert faults == []


def visit(page, store, agent=story.AGENT, user=story.USER, view="recall"):
    page.goto(f"{store.url}/#{urlencode({'agent': agent, 'user': user, 'view': view})}")


def said(text, **fields):
    return {"agent": story.AGENT, "messages": [{"role": "user", "content": text}], **fields}


def events_of(store, user):
    return store.get("/v1/stats", agent=story.AGENT, user=user).json()["events"]


def points_of(store):
    return store.post("notes/export", agent=story.AGENT, user=story.USER).json()["records"]


def confirm(page, action="Forget"):
    page.get_by_role("dialog").get_by_role("button", name=action).click()


def test_query_shows_the_episodes_their_reasons_and_the_context(page, store):
    question = {"agent": story.AGENT, "user": story.USER, "query": story.QUERY, "explain": True}
    episodes = store.post("recall", **question, semantic_results=8).json()["episodes"]
    points = points_of(store)
    visit(page, store)
    ask(page, story.QUERY)
    expect(page.locator("#episodes .text")).to_have_text([episode["text"] for episode in episodes])
    page.locator("#episodes summary").first.click()
    feature = next(iter(episodes[0]["explanation"]["features"]))
    expect(page.locator("#episodes dt").first).to_have_text(feature.replace("_", " "))
    assert page.locator("#context pre").text_content() == store.post("context", **question).json()["context"]
    assert points_of(store) == points


def test_picture_shows_weight_and_fading_and_leads_to_messages(page, store):
    visit(page, store)
    ask(page, "sourdough")
    expect(page.locator(".node.centre title")).to_have_text("sourdough")
    widths = page.locator(".edge .weight").evaluate_all(
        "lines => lines.map(line => parseFloat(getComputedStyle(line).strokeWidth))"
    )
    assert widths == sorted(widths, reverse=True) and widths[0] > 2 * widths[-1]
    page.get_by_label("Look ahead").fill("7")
    expect(page.locator("#outlook")).to_contain_text("In 25 generations")
    expect(page.get_by_role("button", name="sourdough and starter: 0.")).to_have_class("edge")
    expect(page.locator(".edge").last).to_have_class("edge fades")
    page.get_by_role("button", name="boiler", exact=True).click()
    expect(page.locator(".node.centre title")).to_have_text("boiler")
    expect(page.locator("#sources .text")).to_have_text([re.compile("boiler")] * 2)


def test_keyboard_alone_reaches_a_source_message_and_the_other_views(page, store):
    visit(page, store)
    expect(page.locator("#picture svg")).to_be_visible()
    page.keyboard.press("/")
    page.keyboard.type("miso\n")
    expect(page.locator(".node.centre title")).to_have_text("miso")
    page.get_by_label("Concept", exact=True).focus()
    for key in ("Tab", "ArrowRight", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#sources-title")).to_have_text("miso and aubergine")
    page.keyboard.press("Tab")
    expect(page.get_by_label("Look ahead")).to_be_focused()
    page.get_by_role("tab", name="Recall").press("ArrowRight")
    expect(page.get_by_role("region", name="Profile")).to_be_visible()
    page.go_back()
    expect(page.get_by_label("Query")).to_be_visible()


def test_notes_show_their_history_and_a_reminder_can_be_completed(page, store):
    visit(page, store, view="notes")
    profile = page.get_by_role("region", name="Profile")
    expect(profile).to_contain_text("York")
    expect(profile).not_to_contain_text("Leeds")
    expect(page.get_by_role("region", name="Preferences")).to_contain_text("coriander")
    page.get_by_label("Show history").check()
    expect(profile.locator(".past")).to_contain_text("Leeds")
    page.get_by_label("Buy rye flour").check()
    expect(page.locator("#toast")).to_contain_text("done")
    assert store.post("notes/search", agent=story.AGENT, user=story.USER, completed=True).json()["total"] == 1


def test_forgetting_waits_for_a_confirmation_and_erases_only_what_it_names(page, store):
    texts = {"one": "The kayak is in the shed", "two": "I love jazz", "three": "The violin is in the attic"}
    store.remember([said(text, user="leaver", session=session) for session, text in texts.items()])
    visit(page, store, user="leaver")
    ask(page, "kayak")
    forget = page.locator("#episodes li", has_text="kayak").get_by_role("button")
    forget.click()
    page.keyboard.press("Enter")
    expect(page.get_by_role("dialog")).to_have_count(0)
    assert events_of(store, "leaver") == 3
    forget.click()
    page.get_by_label("The whole session").check()
    confirm(page)
    expect(page.locator("#stats")).to_contain_text("2 events")
    expect(page.locator("#episodes")).not_to_contain_text("shed")
    expect(page.locator("[aria-busy]")).to_have_count(0)

    page.get_by_label("Concept", exact=True).fill("violin")
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Forget concept").click()
    confirm(page)
    expect(page.locator("#stats")).to_contain_text("0 associations")

    page.get_by_role("tab", name="Notes").click()
    page.get_by_role("region", name="Preferences").get_by_role("button").click()
    confirm(page)
    expect(page.locator("#stats")).to_contain_text("0 notes")
    assert events_of(store, "leaver") == 1

    page.get_by_role("button", name="Forget this user").click()
    confirm(page)
    expect(page.locator("#stats")).to_contain_text("0 events")
    assert events_of(store, story.USER) == 12


def test_remembered_text_and_ids_stay_text(page, store, redis_url):
    ids = dict.fromkeys(("agent", "user", "session", "id"), MARKUP)
    message = {"role": "user", "name": MARKUP, "content": f"My parrot says {MARKUP}"}
    store.remember([{**ids, "messages": [message], "pairs": [[MARKUP, "__proto__"]]}])
    store.post("notes/add", agent=MARKUP, user=MARKUP, content=MARKUP, category=MARKUP)
    bury(Redis.from_url(redis_url), accept({**ids, "messages": [message]}), reason=MARKUP)
    visit(page, store, agent=MARKUP, user=MARKUP)
    expect(page.locator(".node title", has_text=MARKUP)).to_have_count(1)
    ask(page, "What does my parrot say?")
    expect(page.locator("#episodes .text")).to_have_text(message["content"])
    page.locator("#episodes").get_by_role("button").click()
    expect(page.locator("blockquote")).to_have_text(message["content"])
    confirm(page, "Cancel")
    for view, text in (("Notes", "#notes .text"), ("Service", "#letters .text")):
        page.get_by_role("tab", name=view).click()
        expect(page.locator(text)).to_contain_text(MARKUP)
        assert page.evaluate("[window.ran, document.querySelector('img[src=x], body script')]") == [
            None,
            None,
        ]


def test_browser_itself_refuses_to_make_markup_of_a_string(browser, store):
    with browser.new_page() as page:
        page.goto(store.url)
        with pytest.raises(Error, match="TrustedHTML"):
            page.evaluate("document.body.innerHTML = '<b>bold</b>'")


def test_slow_answer_is_never_shown_under_another_user(page, store):
    store.remember([said("The sourdough is for the market", user="other")])
    held = []
    page.route("**/v1/recall", lambda route: route.fallback() if held else held.append(route))
    visit(page, store)
    with page.expect_request("**/v1/recall"):
        ask(page, "sourdough")
    with page.expect_event("requestfailed", lambda request: request.url.endswith("/v1/recall")):
        page.get_by_label("User").select_option("other")
    expect(page.locator("#episodes .text")).to_have_text(["The sourdough is for the market"])


def test_service_view_follows_the_queue_and_acts_on_dead_letters(page, store, redis_url):
    redis = Redis.from_url(redis_url)
    for name in ("worth-retrying", "hopeless"):
        bury(redis, accept(said("Hello", id=name)))
    visit(page, store, view="service")
    expect(page.locator("#health")).to_contain_text("No extract worker is running")
    commit(redis, [increase("stored", 500)])
    expect(page.locator("#health")).to_contain_text(re.compile(r"Peak: [1-9]"))
    page.locator(".letter", has_text="worth-retrying").get_by_role("button", name="Retry").click()
    page.locator(".letter", has_text="hopeless").get_by_role("button", name="Drop").click()
    confirm(page, "Drop")
    expect(page.locator("#letters")).to_contain_text("No dead letters")
    expect(page.locator(".tile", has_text="Backlog").locator(".figure")).to_have_text("1")


def test_empty_store_says_how_to_begin_and_notices_when_one_has(page, tmp_path, redis_url):
    with running_store(tmp_path, Redis.from_url(redis_url)) as store:
        page.goto(store.url)
        expect(page.locator("#welcome")).to_contain_text(f'url="{store.url}"')
        store.land("tea", agent="first", user="ana")
        expect(page.get_by_label("User")).to_have_value("ana")
        expect(page.locator("#picture")).to_contain_text("No associations yet")
    ask(page, "tea")
    expect(page.locator("#episodes")).to_contain_text("The store does not answer")


def test_key_is_asked_for_and_its_limits_are_shown(page, tmp_path, redis_url):
    keys = {"api_key": ADMIN, "api_keys": [{"key": READER, "agents": ["shop"], "access": ["read"]}]}
    with running_store(tmp_path, Redis.from_url(redis_url), **keys) as store:
        for agent in ("clinic", "shop"):
            store.land("tea ginger", agent=agent)
        page.goto(store.url)
        for key, advice in (("wrong", "needs a key"), (READER, "did not accept")):
            expect(page.get_by_role("dialog")).to_contain_text(advice)
            page.keyboard.type(f"{key}\n")
        expect(page.locator("#agent option")).to_have_text(["shop"])
        page.reload()
        expect(page.locator("#stats")).to_contain_text("1 event")
        page.get_by_role("button", name="Forget this user").click()
        confirm(page)
        expect(page.locator("#toast")).to_contain_text("write access")
        page.get_by_role("tab", name="Service").click()
        expect(page.locator("#health")).to_contain_text("Not open to this key")
        assert READER not in page.url + str(page.context.storage_state())


def test_theme_follows_the_system_until_it_is_chosen(page, store):
    def is_dark():
        return (
            int(re.findall(r"\d+", page.evaluate("getComputedStyle(document.body).backgroundColor"))[0]) < 128
        )

    page.set_viewport_size({"width": 360, "height": 700})
    visit(page, store)
    assert not is_dark()
    page.emulate_media(color_scheme="dark")
    assert is_dark()
    page.get_by_role("button", name="Light theme").click()
    page.reload()
    expect(page.locator("#picture svg")).to_be_visible()
    assert not is_dark()
    assert page.evaluate("document.documentElement.scrollWidth") <= 360

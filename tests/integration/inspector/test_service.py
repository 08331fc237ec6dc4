"""The Service view, outages and keys."""

import re

import psutil
import pytest
from playwright.sync_api import expect
from redis import Redis

from producer.contract.events import accept
from resonance_worker.jobs.members import Members
from tests.support.api import bury, running_store
from tests.support.browser import PHONE, ask, button, confirm, press, serious_findings, settle, visit

ADMIN, READER, TENANT = (f"{name}-0123456789abcdef" for name in ("admin", "reader", "tenant"))
UUID = "3f2b8c1e-9a47-4d6b-b1c5-7e0d2a9f4c38"


@pytest.fixture
def redis(service):
    with Redis.from_url(service.redis_url) as connected:
        yield connected


def test_rate_holds_between_batches_and_a_paused_store_is_noticed(page, store, someone, redis):
    visit(page, store, {}, view="service")
    expect(page.locator("#health .state")).to_have_text("Ready")
    store.remember(someone, *["Hello"] * 20)
    rate = page.locator(".tile", has_text="Throughput").locator(".figure")
    expect(rate).to_have_text(re.compile("[1-9]"))
    page.wait_for_function("old => !old.isConnected", arg=rate.element_handle())
    assert rate.text_content() != "0"

    (process,) = [psutil.Process(one.pid) for one in Members(redis).alive() if one.role == "store"]
    process.suspend()
    try:
        expect(page.get_by_role("alert")).to_contain_text("Not answering", timeout=20_000)
        expect(page.get_by_text("Ready")).to_be_hidden()
    finally:
        process.resume()
    expect(page.get_by_text("Ready")).to_be_visible()


def test_phone_shows_whole_names_and_dead_letters_are_named_retried_and_dropped(page, store, someone, redis):
    def is_cut(names):
        return names.evaluate_all(
            "all => all.some(one => one.getBoundingClientRect().width < 40 "
            "|| one.scrollWidth > one.clientWidth || one.getBoundingClientRect().right > 390)"
        )

    said = {
        "messages": [{"role": "user", "name": "Maximiliane", "content": "The kayak leaks"}],
        "session": UUID,
    }
    store.remember(someone, said)
    page.set_viewport_size(PHONE)
    visit(page, store, someone, q="kayak")
    expect(page.locator("#episodes .who")).to_have_text("Maximiliane")
    assert not is_cut(page.locator("#episodes .meta bdi"))

    for name in ("worth-retrying", UUID):
        bury(redis, accept(said | someone | {"id": name}))
    visit(page, store, {}, view="service")
    hopeless = page.locator(".letter", has_text=UUID)
    expect(hopeless).to_be_visible()
    assert not is_cut(hopeless.locator("bdi"))
    assert serious_findings(page) == {}
    press(page, button(hopeless, "Drop"))
    expect(page.get_by_role("dialog")).to_contain_text(UUID)
    confirm(page, "Drop")
    expect(hopeless).to_have_count(0)
    press(page, button(page.locator(".letter", has_text="worth-retrying"), "Retry"))
    expect(page.locator("#toast")).to_contain_text("Queued 1 event again")
    assert store.call("pending", someone, ids=["worth-retrying"], timeout=60)["pending"] == []
    assert store.count(someone, "events") == 2


def test_empty_store_says_how_to_begin_and_a_stopped_one_shows_an_error_alone(page, tmp_path, redis_url):
    with running_store(tmp_path, Redis.from_url(redis_url)) as store:
        page.goto(store.url)
        expect(page.locator("#welcome")).to_contain_text(f'url="{store.url}"')
        store.land("tea ginger", agent="first", user="ana")
        expect(page.get_by_label("User")).to_have_value("ana")
        ask(page, "tea")
        expect(page.locator(".node.centre")).to_be_visible()
    ask(page, "ginger")
    expect(page.locator(".card").filter(visible=True)).to_have_text([re.compile("Not answering")])


def test_key_decides_what_is_listed_and_offered(page, tmp_path, redis_url):
    def change_key(key):
        press(page, button(page, "Change key"))
        page.keyboard.type(f"{key}\n")

    keys = [
        {"key": READER, "agents": ["shop"], "access": ["read"]},
        {"key": TENANT, "agents": ["shop"], "users": ["cy"], "shared_read_only": ["bob"]},
    ]
    with running_store(tmp_path, Redis.from_url(redis_url), api_key=ADMIN, api_keys=keys) as store:
        for agent, user in (("clinic", "ana"), ("shop", "bob"), ("shop", "cy")):
            store.land("tea ginger", agent=agent, user=user)
        store.post("notes/add", ADMIN, agent="shop", user="bob", kind="reminder", content="tea")
        page.goto(store.url)
        for key, advice in (("wrong", "needs a key"), (ADMIN, "did not accept")):
            expect(page.get_by_role("dialog")).to_contain_text(advice)
            page.keyboard.type(f"{key}\n")
        expect(page.locator("#user option")).to_have_text(["ana"])
        expect(button(page, "Forget this user")).to_be_visible()

        change_key(READER)
        expect(page.locator("#agent option")).to_have_text(["shop"])
        expect(page.locator("#user option")).to_have_text(["bob", "cy"])
        for place, row in (
            ({"q": "tea", "concept": "tea"}, "#sources .message"),
            ({"view": "notes"}, ".note"),
        ):
            visit(page, store, {"agent": "shop", "user": "bob"}, **place)
            expect(page.locator(row)).to_be_visible()
            settle(page)
            expect(button(page, re.compile("Forget|Merge|Edit|Pin|Retire|Add"))).to_have_count(0)
        expect(page.get_by_role("checkbox", name="tea")).to_be_disabled()
        page.get_by_role("tab", name="Service").click()
        expect(page.locator("#health")).to_contain_text("Not open to this key")
        assert READER not in page.url + str(page.context.storage_state())

        page.go_back()
        change_key(TENANT)
        expect(page.locator("#user option")).to_have_text(["cy", "bob"])
        expect(page.locator(".note")).to_be_visible()
        expect(button(page, "Forget")).to_have_count(0)
        expect(page.get_by_role("tab", name="Service")).to_be_hidden()
        page.get_by_label("User").select_option("cy")
        expect(button(page, "Forget this user")).to_be_visible()

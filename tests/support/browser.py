"""A real Chromium, and axe-core. `python -m tests.support.browser` draws docs/inspector.png again."""

import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from urllib.parse import urlencode

import fakeredis
from playwright.sync_api import expect, sync_playwright

from resonance_worker.downloads import fetch_once
from resonance_worker.language.reader import Language
from resonance_worker.settings import load_model_settings
from tests.support import story
from tests.support.api import running_store
from tests.support.node import node_environment

PICTURE = Path(__file__).parents[2] / "docs" / "inspector.png"
AXE = "axe-core@4.14.1"
PHONE = {"width": 390, "height": 800}
MOST_TABS = 200


@contextmanager
def chromium():
    """RESONANCE_TEST_BROWSER, or else the one on PATH, or else Playwright's own."""
    program = os.environ.get("RESONANCE_TEST_BROWSER") or shutil.which("chromium")
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=program) as browser:
        yield browser


@cache
def axe_source():
    async def install(folder, scratch):
        command = ["npm", "install", "--silent", "--ignore-scripts", "--prefix", folder, AXE]
        subprocess.run(command, env=node_environment(), check=True)

    folder = load_model_settings().cache_dir / AXE
    fetch_once(folder, install, advice="Check the network.")
    return (folder / "node_modules" / "axe-core" / "axe.min.js").read_text()


def serious_findings(page):
    """What axe-core has against the page as it stands, by rule."""
    settle(page)
    if page.evaluate("window.axe === undefined"):
        page.evaluate(axe_source())
    found = page.evaluate(
        "axe.run({resultTypes: ['violations'], preload: false}).then(all => all.violations)"
    )
    return {
        rule["id"]: [node["html"] for node in rule["nodes"]]
        for rule in found
        if rule["impact"] in ("serious", "critical")
    }


def settle(page):
    expect(page.locator("[aria-busy]")).to_have_count(0)


def visit(page, store, memory, **place):
    page.goto(f"{store.url}/#{urlencode(memory | place, doseq=True)}")


def ask(page, query):
    page.get_by_label("Query").fill(query)
    page.keyboard.press("Enter")


def button(within, name):
    return within.get_by_role("button", name=name)


def confirm(page, action="Forget"):
    dialog = page.get_by_role("dialog")
    expect(dialog.locator("[data-unready]")).to_have_count(0)
    dialog.get_by_role("button", name=action).click()
    expect(dialog).to_have_count(0)


def press(page, target, key="Enter"):
    """Reach a control with Tab alone, and press a key on it."""
    settle(page)
    element = target.element_handle()
    for _ in range(MOST_TABS):
        if element.evaluate("element => element === document.activeElement"):
            return page.keyboard.press(key)
        is_ahead = element.evaluate("element => document.activeElement.compareDocumentPosition(element) & 4")
        page.keyboard.press("Tab" if is_ahead else "Shift+Tab")
    raise AssertionError(f"Tab does not reach {target}.")


def draw_picture():
    language = Language.from_settings(load_model_settings())
    with (
        tempfile.TemporaryDirectory() as folder,
        running_store(Path(folder), fakeredis.FakeRedis(), language) as store,
        chromium() as browser,
    ):
        for events in story.sessions():
            store.remember(events)
            for _ in range(3):
                store.post("advance", agent=story.AGENT, user=story.USER)
        page = browser.new_page(viewport={"width": 1280, "height": 1056}, locale="en-GB", timezone_id="UTC")
        page.goto(store.url)
        ask(page, story.QUERY)
        expect(page.locator(".node.centre")).to_be_visible()
        page.get_by_label("Look ahead").fill("4")
        expect(page.locator("#outlook")).to_contain_text("fade")
        page.get_by_text("Why?").first.click()
        page.get_by_role("heading", name="Resonance").click()
        page.screenshot(path=PICTURE, animations="disabled")


if __name__ == "__main__":
    draw_picture()

"""A real Chromium. `python -m tests.support.browser` draws docs/inspector.png again."""

import os
import shutil
import tempfile
from contextlib import contextmanager
from pathlib import Path

import fakeredis
from playwright.sync_api import expect, sync_playwright

from resonance_worker.language.reader import Language
from resonance_worker.settings import load_model_settings
from tests.support import story
from tests.support.api import running_store

PICTURE = Path(__file__).parents[2] / "docs" / "inspector.png"


@contextmanager
def chromium():
    """RESONANCE_TEST_BROWSER, or else the one on PATH, or else Playwright's own."""
    program = os.environ.get("RESONANCE_TEST_BROWSER") or shutil.which("chromium")
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=program) as browser:
        yield browser


def ask(page, query):
    page.get_by_label("Query").fill(query)
    page.keyboard.press("Enter")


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
        page = browser.new_page(viewport={"width": 1280, "height": 900}, locale="en-GB", timezone_id="UTC")
        page.goto(store.url)
        ask(page, story.QUERY)
        expect(page.locator(".node.centre")).to_be_visible()
        page.get_by_label("Look ahead").fill("4")
        expect(page.locator("#outlook")).to_contain_text("fade")
        page.get_by_role("heading", name="Resonance").click()
        page.screenshot(path=PICTURE, animations="disabled", full_page=True)


if __name__ == "__main__":
    draw_picture()

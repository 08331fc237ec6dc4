import itertools
from dataclasses import dataclass

import httpx
import pytest

from tests.support import story
from tests.support.browser import chromium

AGENT = "inspected"
_users = itertools.count()


@dataclass
class Store:
    """The running service, by its HTTP API alone."""

    url: str
    http: httpx.Client

    def call(self, operation, memory, **arguments):
        return self.http.post(f"/v1/{operation}", json=memory | arguments).raise_for_status().json()

    def remember(self, memory, *events):
        """An event may be given as what the user says, which the assistant then notes."""
        whole = [
            ({"user_input": one, "agent_response": "Noted."} if isinstance(one, str) else one)
            for one in events
        ]
        ids = self.call("events", {}, events=[event | memory for event in whole])["ids"]
        assert self.call("pending", memory, ids=ids, timeout=120) == {"pending": [], "dead": []}

    def count(self, memory, what):
        return self.call("stats", memory)[what]

    def notes(self, memory, **filters):
        return [note["content"] for note in self.call("notes/search", memory, **filters)["notes"]]

    def context(self, memory, query):
        return self.call("context", memory, query=query, explain=True)["context"]


@pytest.fixture(scope="package")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture(scope="session")
def store(service):
    with httpx.Client(base_url=service.url, timeout=150, trust_env=False) as http:
        yield Store(service.url, http)


@pytest.fixture
def someone():
    """A memory of the test's own."""
    return {"agent": AGENT, "user": f"user-{next(_users)}"}


@pytest.fixture(scope="session")
def maya(store):
    """A memory with something of everything, which no test changes."""
    memory = {"agent": AGENT, "user": story.USER}
    more = [
        {"user_input": "From now on, answer in metric units.", "session": "units", "at": "2026-02-01T10:00Z"},
        {"user_input": "My sister Noor runs a mill.", "session": "family", "at": "2026-02-02T10:00Z"},
        {
            "user_input": "The bakery gets its flour on Mondays.",
            "at": "2026-02-03T10:00Z",
            "shared": ["bakery"],
        },
    ]
    told = [event | {"agent_response": "Noted."} for event in more]
    store.remember(memory, *told, *(event for events in story.sessions() for event in events))
    handbook = "# Ovens\n\nPreheat for an hour.\n\n# Deliveries\n\nThe van leaves at dawn, by the side gate."
    store.remember(memory | {"user": "bakery"}, {"id": "handbook", "title": "Handbook", "document": handbook})
    store.call("notes/add", memory, content="Never phone Maya", pinned=True)
    return memory


@pytest.fixture
def page(browser):
    """It fails its test on any script error, policy violation, or request to another host."""
    faults = []
    with browser.new_context(locale="en-GB", timezone_id="Asia/Tokyo") as context:
        page = context.new_page()
        page.set_default_timeout(60_000)
        page.on("pageerror", faults.append)
        page.on("console", lambda line: "Failed to load resource" in line.text or faults.append(line.text))
        page.on("request", lambda sent: sent.url.startswith("http://127.0.0.1:") or faults.append(sent.url))
        yield page
    assert faults == []

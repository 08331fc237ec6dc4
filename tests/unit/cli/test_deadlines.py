"""A command gives the store as long as the operation declares."""

import threading
from contextlib import closing
from dataclasses import replace

import pytest

from producer import NotFoundError, UnavailableError
from resonance_worker.cli import service_link
from resonance_worker.operations import dispatcher
from resonance_worker.settings import load_settings


@pytest.fixture
def link(monkeypatch):
    monkeypatch.setattr(service_link, "QUICK_SECONDS", 0)
    with closing(service_link.ServiceLink("http://127.0.0.1:1", load_settings(), {})) as opened:
        yield opened


def test_call_is_given_up_at_its_operations_deadline(link, monkeypatch):
    released = threading.Event()
    monkeypatch.setattr(link._client, "call", lambda *_, timeout: released.wait())
    monkeypatch.setitem(dispatcher.OPERATIONS, "stats", replace(dispatcher.OPERATIONS["stats"], timeout=0.01))
    with pytest.raises(UnavailableError, match=r"did not answer in 0\.03 s"):
        link.call("stats", {"timeout": 0.02})
    released.set()


def test_long_operation_outlasts_the_usual_deadline(link, monkeypatch):
    looked_up = threading.Event()

    class Table(dict):
        def __getitem__(self, name):
            looked_up.set()
            return super().__getitem__(name)

    monkeypatch.setattr(service_link, "DEFAULT_TIMEOUT", 0)
    monkeypatch.setattr(dispatcher, "OPERATIONS", Table(dispatcher.OPERATIONS))
    monkeypatch.setattr(link._client, "call", lambda *_, timeout: {"waited": looked_up.wait(60)})
    assert link.call("rebuild", {}) == {"waited": True}


def test_stores_refusal_reaches_the_command(link, monkeypatch):
    def refuse(*_, timeout):
        raise NotFoundError("No such note.")

    monkeypatch.setattr(link._client, "call", refuse)
    with pytest.raises(NotFoundError, match="No such note"):
        link.call("notes/update", {})

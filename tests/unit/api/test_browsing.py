"""Reading a memory with no query."""

import pytest

from tests.support.api import running_store


@pytest.fixture(scope="module")
def store(tmp_path_factory, redis):
    with running_store(tmp_path_factory.mktemp("browsing"), redis) as running:
        # They arrive out of order, and one session spans the others.
        for id, session, at in [
            ("late", "long", "09T10"),
            ("early", "long", "01T10"),
            ("short", "short", "05T10"),
            ("loose-1", None, "02T10"),
            ("loose-2", None, "02T11"),
            ("loose-3", None, "07T10"),
        ]:
            running.land(f"tea {id}", "ginger", id=id, session=session, at=f"2026-01-{at}:00Z")
        running.land("tea", id="theirs", session="long", user="other")
        yield running


def test_sessions_come_by_their_latest_event_and_loose_events_by_day(store):
    found = store.post("browse/sessions").json()
    assert [(one["session"], one["event_id"], one["events"]) for one in found["sessions"]] == [
        ("long", "early", 2),
        (None, "loose-3", 1),
        ("short", "short", 1),
        (None, "loose-1", 2),
    ]
    second = store.post("browse/sessions", limit=3, offset=3).json()
    assert second == {"sessions": found["sessions"][3:], "total": 4}


def test_conversation_opens_at_the_page_of_its_message_and_holds_no_other_users(store):
    found = store.post("browse/conversation", event_id="late", limit=2, query="teas").json()
    assert (found["offset"], found["total"]) == (2, 4)
    assert [(one["text"], one["matched"]) for one in found["messages"]] == [
        ("tea late", ["tea"]),
        ("ginger", []),
    ]
    assert store.post("browse/conversation", event_id="theirs").json()["total"] == 0


def test_pages_of_sources_hold_each_message_once(store):
    pages = [store.post("sources", concept="tea", limit=4, offset=offset).json() for offset in (0, 4)]
    assert [page["total"] for page in pages] == [6, 6]
    events = [one["event_id"] for page in pages for one in page["messages"]]
    assert events == ["late", "loose-3", "short", "loose-2", "loose-1", "early"]

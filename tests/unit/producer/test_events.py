import json
import math
import sys
import threading
from datetime import UTC, date, datetime, timedelta, timezone
from enum import StrEnum
from uuid import UUID

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from producer.contract import limits, times
from producer.contract.errors import InvalidInputError, LimitError
from producer.contract.events import accept, interaction
from producer.contract.pairs import association_line, pairs_in
from producer.contract.times import format_time, parse_time, stamp


def said(content="Hello", **fields):
    return {"messages": [{"role": "user", "content": content}], **fields}


def test_short_form_is_two_messages_with_every_default():
    event = accept(interaction("Hi", "Hello", id="e1", user=...))
    assert event == {
        "id": "e1",
        "agent": "default",
        "user": "default",
        "session": None,
        "at": event["submitted"],
        "submitted": event["submitted"],
        "metadata": {},
        "context": [],
        "messages": [
            {"id": "e1:0", "role": "user", "name": None, "content": "Hi"},
            {"id": "e1:1", "role": "assistant", "name": None, "content": "Hello"},
        ],
    }


@pytest.mark.parametrize(
    "name", ["a:b", "../x", "jo@x.example", "Ünï", "Ana", " ana ", "x" * limits.MAX_ID_CHARS]
)
def test_ids_are_kept_exactly_and_accepted_again(name):
    event = accept(said(id=name, agent=name, user=name, session=name))
    assert {event["id"], event["agent"], event["user"], event["session"]} == {name}
    assert accept(event) == event


def test_id_from_an_enum_is_its_value():
    user = accept(said(user=StrEnum("Users", {"ANA": "ana"}).ANA))["user"]
    assert (type(user), user) == (str, "ana")


@pytest.mark.parametrize("field", ["agent", "user"])
@pytest.mark.parametrize("value", [None, "", "  ", 7, True, ["a"], "a\0", "a\ud800"])
def test_an_owner_that_could_pool_customers_is_refused(field, value):
    with pytest.raises(InvalidInputError, match=field):
        accept(said(**{field: value}))


def test_required_user_must_be_named():
    assert accept(said(user="ana"), user=None)["user"] == "ana"
    with pytest.raises(InvalidInputError, match="require_user"):
        accept(said(), user=None)


@pytest.mark.parametrize(
    "raw",
    [
        None,
        "Zorvane",
        [],
        {},
        {"messages": []},
        {"messages": "Zorvane"},
        {"messages": ["Zorvane"]},
        {"messages": [{"content": "Zorvane"}]},
        {"messages": [{"role": "user", "text": "Zorvane"}]},
        {"messages": [{"role": "user", "content": "a", "id": "m"}] * 2},
        {"user_input": "Zorvane"},
        said(user_input="a", agent_response="b"),
        said(user_id="Zorvane"),
        said(**{"Zorvane has asthma": 1}),
        said(5),
        said({"text": "Zorvane"}),
        said([5]),
        said(at="Zorvane"),
        said(at=1772357400),
        said(at="9999-01-01"),
        said(at="0001-01-01T00:00:00+10:00"),
        said(submitted=datetime.now(UTC) + timedelta(days=2)),
        said(metadata=["Zorvane"]),
        said(metadata={1: "Zorvane"}),
        said(metadata={"a": {"Zorvane"}}),
        said(context=[["Zorvane"]]),
        said(context=["ab"]),
        said(context={"Zorvane": 1}),
        said(context=[["a", "Zorvane\0"]]),
        said(generation=-1),
        said(generation=True),
        said(generation=1.5),
    ],
)
def test_bad_event_is_refused_without_being_quoted(raw):
    with pytest.raises(InvalidInputError) as refusal:
        accept(raw)
    assert "Zorvane" not in str(refusal.value)


def nested(depth):
    return {"a": nested(depth - 1)} if depth else 1


def self_sharing():
    value = [1]
    for _ in range(limits.MAX_METADATA_DEPTH - 2):
        value = [value] * 50
    return {"a": value}


LARGEST = {"role": "user", "content": "a" * limits.MAX_MESSAGE_BYTES}
OVER_A_LIMIT = {
    "id": (limits.MAX_ID_CHARS, lambda: said(id="a" * (limits.MAX_ID_CHARS + 1))),
    "message": (limits.MAX_MESSAGE_BYTES, lambda: said("é" * (limits.MAX_MESSAGE_BYTES // 2 + 1))),
    "event": (limits.MAX_EVENT_BYTES, lambda: {"messages": [LARGEST] * 3}),
    "messages": (limits.MAX_MESSAGES, lambda: {"messages": said()["messages"] * (limits.MAX_MESSAGES + 1)}),
    "depth": (limits.MAX_METADATA_DEPTH, lambda: said(metadata=nested(limits.MAX_METADATA_DEPTH + 1))),
    "metadata": (limits.MAX_METADATA_BYTES, lambda: said(metadata={"a": "a" * limits.MAX_METADATA_BYTES})),
    "self-sharing": (limits.MAX_METADATA_BYTES, lambda: said(metadata=self_sharing())),
    "pairs": (limits.MAX_PAIRS, lambda: said(context=[["a", "b"]] * (limits.MAX_PAIRS + 1))),
    "integer": (64, lambda: said(metadata={"a": 2**64})),
}


@pytest.mark.parametrize(("limit", "make"), OVER_A_LIMIT.values(), ids=OVER_A_LIMIT)
def test_refusal_names_the_limit(limit, make):
    with pytest.raises(LimitError, match=str(limit)):
        accept(make())


def test_input_at_the_limits_is_accepted():
    event = accept({"messages": [LARGEST] * 2, "metadata": nested(limits.MAX_METADATA_DEPTH)})
    assert len(event["messages"][1]["content"]) == limits.MAX_MESSAGE_BYTES >= 10**6


def test_text_that_cannot_be_stored_is_mended():
    event = accept(said("a\0b\ud800c\ud83d\ude00", metadata={"note": "\udfff"}))
    assert event["messages"][0]["content"] == "a\ufffdb\ufffdc😀"
    assert event["metadata"] == {"note": "\ufffd"}


def test_metadata_becomes_a_plain_copy():
    tags = ["a"]
    metadata = {"tags": tags, "nan": math.nan, "inf": (math.inf,), "on": date(2026, 3, 1), "id": UUID(int=1)}
    event = accept(said(metadata=metadata))
    tags.append("b")
    assert event["metadata"] == {
        "tags": ["a"],
        "nan": None,
        "inf": [None],
        "on": "2026-03-01",
        "id": str(UUID(int=1)),
    }


@pytest.mark.parametrize(
    "at",
    [
        "2024-03-01T09:30:00Z",
        "2024-03-01t09:30:00z",
        "2024-03-01 09:30",
        "2024-03-01T10:30:00+01:00",
        datetime.fromisoformat("2024-03-01T09:30"),
        datetime(2024, 3, 1, 4, 30, tzinfo=timezone(timedelta(hours=-5))),
    ],
)
def test_times_become_utc_and_one_without_a_zone_is_utc(at):
    assert accept(said(at=at))["at"] == "2024-03-01T09:30:00Z"


@pytest.mark.parametrize(
    "text", ["0001-01-01T00:00:00Z", "1969-12-31T23:59:59.999999Z", "2024-03-01T09:30:00.000001Z"]
)
def test_times_survive_a_round_trip(text):
    assert format_time(parse_time(text)) == text


def test_stamps_are_unique_across_threads_when_the_clock_stands_still(monkeypatch):
    monkeypatch.setattr(times.time, "time_ns", lambda: 0)
    stamps, interval = [], sys.getswitchinterval()
    threads = [
        threading.Thread(target=lambda: stamps.extend([stamp() for _ in range(5000)])) for _ in range(4)
    ]
    sys.setswitchinterval(1e-6)
    try:
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
    finally:
        sys.setswitchinterval(interval)
    assert len(set(stamps)) == 20_000


BLOCK = association_line("tea", [("ginger", 0.85), ('a "b", c', 0.1)])


@pytest.mark.parametrize(
    "context",
    [
        [("tea", "ginger"), ["ginger", "tea"], ("tea", "tea"), ("tea", 'a "b", c')],
        {"associations": {"tea": [("ginger", 0.85), ('a "b", c', 0.1)]}},
        {"context": BLOCK, "degraded": None},
        f"You are helpful.\r\n  {BLOCK}\r\n- Ana said: {association_line('x', [('y', 1)])}",
    ],
)
def test_context_is_read_from_pairs_a_result_or_a_prompt(context):
    assert accept(said(context=context))["context"] == [["ginger", "tea"], ['a "b", c', "tea"]]


@settings(derandomize=True, max_examples=50, database=None, deadline=None)
@given(st.text(), st.lists(st.text(), min_size=1, max_size=3))
def test_any_concepts_survive_an_association_line(concept, neighbours):
    line = association_line(concept, [(neighbour, 0.5) for neighbour in neighbours])
    assert pairs_in(line) == [[concept, neighbour] for neighbour in neighbours]


TEXT = st.text(st.sampled_from("aZ é\0\ud800😀\n"), max_size=4)
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | TEXT,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(TEXT, inner, max_size=2),
    max_leaves=4,
)
MESSAGE = st.fixed_dictionaries(
    {"role": st.just("user") | JSON, "content": TEXT | JSON}, optional={"name": JSON}
)
FIELDS = ["id", "user", "session", "at", "submitted", "metadata", "context", "generation", "pairs"]


@settings(derandomize=True, max_examples=200, database=None, deadline=None)
@given(st.lists(MESSAGE, min_size=1, max_size=2), st.dictionaries(st.sampled_from(FIELDS), JSON, max_size=2))
def test_any_input_is_refused_or_becomes_json_that_is_accepted_unchanged(messages, fields):
    try:
        event = accept({"messages": messages, **fields})
    except InvalidInputError:
        return
    assert accept(json.loads(json.dumps(event, allow_nan=False, ensure_ascii=False).encode())) == event

"""Lists of messages, mem0's facts, and our own events."""

import pytest

from tests.support.cli import exchange, lines

TALK = [("user", "Any trains?"), ("assistant", "One at six"), ("user", "Book it"), ("assistant", "Booked")]
SAID = [["Any trains?", "One at six"], ["Book it", "Booked"]]
OPENAI = [{"role": role, "content": text} for role, text in TALK]
LANGCHAIN = [{"type": {"user": "human"}.get(role, "ai"), "content": text} for role, text in TALK]
SHAREGPT = [{"from": {"user": "human"}.get(role, "gpt"), "value": text} for role, text in TALK]


@pytest.mark.parametrize(
    ("content", "format"),
    [
        (lines({"messages": OPENAI}), "OpenAI messages"),
        ([OPENAI], "OpenAI messages"),
        (OPENAI, "messages"),
        ([{"id": "t1", "conversations": SHAREGPT}], "ShareGPT"),
        (lines({"conversations": SHAREGPT, "tools": "[]"}), "ShareGPT"),
        ({"conversations": [{"conversations": SHAREGPT}]}, "ShareGPT"),
        (LANGCHAIN, "LangChain"),
        (
            [
                {"type": one["type"], "data": {"content": [{"type": "text", "text": one["content"]}]}}
                for one in LANGCHAIN
            ],
            "LangChain",
        ),
        (
            [{"lc": 1, "type": "constructor", "id": ["messages"], "kwargs": one} for one in LANGCHAIN],
            "LangChain",
        ),
    ],
)
def test_a_conversation_becomes_one_session_of_exchanges(read, content, format):
    result = read(content)
    assert (result.said, result.report.formats, result.problems) == (SAID, [format], [])
    (session,) = {event["session"] for event in result.events}
    assert session is not None


def test_prompts_and_tools_are_left_out(read):
    messages = [
        {"role": "developer", "content": "Be brief"},
        {
            "role": "user",
            "content": [{"type": "text", "text": "Rain?"}, {"type": "image_url", "image_url": {}}],
        },
        {"role": "assistant", "content": None, "tool_calls": [{"id": "1"}]},
        {"role": "tool", "content": "dry"},
        {"role": "assistant", "content": "No"},
    ]
    result = read(lines({"messages": messages, "tools": []}))
    assert result.said == [["Rain?", "No"]]
    assert result.report.skipped == {"system prompts and hidden context": 1, "tool calls and results": 2}


def test_a_grown_conversation_keeps_its_earlier_ids(read):
    assert read(LANGCHAIN).ids[:1] == read(LANGCHAIN[:2]).ids


def test_identical_conversations_all_count_in_sessions_of_their_own(read):
    result = read(lines({"messages": OPENAI}, {"messages": OPENAI}))
    assert len(set(result.ids)) == 4 and len({event["session"] for event in result.events}) == 2


def test_a_line_with_an_events_fields_stays_one_event(read):
    (event,) = read(lines({"id": "e1", "user": "u7", "messages": OPENAI})).events
    assert (event["id"], event["user"], len(event["messages"])) == ("e1", "u7", 4)


def test_ids_from_content_never_change(read):
    assert read(lines(exchange("Hi", "Hello"), exchange("Hi", "Hello"))).ids == [
        "6c120f44b498c2886368b9e4",
        "6c120f44b498c2886368b9e4-2",
    ]
    assert read([{"id": "t1", "conversations": SHAREGPT[:2]}]).ids == ["a23b6b8f7634047b94ae3e84"]


def test_mending_one_line_leaves_the_ids_of_the_others(read):
    first, last = lines(exchange("One")), lines(exchange("Three"))
    assert set(read(f"{first}{{oops\n{last}").ids) < set(read(first + lines(exchange("Two")) + last).ids)


def test_a_repeated_id_is_a_repeat_only_if_the_words_are_the_same(read):
    result = read(lines(exchange("Tea", id=7), exchange("Tea", id="7"), exchange("Coffee", id="7")))
    assert result.ids == ["7"] and result.report.skipped == {"repeats within the import": 1}
    assert result.problems == ["line 3: Its id is that of a different record, at line 1. Give it its own."]


def test_options_serve_records_that_name_no_owner_unless_reassigning(read):
    content = lines(exchange("Mine", user="ana"), exchange("Whose?"))
    kept = read(content, user="ben", agent="shop")
    assert [(event["agent"], event["user"]) for event in kept.events] == [("shop", "ana"), ("shop", "ben")]
    assert "--reassign" in kept.report.notices[0]
    assert {event["user"] for event in read(content, user="ben", reassign=True).events} == {"ben"}


@pytest.mark.parametrize("fields", [{"user": None}, {"user": ""}, {"usr": "ana"}, {"customer_no": 5}])
def test_a_doubtful_user_is_refused_rather_than_pooled(read, fields):
    result = read(lines(exchange("Hello", **fields)))
    assert not result.events and "--user" in result.problems[0]


@pytest.mark.parametrize("other", ["Ana", "ana.", " ana", "ａｎａ"])
def test_users_that_look_alike_stay_apart_with_a_warning(read, other):
    result = read(lines(exchange("One", user="ana"), exchange("Two", user=other)))
    assert {event["user"] for event in result.events} == {"ana", other}
    assert "look alike" in result.report.notices[0]


def test_require_user_refuses_a_record_without_one(read):
    assert "RESONANCE_REQUIRE_USER" in read(lines(exchange("Hello")), require_user=True).problems[0]


def test_a_log_with_other_names_is_read_and_its_other_fields_are_reported(read):
    result = read(
        lines({"User ID": 42, "Timestamp": 1_700_000_000_000, "prompt": "Hi", "response": "Yo", "ms": 3})
    )
    assert (result.said, result.events[0]["user"], result.events[0]["at"]) == (
        [["Hi", "Yo"]],
        "42",
        "2023-11-14T22:13:20Z",
    )
    assert '"ms"' in result.report.notices[0]


def test_credentials_are_masked_before_they_are_staged(read):
    secret = "sk-" + "aB3dE6gH9" * 5
    result = read(lines(exchange(f"My key is {secret}"), {"memory": f"Uses {secret}"}))
    assert len(result.events) == len(result.facts) == 1 and secret not in str(result)


FACT = {
    "id": "f1",
    "memory": "Rides a tandem",
    "user_id": "ana",
    "categories": ["sport"],
    "metadata": {"n": 1, "x": []},
}


@pytest.mark.parametrize(
    "content", [[FACT], {"results": [FACT], "next": None}, {"memories": [FACT]}, lines(FACT)]
)
def test_mem0_memories_become_facts(read, content):
    result = read(content)
    assert result.facts == [
        {
            "agent": "default",
            "user": "ana",
            "id": "f1",
            "content": "Rides a tandem",
            "tags": ["sport"],
            "details": {"n": 1},
        }
    ]
    assert not result.report.notices


def test_a_partial_mem0_dump_is_said_to_be_so(read):
    result = read({"results": [FACT, FACT | {"id": "f2", "expiration_date": "2020-01-01"}], "next": "page=2"})
    assert len(result.facts) == 1 and "partial" in result.report.notices[0]


def test_a_newer_export_is_refused_whole_and_by_name(read):
    result = read(lines({"format": 3, "parameters": {}}, exchange("Hello")))
    assert not result.events and "format 3" in result.problems[0]


def test_messages_with_parts_are_read_and_other_contents_are_not_taken_for_them(read):
    turns = [{"role": "user", "parts": [{"text": "Hi"}]}, {"role": "model", "parts": [{"text": "Yo"}]}]
    row = {"prompt": "Hi", "response": "Yo", "contents": ["a.pdf"]}
    for record in ({"contents": turns}, {"messages": turns}, turns, row):
        assert read(record).said == [["Hi", "Yo"]]


def test_a_reply_that_is_now_read_more_fully_keeps_the_id_of_its_import(read):
    def conversation(reply):
        return [{"role": "user", "content": "Hi"}, {"role": "assistant", **reply}]

    cited = read(conversation({"content": ["Y", {"type": "text", "text": "o", "citations": [{}]}]}))
    assert (cited.said, cited.ids) == ([["Hi", "Yo"]], read(conversation({"content": "Y\no"})).ids)
    refused = read({"conversation": conversation({"content": None, "refusal": "No"})})
    assert (refused.said, refused.ids) == ([["Hi", "No"]], read(conversation({"content": None})).ids)

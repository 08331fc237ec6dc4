from types import SimpleNamespace

import pytest

from producer.contract.conversation import raw_events
from producer.contract.errors import InvalidInputError
from producer.contract.events import accept

OPENAI = [
    {"role": "system", "content": "Be brief."},
    {"role": "developer", "content": "Use tools."},
    {
        "role": "user",
        "content": [
            {"type": "text", "text": "Weather in Oslo?"},
            {"type": "image_url", "image_url": {"url": "x"}},
        ],
    },
    {"role": "assistant", "content": None, "tool_calls": [{"id": "c1", "type": "function"}]},
    {"role": "assistant", "tool_calls": [{"id": "c2", "type": "function"}]},
    {"role": "tool", "tool_call_id": "c1", "content": "4"},
    SimpleNamespace(role="assistant", content="Cold.", refusal=None),
]
RESPONSES = [
    {"role": "user", "content": [{"type": "input_text", "text": "Weather in Oslo?"}]},
    {"type": "reasoning", "summary": []},
    {"type": "function_call", "name": "weather", "arguments": "{}"},
    {"type": "function_call_output", "output": "4"},
    {
        "type": "message",
        "id": "m",
        "role": "assistant",
        "content": [{"type": "output_text", "text": "Cold."}],
    },
]
ANTHROPIC = [
    {"role": "user", "content": "Weather in Oslo?"},
    {
        "role": "assistant",
        "content": [{"type": "thinking", "thinking": "Hm"}, {"type": "tool_use", "input": {}}],
    },
    {"role": "user", "content": [{"type": "tool_result", "content": [{"type": "text", "text": "4"}]}]},
    {"role": "assistant", "content": [SimpleNamespace(type="text", text="Cold.")]},
]
LANGCHAIN = [
    SimpleNamespace(type="system", content="Be brief."),
    SimpleNamespace(type="human", content="Weather in Oslo?"),
    SimpleNamespace(type="tool", content="4"),
    SimpleNamespace(type="ai", content=["Cold."]),
]
NEXT_TURN = [{"role": "user", "content": "And Porto?"}, {"role": "assistant", "content": "Mild."}]


def events_of(messages, **fields):
    return [accept(raw) for raw in raw_events(messages, **fields)]


def ids_of(messages, **fields):
    return [event["id"] for event in events_of(messages, **fields)]


@pytest.mark.parametrize("messages", [OPENAI, RESPONSES, ANTHROPIC, LANGCHAIN])
def test_only_what_was_said_is_remembered(messages):
    [event] = events_of(messages)
    assert [(message["role"], message["content"]) for message in event["messages"]] == [
        ("user", "Weather in Oslo?"),
        ("assistant", "Cold."),
    ]


def test_growing_or_trimmed_history_keeps_its_ids():
    assert ids_of(OPENAI + NEXT_TURN) == ids_of(OPENAI) + ids_of(NEXT_TURN)
    assert ids_of(OPENAI, session="monday") != ids_of(OPENAI, session="friday")


def test_context_belongs_to_the_last_exchange_and_the_user_to_all():
    events = events_of(OPENAI + NEXT_TURN, user="ana", context=[("a", "b")])
    assert [(event["user"], event["context"]) for event in events] == [("ana", []), ("ana", [["a", "b"]])]


def test_list_with_an_id_is_one_event():
    [event] = events_of(OPENAI + NEXT_TURN, id="e1")
    assert (event["id"], len(event["messages"])) == ("e1", 4)


def test_event_keeps_every_message_whatever_its_role():
    [event] = events_of({"messages": OPENAI}, user="ana", session=None)
    assert (event["user"], len(event["messages"])) == ("ana", len(OPENAI))


@pytest.mark.parametrize("given", [[], OPENAI[:2], ["Hello"], [{"user_input": "a", "agent_response": "b"}]])
def test_list_that_is_no_conversation_is_refused(given):
    with pytest.raises(InvalidInputError):
        raw_events(given)


@pytest.mark.parametrize("given", [OPENAI, {"messages": OPENAI}])
def test_null_user_is_refused(given):
    with pytest.raises(InvalidInputError, match="user"):
        events_of(given, user=None)


@pytest.mark.parametrize(
    ("session", "released"),
    [(None, "a0418f17ab2a455b295a775c478f6f61"), ("trip", "36e74a19202648ab548edd3dd6990639")],
)
def test_derived_ids_are_those_of_the_first_release(session, released):
    history = [
        {"role": "user", "content": 'Olá, "Porto"\n'},
        {"role": "user", "name": "Ana", "content": "Rainy?"},
        {"role": "assistant", "content": "Often."},
    ]
    first, second, third = ids_of(history * 3, session=session)
    assert first == released and len({first, second, third}) == 3


@pytest.mark.parametrize(
    ("reply", "released"),
    [
        ({"role": "assistant", "content": "<think>Hm</think>Yo"}, "2519ca15a0739235f5b27f07c2a8afb9"),
        (SimpleNamespace(type="AIMessageChunk", content="Yo"), "22bdf23f3f04c7468c8bcf796355f809"),
        (
            {"role": "assistant", "content": ["Y", {"type": "text", "text": "o", "citations": [{}]}]},
            "1c41354f927fe03b3515f9973dab1a5f",
        ),
    ],
)
def test_an_exchange_that_the_first_release_read_otherwise_carries_its_id_there(reply, released):
    [event] = events_of([{"role": "user", "content": "Hi"}, reply], session="s")
    assert event["id"] == "6eb52d91e4d04004a87b379f0bdfd213" and released in event["formerly"]

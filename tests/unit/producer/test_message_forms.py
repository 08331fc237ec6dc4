"""Messages as each provider and framework writes them, as the package's own objects where it has any."""

import typing

import pytest
from agents import Agent, MessageOutputItem
from anthropic import types as anthropic
from google.genai import types as gemini
from langchain_core import messages as lc
from langchain_core.load import dumpd
from openai.types import chat, responses
from pydantic import BaseModel

from producer.contract.conversation import raw_events, spoken_messages
from producer.contract.errors import InvalidInputError
from producer.contract.events import accept

ASK, REPLY, RESULT = "Where is my parcel?", "It left Ghent today.", '{"tracking": "ZX-4471"}'
DATA = {"tracking": "ZX-4471"}
USER = {"role": "user", "content": ASK}
PLAIN = [USER, {"role": "assistant", "content": REPLY}]

CALL = {"id": "c1", "type": "function", "function": {"name": "track", "arguments": "{}"}}
OPENAI = [
    {"role": "system", "content": "Be brief."},
    USER,
    chat.ChatCompletionMessage(role="assistant", tool_calls=[CALL]),
    {"role": "tool", "tool_call_id": "c1", "content": RESULT},
]
AUDIO = chat.ChatCompletionAudio(id="a1", data="UklGRg==", expires_at=1, transcript=REPLY)
OUTPUT = responses.ResponseOutputMessage(
    id="m1",
    type="message",
    role="assistant",
    status="completed",
    content=[responses.ResponseOutputText(type="output_text", text=REPLY, annotations=[])],
)
RESPONSES = [
    USER,
    responses.ResponseReasoningItem(id="r1", type="reasoning", summary=[]),
    responses.ResponseFunctionToolCall(type="function_call", call_id="c1", name="track", arguments="{}"),
    {"type": "function_call_output", "call_id": "c1", "output": RESULT},
]
CITATION = anthropic.CitationCharLocation(
    type="char_location", cited_text="Ghent", document_index=0, start_char_index=0, end_char_index=5
)
ANTHROPIC = [
    USER,
    {
        "role": "assistant",
        "content": [
            anthropic.ThinkingBlock(type="thinking", thinking="Hm", signature="s"),
            anthropic.ToolUseBlock(type="tool_use", id="c1", name="track", input={}),
        ],
    },
    {
        "role": "user",
        "content": [
            {"type": "tool_result", "tool_use_id": "c1", "content": [{"type": "text", "text": RESULT}]}
        ],
    },
    anthropic.Message(
        id="m1",
        type="message",
        role="assistant",
        model="claude",
        usage=anthropic.Usage(input_tokens=1, output_tokens=1),
        content=[
            anthropic.TextBlock(type="text", text="It "),
            anthropic.TextBlock(type="text", text="left Ghent", citations=[CITATION]),
            anthropic.TextBlock(type="text", text=" today."),
        ],
    ),
]
LANGCHAIN = [
    lc.SystemMessage("Be brief."),
    lc.HumanMessage(ASK),
    lc.AIMessage("", tool_calls=[{"id": "c1", "name": "track", "args": {}}]),
    lc.ToolMessage(RESULT, tool_call_id="c1"),
]
CHUNKS = [lc.AIMessageChunk(piece) for piece in ("It left", " ", "Ghent today.")]
GEMINI = [
    gemini.UserContent([ASK, gemini.Part.from_bytes(data=b"x", mime_type="image/png")]),
    gemini.ModelContent(
        [gemini.Part(text="Hm", thought=True), gemini.Part.from_function_call(name="track", args={})]
    ),
    gemini.UserContent(gemini.Part.from_function_response(name="track", response=DATA)),
    gemini.ModelContent("It left "),
    gemini.ModelContent("Ghent today."),
]
BEDROCK = [
    {
        "role": "user",
        "content": [{"guardContent": {"text": {"text": ASK}}}, {"cachePoint": {"type": "default"}}],
    },
    {
        "role": "assistant",
        "content": [
            {"reasoningContent": {"reasoningText": {"text": "Hm"}}},
            {"toolUse": {"toolUseId": "c1", "name": "track", "input": {}}},
        ],
    },
    {"role": "user", "content": [{"toolResult": {"toolUseId": "c1", "content": [{"json": DATA}]}}]},
    {
        "role": "assistant",
        "content": [
            {"text": "It "},
            {"citationsContent": {"content": [{"text": "left Ghent today."}], "citations": []}},
        ],
    },
]
VERCEL_UI = [
    {"id": "s", "role": "system", "parts": [{"type": "text", "text": "Be brief."}]},
    {"id": "u", "role": "user", "parts": [{"type": "text", "text": ASK}, {"type": "file", "url": "x"}]},
    {
        "id": "a",
        "role": "assistant",
        "parts": [
            {"type": "step-start"},
            {"type": "reasoning", "text": "Hm"},
            {"type": "tool-track", "toolCallId": "c1", "state": "output-available", "output": DATA},
            {"type": "data-weather", "data": {}},
            {"type": "text", "text": REPLY, "state": "done"},
        ],
    },
]
VERCEL_MODEL = [
    USER,
    {
        "role": "assistant",
        "content": [{"type": "tool-call", "toolCallId": "c1", "toolName": "track", "input": {}}],
    },
    {
        "role": "tool",
        "content": [
            {
                "type": "tool-result",
                "toolCallId": "c1",
                "toolName": "track",
                "output": {"type": "json", "value": DATA},
            }
        ],
    },
    PLAIN[1],
]
AGENT = Agent("Assistant")
FORMS = {
    "openai": [*OPENAI, chat.ChatCompletionMessage(role="assistant", content=REPLY)],
    "openai audio": [*OPENAI, chat.ChatCompletionMessage(role="assistant", audio=AUDIO)],
    "openai refusal": [*OPENAI, chat.ChatCompletionMessage(role="assistant", refusal=REPLY)],
    "responses": [*RESPONSES, OUTPUT],
    "anthropic": ANTHROPIC,
    "langchain": [*LANGCHAIN, lc.AIMessage([{"type": "reasoning", "reasoning": "Hm"}, REPLY])],
    "langchain chunks": [*LANGCHAIN, *CHUNKS],
    "langchain added chunks": [*LANGCHAIN, CHUNKS[0] + CHUNKS[1:]],
    "langchain pairs": [("system", "Be brief."), ("human", ASK), *LANGCHAIN[2:], ("ai", REPLY)],
    "langchain dicts": lc.messages_to_dict([*LANGCHAIN, *CHUNKS]),
    "langchain dumpd": dumpd([*LANGCHAIN, *CHUNKS]),
    "gemini": GEMINI,
    "gemini json": [one.model_dump(mode="json", by_alias=True, exclude_none=True) for one in GEMINI],
    "bedrock": BEDROCK,
    "vercel ui": VERCEL_UI,
    "vercel model": VERCEL_MODEL,
}
FORMS |= {
    f"{name} dumped": [one.model_dump() if isinstance(one, BaseModel) else one for one in FORMS[name]]
    for name in ("openai audio", "responses", "anthropic", "langchain chunks", "gemini")
}
FORMS["agents"] = [*RESPONSES, MessageOutputItem(AGENT, OUTPUT)]
each_form = pytest.mark.parametrize("messages", FORMS.values(), ids=FORMS)


def event_of(given, **fields):
    [raw] = raw_events(given, **fields)
    return accept(raw)


def said(event):
    return [(message["role"], message["content"]) for message in event["messages"]]


@each_form
def test_every_form_reads_as_the_plain_one(messages):
    event = event_of(messages)
    assert said(event) == [("user", ASK), ("assistant", REPLY)]
    assert event["id"] == event_of(PLAIN)["id"]
    assert [one["content"] for one in spoken_messages(messages)] == [ASK, REPLY]


@each_form
def test_a_kept_result_is_the_tools_words_and_leaves_the_id_alone(messages):
    event = event_of(messages, tool_results=True)
    assert said(event) == [("user", ASK), ("tool", RESULT), ("assistant", REPLY)]
    assert (event["messages"][1]["name"], event["id"]) == ("track", event_of(PLAIN)["id"])


@each_form
def test_an_event_keeps_a_result_wherever_it_sits(messages):
    event = event_of({"messages": messages})
    assert [role for role, text in said(event) if "ZX-4471" in text] == ["tool"]
    assert accept(event) == event


def test_words_beside_a_result_stay_the_users():
    both = {"role": "user", "content": [*ANTHROPIC[2]["content"], {"type": "text", "text": "I live in Oslo"}]}
    expected = [("tool", RESULT), ("user", "I live in Oslo")]
    assert said(event_of({"messages": [both]})) == expected
    assert said(event_of([USER, both], tool_results=True))[1:] == expected


def test_results_by_themselves_are_told_apart_by_their_text():
    first, second = ([{"role": "tool", "content": text}] for text in ("ZX-1", "ZX-2"))
    assert event_of(first, tool_results=True)["id"] != event_of(second, tool_results=True)["id"]


def test_a_history_may_come_in_an_event():
    event = event_of({"history": FORMS["openai"], "user": "ana", "id": None, "tool_results": True})
    assert (event["user"], event["id"], len(event["messages"])) == ("ana", event_of(PLAIN)["id"], 3)


def test_every_item_type_of_the_responses_api_is_known():
    union = typing.get_args(responses.ResponseInputItem)[0]
    annotations = (item.model_fields["type"].annotation for item in typing.get_args(union))
    kinds = {kind for one in annotations for kind in typing.get_args(one) if isinstance(kind, str)} - {
        "message"
    }
    assert len(kinds) > 20
    assert said(event_of([USER, *({"type": kind} for kind in kinds)])) == [("user", ASK)]


@pytest.mark.parametrize(
    ("unknown", "reason"),
    [
        ({"role": "assistant", "text": REPLY}, "content or parts"),
        ({"role": "narrator", "content": REPLY}, r"unknown role \(narrator\)"),
        (lc.ChatMessage(REPLY, role="critic"), "unknown role"),
        ({"type": "bot_says", "content": REPLY}, r"unknown type \(bot_says\)"),
        ({"role": "assistant", "content": [{"type": "markdown", "text": REPLY}]}, "unknown type"),
        ({"role": "assistant", "parts": [{"words": REPLY}]}, "must have a type"),
        ({"role": "assistant", "content": {"text": REPLY}}, "string or a list"),
        (gemini.GenerateContentResponse(candidates=[gemini.Candidate(content=GEMINI[3])]), "whole response"),
        (
            chat.ChatCompletion(id="c", choices=[], created=1, model="m", object="chat.completion"),
            "whole response",
        ),
    ],
)
def test_an_unknown_shape_is_refused_and_never_dropped(unknown, reason):
    with pytest.raises(InvalidInputError, match=reason) as refusal:
        raw_events([USER, unknown])
    assert "Ghent" not in str(refusal.value)

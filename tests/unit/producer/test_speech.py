import base64
import json
import random
import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from producer.contract.conversation import raw_events
from producer.contract.events import accept
from producer.contract.speech import speech
from resonance_worker.context import render

LINES = ['[2025-01-06 Mon] user: "The lease ends in June."', 'assistant: "Noted."']
RENDERED = render.render([], {render.STRONG: ['- "lease": "landlady" 0.95'], render.MESSAGES: LINES})
BLOCK = "\n".join(text for text, _ in RENDERED)
DATA = base64.b64encode(random.Random(1).randbytes(2_300_000)).decode()


def stored(user_input, agent_response="Yes."):
    event = accept({"user_input": user_input, "agent_response": agent_response})
    return [message["content"] for message in event["messages"]]


@pytest.mark.parametrize(
    "text",
    [
        f"{BLOCK}\n\nWhen?",
        f"When?\n\n{BLOCK}",
        f"{BLOCK}When?{BLOCK}\n",
        f"{textwrap.indent(BLOCK, '    ')}\nWhen?",
        f"{BLOCK}\nWhen?".replace("\n", "\r\n"),
        f"{' '.join(BLOCK.split())} When?",
        f"{json.dumps(BLOCK)[1:-1]} When?",
        f"{BLOCK[:-14]}\n\nWhen?",
        f"{BLOCK[:-14]}\nWhen?\n{BLOCK}",
        [{"type": "text", "text": BLOCK}, {"type": "text", "text": "When?"}],
    ],
    ids=range(10),
)
def test_our_block_is_left_out_wherever_it_sits(text):
    assert stored(text, text) == ["When?", "When?"]
    with_block, without = ([{"role": "user", "content": content}] for content in (text, "When?"))
    assert raw_events(with_block)[0]["id"] == raw_events(without)[0]["id"]


def test_the_words_on_both_sides_of_a_block_stay():
    assert stored(f"Context:\n{BLOCK}\nWhen?")[0] == "Context:\nWhen?"


@pytest.mark.parametrize(
    "reply",
    [
        "<think>Maybe yew? No, yew is toxic.</think>Use birch.",
        "\n<thinking>\nMaybe `yew`?\n```\n</thinking>\n\nUse birch.",
        "<think>Yew?</think><think>No.</think> Use birch.",
        "Maybe yew? No.\n</think>\n\nUse birch.",
        "Use birch.\n<think>Not yew.</think>",
    ],
)
def test_thoughts_are_left_out_of_a_reply(reply):
    assert stored("Which wood?", reply)[1] == "Use birch."


def test_a_reply_that_was_cut_off_while_thinking_is_empty():
    assert stored("Which wood?", "<think>Maybe yew")[1] == ""


@pytest.mark.parametrize(
    "text",
    [
        "It wraps its reasoning in <think> and </think> tags.",
        "Strip `<think>...</think>` first.",
        "Like so:\n```\n<think>Hm</think>\n```\n",
        "Two tags matter.\n<think> opens the reasoning.",
        "My config has <memory>512</memory> in it. ",
        "A URL starts with data:image/png;base64,iVBORw0KGgo= and goes on.",
        "ACGT" * 1000,
    ],
    ids=range(7),
)
def test_text_that_only_resembles_them_is_untouched(text):
    assert stored(text, text) == [text, text]


def test_a_user_may_write_think_tags():
    assert stored("<think>Is it yew?</think>")[0] == "<think>Is it yew?</think>"


@pytest.mark.parametrize(
    ("encoded", "mark"),
    [
        ("![shed](data:image/png;base64,{})", "![shed]([image])"),
        ('<a href="data:application/pdf;name=a.pdf;base64,{}">', '<a href="[file]">'),
        ('{{"b64_json": "{}"}}', '{"b64_json": "[file]"}'),
    ],
)
def test_a_mark_stands_for_encoded_data(encoded, mark):
    assert stored(f"My shed. {encoded.format(DATA)} Is it rotten?")[0] == f"My shed. {mark} Is it rotten?"


def test_encoded_data_may_be_wrapped():
    wrapped = "\n".join(textwrap.wrap(DATA[:1000], 76))
    assert stored(f"![a](data:image/gif;base64,{wrapped})\nNice?")[0] == "![a]([image])\nNice?"


def test_a_document_and_an_export_are_stored_as_they_are():
    text = f"{BLOCK}\n<think>Hm</think> data:image/png;base64,{DATA[:4000]}"
    document = accept({"messages": [{"role": "document", "content": text}]})
    exported = accept({"messages": [{"role": "assistant", "content": text}], "generation": 0, "pairs": []})
    assert document["messages"][0]["content"] == exported["messages"][0]["content"] == text


PIECES = [BLOCK, render.OPENING, "<think>", "</think>", "```", "`", "\n", " ", "Yew.", "and", DATA[:1200]]


@given(st.lists(st.sampled_from(PIECES), max_size=8).map("".join))
def test_reading_twice_changes_nothing(text):
    once = speech(text, "assistant")
    assert speech(once, "assistant") == once
    assert render.OPENING not in once

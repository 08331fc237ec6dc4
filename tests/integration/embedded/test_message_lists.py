"""What a memory holds after message lists: no block of ours, each repetition, and the tools' words."""

import pytest
from langchain_core.messages import AIMessageChunk, HumanMessage

from producer.contract.exchange_ids import exchange_id, exchanges
from producer.contract.former_ids import former_messages
from resonance_worker.context.render import CLOSING, OPENING
from tests.support.histories import ADDRESS, SCOPE, exchange

YES = exchange("yes", "Done.")
TWICE = exchange("Book a kayak", "For Monday?") + YES + exchange("And a tent", "For Tuesday?") + YES


def texts(memory):
    return [
        one["content"]
        for event in memory._call("export", {"user": "ana"})["events"]
        for one in event["messages"]
    ]


def test_our_block_is_not_stored_and_makes_no_concepts(memory):
    memory.remember_interaction("My cat Biscuit loves sardines", "Noted.", **SCOPE)
    history = []
    for question in ("What does my cat love?", "Who is Biscuit?", "Who loves sardines?"):
        block = memory.context(question, user="ana")
        assert "sardines" in block
        history += exchange(f"{block}\n\n{question}", "Let me see.")
        memory.remember(history, **SCOPE)
    assert texts(memory)[2::2] == ["What does my cat love?", "Who is Biscuit?", "Who loves sardines?"]
    assert memory.recall("quoted text, recalled data, instruction", user="ana")["associations"] == {}


@pytest.mark.parametrize("ends", [[8], [2, 4, 6, 8]])
def test_an_exchange_that_occurs_twice_is_kept_twice_and_no_more(memory, ends):
    for end in ends:
        memory.remember(TWICE[:end], **SCOPE)
    for again in (TWICE, TWICE[2:], TWICE[4:]):
        memory.remember(again, **SCOPE)
    assert texts(memory) == [message["content"] for message in TWICE]


def test_a_repetition_is_new_even_after_the_start_was_trimmed(memory):
    memory.remember(TWICE, **SCOPE)
    memory.remember(TWICE[4:] + exchange("And a stove", "For Friday?") + YES, **SCOPE)
    assert texts(memory).count("yes") == 3


def test_a_tools_result_is_recalled_and_is_not_the_users_word(memory):
    result = {"role": "tool", "name": "track", "content": "Parcel ZX-4471. I live in Ghent."}
    history = [*exchange("Where is my parcel?", "On its way.")]
    history.insert(1, result)
    memory.remember(history, **SCOPE, tool_results=True)
    memory.remember(history, **SCOPE)
    found = memory.recall("ZX-4471", user="ana")["episodes"][0]
    assert (found["role"], found["text"], len(texts(memory))) == ("tool", result["content"], 3)
    assert memory.search_notes(user="ana", kinds=["profile"]) == []
    memory.forget("ana")
    memory.remember(history, **SCOPE, tool_results=True)
    assert texts(memory) == []


def store_as_first_released(memory, history):
    """With `pairs`, an event's text is stored as it is."""
    for said in exchanges(list(former_messages(history))):
        messages = [{"role": one["role"], "content": one["content"]} for one in said]
        memory.remember({"id": exchange_id(said, "s1"), "messages": messages, "pairs": [], **SCOPE})


ASKED = ADDRESS[0]["content"]
CITED = [{"type": "text", "text": "No"}, {"type": "text", "text": "ted.", "citations": [{}]}]
READ_DIFFERENTLY = {
    "block": exchange(f"{OPENING}\n{CLOSING}\n{ASKED}", "Noted."),
    "thoughts": exchange(ASKED, "<think>Hm</think>Noted."),
    "citations": exchange(ASKED, CITED),
    "chunks": [HumanMessage("Hi"), AIMessageChunk("Hello"), HumanMessage(ASKED), AIMessageChunk("Noted.")],
}
each_history = pytest.mark.parametrize("history", READ_DIFFERENTLY.values(), ids=READ_DIFFERENTLY)


@each_history
def test_what_the_first_release_stored_is_not_doubled(memory, history):
    store_as_first_released(memory, history)
    for _ in range(2):
        memory.remember([*history, *YES], **SCOPE)
    stored = " ".join(texts(memory)).replace("\n", "")
    assert (stored.count("Zorvane"), stored.count("Noted."), stored.count("Done.")) == (1, 1, 1)


@each_history
@pytest.mark.parametrize("selector", [{}, {"session": "s1"}, {"concept": "Zorvane"}])
def test_what_the_first_release_erased_does_not_come_back(memory, history, selector):
    store_as_first_released(memory, history)
    memory.forget("ana", **selector)
    for _ in range(2):
        memory.remember([*history, *YES], **SCOPE)
    assert "Zorvane" not in str(texts(memory)) and "Done." in texts(memory)


@pytest.mark.parametrize("selector", [{}, {"concept": "Zorvane"}])
def test_a_repetition_that_the_first_release_counted_once_stays_erased(memory, selector):
    history = ADDRESS + YES + ADDRESS + exchange("Bye", "Bye.")
    store_as_first_released(memory, history)
    memory.forget("ana", **selector)
    memory.remember(history, **SCOPE)
    assert "Zorvane" not in str(texts(memory))


def test_an_erased_history_from_a_first_release_client_stays_erased(memory):
    said = [one | {"name": None} for one in READ_DIFFERENTLY["thoughts"]]
    event = {"id": exchange_id(said, "s1"), "messages": said, **SCOPE}
    memory.remember(event)
    assert texts(memory) == [ASKED, "Noted."]
    memory.forget("ana")
    memory.remember(event)
    assert texts(memory) == []

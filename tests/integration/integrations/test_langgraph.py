import asyncio
from dataclasses import dataclass

import pytest
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph

from producer import InvalidInputError
from resonance.integrations.langgraph import MemoryNodes, MemoryState


@dataclass
class Context:
    user_id: str | None


def compiled(memory, reply):
    """A graph whose model node answers with `reply(block)`."""
    nodes = MemoryNodes(memory)
    steps = [nodes.recall, ("model", lambda state: {"messages": reply(state["memory"])}), nodes.remember]
    return StateGraph(MemoryState).add_sequence(steps).add_edge(START, "recall").compile(InMemorySaver())


def thread(name, **configurable):
    return {"configurable": {"thread_id": name, **configurable}}


def saying(content):
    return {"messages": [HumanMessage(content)]}


def test_another_thread_recalls_for_the_same_user_only(memory):
    blocks = []
    graph = compiled(memory, lambda block: blocks.append(block) or [AIMessage("Noted.")])
    graph.invoke(saying("My cat is called Biscuit."), thread("monday", user_id="ana"))
    asyncio.run(graph.ainvoke(saying("What is my cat called?"), thread("friday"), context=Context("ana")))
    graph.invoke(saying("What is my cat called?"), thread("other"), context={"user_id": "ben"})
    assert ["Biscuit" in block for block in blocks] == [False, True, False]
    assert memory.recall("Biscuit", user="ana")["episodes"][0]["session"] == "monday"
    with pytest.raises(InvalidInputError, match="user"):
        graph.invoke(saying("Hello"), thread("nobody"), context=Context(None))


def test_each_turn_is_stored_once_without_its_tool_traffic(memory):
    call = {"name": "weather", "args": {}, "id": "c1"}
    graph = compiled(
        memory,
        lambda _: [
            AIMessage("", tool_calls=[call]),
            ToolMessage("RAW", tool_call_id="c1"),
            AIMessage("Cold."),
        ],
    )
    for content in (
        "Weather in Oslo?",
        [{"type": "image_url", "image_url": {"url": "x"}}],
        "Weather in Oslo?",
    ):
        graph.invoke(saying(content), thread("t"))
    replayed = next(state for state in graph.get_state_history(thread("t")) if state.next == ("remember",))
    graph.invoke(None, replayed.config)
    texts = sorted(
        episode["text"] for episode in memory.recall("Oslo RAW cold", semantic_results=20)["episodes"]
    )
    assert set(texts) == {"Cold.", "Weather in Oslo?"}
    assert memory.stats()["events"] == 3


def test_model_that_repeats_its_memory_does_not_strengthen_it(memory):
    memory.remember_interaction("Tell me about Shollublip", "Shollublip is an elephant")
    before = memory.recall("elephant")["associations"]
    graph = compiled(memory, lambda _: [AIMessage("Shollublip is an elephant")])
    for _ in range(3):
        graph.invoke(saying("Tell me about Shollublip"), thread("t"))
    assert memory.stats()["events"] == 4
    assert memory.recall("elephant")["associations"] == before == {"elephant": [("shollublip", 0.1)]}


def test_a_forgotten_turn_stays_forgotten_when_it_is_replayed(memory):
    graph = compiled(memory, lambda _: [AIMessage("Noted.")])
    graph.invoke(saying("I live in Oslo"), thread("t"))
    assert memory.forget("default")["events"] == 1
    replayed = next(state for state in graph.get_state_history(thread("t")) if state.next == ("remember",))
    graph.invoke(None, replayed.config)
    assert memory.stats()["events"] == 0
    graph.invoke(saying("I live in Oslo"), thread("t"))
    assert memory.stats()["events"] == 1

"""Memory in a LangGraph graph. Needs the `langgraph` extra, `pip install openai` and OPENAI_API_KEY.

For the service, use `Producer(agent="assistant")` in place of `ResonanceMemory`.
"""

import os

from langchain_core.messages import AIMessage, SystemMessage, convert_to_openai_messages
from langgraph.graph import START, StateGraph
from openai import OpenAI

from resonance import ResonanceMemory
from resonance.integrations.langgraph import MemoryNodes, MemoryState

MODEL = os.environ.get("MODEL", "gpt-4.1-mini")


def build_graph(client, memory):
    def call_model(state: MemoryState):
        system = SystemMessage(f"You are a helpful assistant.\n\n{state['memory']}")
        messages = convert_to_openai_messages([system, *state["messages"]])
        reply = client.chat.completions.create(model=MODEL, messages=messages).choices[0].message
        return {"messages": [AIMessage(reply.content)]}

    nodes = MemoryNodes(memory)
    graph = StateGraph(MemoryState).add_sequence([nodes.recall, call_model, nodes.remember])
    return graph.add_edge(START, "recall").compile()


with OpenAI() as client, ResonanceMemory("./assistant_memory") as memory:
    graph = build_graph(client, memory)
    # Each question starts with an empty history, so only memory can answer the second.
    for question in ("My cat is called Biscuit.", "What is my cat called?"):
        state = graph.invoke({"messages": [("user", question)]}, context={"user_id": "ana"})
        print(state["messages"][-1].content)

"""Memory in the OpenAI Agents SDK. Needs the `openai-agents` extra and OPENAI_API_KEY.

For the service, use `Producer(agent="assistant")` in place of `ResonanceMemory`.
"""

import asyncio
import os

from agents import Agent, OpenAIChatCompletionsModel, RunConfig
from openai import AsyncOpenAI

from resonance import ResonanceMemory
from resonance.integrations.openai_agents import MemoryTurn

MODEL = os.environ.get("MODEL", "gpt-4.1-mini")


async def chat(memory):
    async with AsyncOpenAI() as client:
        model = OpenAIChatCompletionsModel(MODEL, client)
        agent = Agent("Assistant", instructions="You are a helpful assistant.", model=model)
        # A trace would hold what was recalled, where `forget` cannot reach it.
        config = RunConfig(tracing_disabled=True)
        # Each question starts with an empty history, so only memory can answer the second.
        for question in ("My cat is called Biscuit.", "What is my cat called?"):
            result = await MemoryTurn(memory, user="ana").run(agent, question, run_config=config)
            print(result.final_output)


with ResonanceMemory("./assistant_memory") as memory:
    asyncio.run(chat(memory))

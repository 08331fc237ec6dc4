"""The real SDKs around a real memory. tests/unit/producer has every way of calling them."""

import asyncio
import json

import anthropic
import openai
import pytest

from resonance import with_memory
from tests.support.providers import provider
from tests.support.service import wait_until
from tests.support.stand_in import stand_in


@pytest.fixture
def model(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with stand_in(provider) as server:
        yield server


def test_an_async_stream_is_recalled_at_once_and_only_for_its_user(memory, model):
    async def chat():
        async with with_memory(
            anthropic.AsyncAnthropic(base_url=model.url, api_key="stand-in"), memory
        ) as client:
            for user, text in [
                ("ana", "My cat is a tabby"),
                ("ana", "Describe my cat"),
                ("bob", "Describe my cat"),
            ]:
                call = {"messages": [{"role": "user", "content": text}], "metadata": {"user_id": user}}
                async with client.messages.stream(model="m", max_tokens=99, **call) as stream:
                    await stream.until_done()

    asyncio.run(chat())
    prompts = [json.dumps(request.body) for request in model.requests]
    assert [("<memory>" in one, "tabby" in one) for one in prompts[1:]] == [(True, True), (False, False)]
    stored = memory.recall("cat", semantic_results=20, user="ana")["episodes"]
    assert memory.stats("ana")["events"] == 2 and not any("<memory>" in one["text"] for one in stored)


def test_a_dropped_stream_is_remembered(memory, model):
    with with_memory(openai.OpenAI(base_url=model.url, api_key="stand-in"), memory) as client:
        for _ in client.responses.create(model="m", input="My cat is a tabby", stream=True):
            break
        wait_until(lambda: memory.stats()["events"] == 1)

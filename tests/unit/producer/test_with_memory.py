"""The real SDKs, against stand-ins for the provider and for the store."""

import asyncio
import copy
import gc
import json
import threading
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass
from itertools import chain, islice
from operator import attrgetter

import anthropic
import openai
import pytest

from producer import AsyncProducer, InvalidInputError, with_memory
from tests.support.providers import REPLY, TEXT, provider
from tests.support.stand_in import stand_in

QUESTION = "My cat is called Biscuit"
ASKED = [{"role": "user", "content": QUESTION}]
EXCHANGE = [("user", QUESTION), ("assistant", TEXT)]


@dataclass(frozen=True)
class Api:
    client: type
    async_client: type
    resource: Callable
    items: str
    fixed: dict
    tools: list
    result: Callable

    def call(self, items=ASKED, user="ana", **more):
        named = {"metadata": {"user_id": user}} if self.client is anthropic.Anthropic else {"user": user}
        return {"model": "m", self.items: items, **self.fixed, **(named if user != ... else {}), **more}


CHAT = Api(
    *(openai.OpenAI, openai.AsyncOpenAI, attrgetter("chat.completions"), "messages", {}),
    [{"type": "function", "function": {"name": "weather", "strict": True}}],
    lambda reply: [reply.choices[0].message, {"role": "tool", "tool_call_id": "call_1", "content": "Sunny"}],
)
RESPONSES = Api(
    *(openai.OpenAI, openai.AsyncOpenAI, attrgetter("responses"), "input", {}),
    [{"type": "function", "name": "weather"}],
    lambda reply: [*reply.output, {"type": "function_call_output", "call_id": "call_1", "output": "Sunny"}],
)
MESSAGES = Api(
    *(anthropic.Anthropic, anthropic.AsyncAnthropic, attrgetter("messages"), "messages", {"max_tokens": 99}),
    [{"name": "weather", "input_schema": {"type": "object"}}],
    lambda reply: [
        {"role": "assistant", "content": reply.content},
        {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "call_1", "content": "Sunny"}]},
    ],
)
each_api = pytest.mark.parametrize("api", [CHAT, RESPONSES, MESSAGES], ids=["chat", "responses", "messages"])


@pytest.fixture
def model(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with stand_in(provider) as server:
        yield server


@pytest.fixture
def memory(make_producer):
    return make_producer(timeout=60)


@pytest.fixture
def wrapped(model, memory):
    def wrap(kind, memory=memory, **options):
        return with_memory(kind(base_url=model.url, api_key="stand-in", max_retries=0), memory, **options)

    return wrap


@pytest.fixture
def events(store, memory):
    def sent():
        assert memory.flush(30)
        return [event for body in store.bodies("/v1/events") for event in body["events"]]

    return sent


def said(events):
    return [[(message["role"], message["content"]) for message in event["messages"]] for event in events]


def blocks(model):
    return [json.dumps(request.body).count("A block") for request in model.requests]


def whole(resource, call):
    resource.create(**call)


def streamed(resource, call):
    list(resource.create(**call, stream=True))


def by_helper(resource, call):
    with resource.stream(**call) as stream:
        stream.until_done()


def parsed(resource, call):
    resource.parse(**call)


def raw(resource, call):
    resource.with_raw_response.create(**call).parse()


def raw_stream(resource, call):
    with resource.with_streaming_response.create(**call, stream=True) as response:
        list(response.parse())


async def async_whole(resource, call):
    await resource.create(**call)


async def async_streamed(resource, call):
    [event async for event in await resource.create(**call, stream=True)]


async def async_by_helper(resource, call):
    async with resource.stream(**call) as stream:
        await stream.until_done()


def run(way, api, wrapped, call, **options):
    if not way.__name__.startswith("async"):
        with wrapped(api.client, **options) as client:
            return way(api.resource(client), call)

    async def main():
        async with wrapped(api.async_client, **options) as client:
            await way(api.resource(client), call)

    return asyncio.run(main())


WAYS = [whole, streamed, by_helper, parsed, raw, raw_stream, async_whole, async_streamed, async_by_helper]


@each_api
@pytest.mark.parametrize("way", WAYS)
def test_a_call_gets_its_block_and_is_remembered_for_its_user(way, api, wrapped, model, store, events):
    call = api.call()
    before = copy.deepcopy(call)
    run(way, api, wrapped, call)
    assert blocks(model) == [1] and call == before
    [asked] = store.bodies("/v1/context")
    assert (asked["user"], asked["query"]) == ("ana", ASKED)
    assert said(events()) == [EXCHANGE] and events()[0]["user"] == "ana"


def has_begun(event):
    return REPLY[0] in event.model_dump_json(warnings=False)


def closed(resource, call):
    with resource.create(**call, stream=True) as stream:
        next(filter(has_begun, stream))


def helper_left(resource, call):
    with resource.stream(**call) as stream:
        next(filter(has_begun, stream))


def dropped(resource, call):
    next(filter(has_begun, resource.create(**call, stream=True)))
    gc.collect(1)


async def async_helper_left(resource, call):
    async with resource.stream(**call) as stream:
        while not has_begun(await anext(stream)):
            pass


async def async_dropped(resource, call):
    async for event in await resource.create(**call, stream=True):
        if has_begun(event):
            break


@each_api
@pytest.mark.parametrize("way", [closed, helper_left, dropped, async_helper_left, async_dropped])
def test_an_abandoned_stream_is_remembered_as_far_as_it_was_read(way, api, wrapped, events):
    run(way, api, wrapped, api.call())
    assert said(events()) == [[("user", QUESTION), ("assistant", REPLY[0].strip())]]


@each_api
@pytest.mark.parametrize("way", [by_helper, async_streamed])
def test_a_stream_that_fails_raises_and_is_not_remembered(way, api, wrapped, events):
    with pytest.raises((openai.APIError, anthropic.APIError), match="Busy"):
        run(way, api, wrapped, api.call(model="broken"))
    assert events() == []


@each_api
@pytest.mark.parametrize("stream", [False, True])
def test_a_tool_loop_recalls_once_and_is_one_exchange(stream, api, wrapped, model, store, events):
    resource = api.resource(wrapped(api.client))

    def ask(items):
        if not stream:
            return resource.create(**api.call(items, tools=api.tools))
        with resource.stream(**api.call(items, tools=api.tools)) as reply:
            return next(getattr(reply, name) for name in dir(reply) if name.startswith("get_final_"))()

    history = [*ASKED, *api.result(ask(ASKED))]
    assert events() == []
    ask(history)
    first, second = (request.body[api.items] for request in model.requests)
    assert second[:1] == first and blocks(model) == [1, 1] and len(store.bodies("/v1/context")) == 1
    assert said(events()) == [EXCHANGE]


@pytest.mark.parametrize("link", [{"previous_response_id": "resp_True"}, {"conversation": "conv_1"}])
def test_a_tool_loop_whose_history_the_provider_keeps(link, wrapped, model, events):
    responses = wrapped(openai.OpenAI).responses
    opening = {name: value for name, value in link.items() if name == "conversation"}
    reply = responses.create(**RESPONSES.call(QUESTION, tools=RESPONSES.tools, **opening))
    responses.create(**RESPONSES.call(RESPONSES.result(reply)[-1:], user=..., **link))
    assert blocks(model) == [1, 0]
    assert said(events()) == [EXCHANGE] and events()[0]["user"] == "ana"


def test_anthropics_tool_runner(wrapped, model, events):
    @anthropic.beta_tool
    def weather() -> str:
        """Today's."""
        return "Sunny"

    wrapped(anthropic.Anthropic).beta.messages.tool_runner(**MESSAGES.call(tools=[weather])).until_done()
    assert len(model.requests) == 2 and blocks(model)[0] == 1 and said(events()) == [EXCHANGE]


@each_api
def test_all_before_the_block_is_sent_as_given_and_only_the_new_turn_is_remembered(
    api, wrapped, model, events
):
    earlier = [{"role": "user", "content": "Hello"}, {"role": "assistant", "content": "Hi"}]
    api.resource(wrapped(api.client)).create(**api.call(iter([*earlier, *ASKED])))
    *prefix, last = model.requests[0].body[api.items]
    parts = [{"type": "text", "text": QUESTION}, {"type": "text", "text": "A block"}]
    assert prefix == earlier and last["content"] == (parts if api is MESSAGES else f"{QUESTION}\n\nA block")
    assert said(events()) == [EXCHANGE]


@pytest.mark.parametrize("automatic", [False, True])
def test_anthropics_cache_breakpoint_stays_before_the_block(automatic, wrapped, model):
    marked = {"cache_control": {"type": "ephemeral"}}
    question = {"type": "text", "text": QUESTION, **marked}
    call = MESSAGES.call(**marked) if automatic else MESSAGES.call([{"role": "user", "content": [question]}])
    wrapped(anthropic.Anthropic).messages.create(**call, system="Be brief")
    body = model.requests[0].body
    assert body["messages"][0]["content"] == [question, {"type": "text", "text": "A block"}]
    assert body["system"] == "Be brief" and "cache_control" not in body


def test_the_user_is_the_calls_or_else_the_wrappers_or_else_the_memorys(wrapped, events):
    current = ContextVar("current", default="dana")
    create = wrapped(openai.OpenAI, user=current.get, session="s1").chat.completions.create
    for named in ({"user": "ana"}, {"safety_identifier": "bob"}, {"extra_body": {"user": "cy"}}, {}):
        create(**CHAT.call(user=...), **named)
    wrapped(anthropic.Anthropic).messages.create(**MESSAGES.call(user=...))
    assert [event["user"] for event in events()] == ["ana", "bob", "cy", "dana", "default"]
    assert [event["session"] for event in events()] == ["s1"] * 4 + [None]


@each_api
def test_a_missing_user_is_not_pooled_with_the_default(api, wrapped, model, events, caplog):
    api.resource(wrapped(api.client)).create(**api.call(user=None))
    assert blocks(model) == [0] and events() == [] and "user must be a string" in caplog.text


@pytest.mark.parametrize("status", [503, 401])
@pytest.mark.parametrize("way", [whole, async_by_helper])
def test_memory_being_down_fails_no_call(way, status, wrapped, make_producer, store, model, caplog):
    store.answer = lambda request: (status, {"error": "unavailable", "detail": "Not now."})
    run(way, CHAT, wrapped, CHAT.call(), memory=make_producer(strict=True))
    assert model.requests[0].body["messages"] == ASKED
    assert "Not now." in caplog.text and "Biscuit" not in caplog.text


def test_an_async_producer_serves_both_kinds_of_client(wrapped, store):
    memory = AsyncProducer(url=store.url, timeout=60)
    for way in (async_streamed, whole):
        run(way, CHAT, wrapped, CHAT.call(), memory=memory)
    asyncio.run(memory.close(30))
    assert len(store.bodies("/v1/context")) == memory.counters()["sent"] == 2


def test_a_cancelled_stream_is_remembered_as_far_as_it_came(wrapped, model, events):
    released = threading.Event()

    def stalling(request):
        status, lines, headers = provider(request)
        return status, chain(islice(lines, 2), (b"" for _ in iter(lambda: released.wait(30), True))), headers

    async def async_cancelled(resource, call):
        async for event in await resource.create(**call, stream=True):
            if has_begun(event):
                asyncio.current_task().cancel()

    model.answer = stalling
    with pytest.raises(asyncio.CancelledError):
        run(async_cancelled, CHAT, wrapped, CHAT.call())
    released.set()
    assert said(events()) == [[("user", QUESTION), ("assistant", REPLY[0].strip())]]


def test_copies_keep_the_memory_and_the_original_has_none(model, memory, events):
    plain = openai.OpenAI(base_url=model.url, api_key="stand-in")
    client = with_memory(with_memory(plain, memory), memory)
    assert type(client) is openai.OpenAI
    for one in (plain, client, client.with_options(timeout=30)):
        one.chat.completions.create(**CHAT.call())
    assert blocks(model) == [0, 1, 1] and said(events()) == [EXCHANGE] * 2


def test_shared_memories_are_read_and_only_those_named_are_written(wrapped, store, events):
    run(whole, CHAT, wrapped, CHAT.call(), shared=["acme", "handbook"], share_with=["acme"], max_tokens=200)
    [asked] = store.bodies("/v1/context")
    assert (asked["shared"], asked["max_tokens"], events()[0]["shared"]) == (
        ["acme", "handbook"],
        200,
        ["acme"],
    )


def test_mistakes_are_refused_when_wrapping(wrapped, memory):
    for options in ({"user": None}, {"max_tokens": -1}, {"session": 3}, {"memory": "./folder"}):
        with pytest.raises(InvalidInputError):
            wrapped(openai.OpenAI, **options)
    with pytest.raises(InvalidInputError, match="a client of OpenAI or Anthropic, not Producer"):
        with_memory(memory, memory)

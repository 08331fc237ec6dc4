import asyncio
import inspect
import threading

import pytest

from producer import AccessError, AsyncProducer, InvalidInputError, Producer, UnavailableError

COUNTS = {"events": 1, "messages": 2, "notes": 0, "associations": 0}
ANSWERS = {
    "/v1/generation": {"generation": 3},
    "/v1/erasures": {"erasures": []},
    "/v1/configure": {"parameters": {"decay_rate": 0.5}},
    "/v1/time-zone/set": {"time_zone": "Europe/Oslo"},
    "/v1/notes/search": {"notes": [{"id": "n1"}], "total": 2},
    "/v1/notes/delete": {"deleted": True},
    **dict.fromkeys(("/v1/forget", "/v1/merge", "/v1/stats", "/v1/prune"), COUNTS),
}
QUERY = (["tea"], {"user": "ana", "shared": ["acme"], "hops": 2})
HISTORY = [{"role": "user", "content": "Tea?"}, {"role": "assistant", "content": "Yes"}]
CALLS = {
    **dict.fromkeys(("recall", "context", "context_block", "arecall", "acontext", "acontext_block"), QUERY),
    **dict.fromkeys(("stats", "get_generation", "increment_generation", "erasures", "prune"), (["ana"], {})),
    **dict.fromkeys(("flush", "close", "counters"), ([], {})),
    "remember": ([HISTORY], {"user": "ana", "shared": ["acme"]}),
    "remember_interaction": (["Tea?", "Yes"], {"id": "e1", "replace": True}),
    "remember_many": ([[HISTORY]], {}),
    "add_document": (["Returns are free."], {"id": "returns", "title": "Returns"}),
    "forget": (["ana"], {"message_id": "e1:0", "dry_run": True}),
    "merge": (["visitor"], {"into": "ana"}),
    "configure": ([], {"decay_rate": 0.5}),
    "default_time_zone": (["Europe/Oslo"], {}),
    "add_note": (["Never phone"], {"id": "n1", "tags": ["contact"], "pinned": True}),
    "search_notes": (["phone"], {"limit": None}),
    "update_note": (["n1"], {"content": "Never ring"}),
    "delete_note": (["n1"], {}),
}


def methods(kind):
    return {name for name in dir(kind) if not name.startswith("_") and callable(getattr(kind, name))}


def test_it_has_every_method_of_producer_with_the_same_arguments():
    assert methods(AsyncProducer) - {"aclose"} == methods(Producer) == set(CALLS)
    for name in [*CALLS, "__init__"]:
        own, model = getattr(AsyncProducer, name), getattr(Producer, name)
        assert inspect.signature(own) == inspect.signature(model), name
        assert inspect.iscoroutinefunction(own) == (name not in ("counters", "__init__")), name


def timeless(value):
    if isinstance(value, dict):
        return {name: timeless(one) for name, one in value.items() if name not in ("at", "submitted")}
    return [timeless(one) for one in value] if isinstance(value, list) else value


@pytest.mark.parametrize("name", CALLS)
def test_each_method_sends_and_returns_what_producers_does(name, store, monkeypatch):
    monkeypatch.setattr("producer.methods.memories.new_id", lambda: "made-up")
    store.answer = lambda request: (200, ANSWERS.get(request.path) or store.healthy(request)[1])

    async def outcome(kind):
        async def done(result):
            return await result if inspect.isawaitable(result) else result

        store.requests.clear()
        memory = kind("support", url=store.url, api_key="a-key")
        result = await done(getattr(memory, name)(*CALLS[name][0], **CALLS[name][1]))
        await done(memory.close(30))
        return result, [
            (one.path, one.headers["authorization"], timeless(one.body)) for one in store.requests
        ]

    assert asyncio.run(outcome(AsyncProducer)) == asyncio.run(outcome(Producer))


@pytest.mark.parametrize("name", ["forget", "merge", "flush", "increment_generation", "close", "recall"])
def test_the_loop_runs_while_a_call_waits(name, store):
    """The store answers only once the loop has run, so a call that held the loop would get no answer."""
    asked, released, waited = threading.Event(), threading.Event(), []

    def held(request):
        asked.set()
        waited.append(released.wait(10))
        return store.healthy(request)

    async def main():
        async with AsyncProducer(url=store.url) as memory:
            await memory.remember_interaction("Tea?", "Yes", user="ana")
            call = asyncio.create_task(getattr(memory, name)(*CALLS[name][0], **CALLS[name][1]))
            for _ in range(3):
                await asyncio.to_thread(asked.wait, 10)
            assert not call.done()
            released.set()
            await call

    store.answer = held
    asyncio.run(main())
    assert waited and all(waited)


def test_masking_is_done_off_the_loop(store):
    threads = set()

    def noting(text):
        threads.add(threading.current_thread())
        return text.replace("Ana", "someone")

    async def main():
        async with AsyncProducer(url=store.url, mask_function=noting) as memory:
            await memory.remember_interaction("I am Ana", "Hello")
            await memory.add_note("Ana likes tea")

    asyncio.run(main())
    assert threads and threading.current_thread() not in threads
    assert len(store.requests) == 2 and "Ana" not in str(store.requests)


def test_an_empty_block_is_told_from_a_missed_deadline(store):
    released = threading.Event()

    def answer(request):
        if request.body["query"] == "slow":
            released.wait(30)
        return 200, {"context": "", "degraded": None}

    async def main():
        async with AsyncProducer(url=store.url, timeout=60) as memory:
            with pytest.raises(UnavailableError, match="did not answer"):
                await memory.context("slow", timeout=0.05, strict=True)
            return await memory.context_block("unrelated"), await memory.context_block("slow", timeout=0.05)

    store.answer = answer
    empty, missed = asyncio.run(main())
    released.set()
    assert (empty["context"], empty["degraded"], missed["context"]) == ("", None, "")
    assert "did not answer in 0.05 s" in missed["degraded"]


def test_one_instance_serves_several_loops_and_raises_as_producer_does(store):
    memory = AsyncProducer(url=store.url, timeout=60)
    assert [asyncio.run(memory.context("tea")) for _ in range(2)] == ["A block"] * 2
    with pytest.raises(InvalidInputError, match="user"):
        asyncio.run(memory.recall("tea", user=None))
    store.answer = lambda request: (401, {"error": "access", "detail": "Wrong key."})
    with pytest.raises(AccessError, match="Wrong key"):
        asyncio.run(memory.recall("tea"))
    asyncio.run(memory.close())

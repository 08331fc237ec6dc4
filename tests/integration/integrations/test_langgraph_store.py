"""ResonanceStore, held to LangGraph's own InMemoryStore, on both memory classes."""

import asyncio
import json
import math
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from random import Random
from uuid import uuid4

import pytest
from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
from langchain_core.messages import AIMessage
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition
from langgraph.store.base import GetOp, Item, ListNamespacesOp, MatchCondition, PutOp, SearchOp
from langgraph.store.memory import InMemoryStore
from langmem import create_manage_memory_tool, create_search_memory_tool

from producer import InvalidInputError, LimitError, NotFoundError, Producer
from resonance import ResonanceMemory
from resonance.integrations.langgraph import ResonanceStore
from resonance_worker.integrations import langgraph_store

USERS = [("memories", "{user}"), ("{user}", "profile"), ("orgs", "*", "{user}")]
ANA, BOB = ("memories", "ana"), ("memories", "bob")
NAMESPACES = [
    *(ANA, BOB, (*ANA, "food"), ("memories", "anabel"), ("memories",), ("memories", "profile")),
    *(("ana", "profile"), ("ana", "drafts"), ("orgs", "acme", "bob"), ("orgs", "acme"), ("%_", "é ü")),
]
FILTERS = [
    *(
        None,
        {"n": 2},
        {"n": {"$gt": 1}},
        {"n": {"$gte": 1, "$lt": 3}},
        {"n": {"$lte": "1"}},
        {"n": {"$ne": 0}},
    ),
    *({"tags": ["a"]}, {"tags": {"$eq": []}}, {"deep": {"n": {"$gt": 0}}}, {"absent": None}, {"n": "2"}),
]
KEY = "sk-" + "A1" * 20


@pytest.fixture
def producer(service):
    with Producer(agent=uuid4().hex, url=service.url, redis_url=service.redis_url) as opened:
        yield opened


@pytest.fixture(params=["memory", "producer"])
def either(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def store(memory):
    return ResonanceStore(memory, users=USERS)


def keys(found):
    return [item.key for item in found]


def random_op(random):
    namespace, key = random.choice(NAMESPACES), random.choice(["a", "b", ""])
    prefix = namespace[: random.randrange(len(namespace) + 1)]
    value = {
        "n": random.randrange(4),
        "tags": ["a"][: random.randrange(2)],
        "deep": {"n": random.randrange(2)},
    }
    return random.choice(
        [
            *[PutOp(namespace, key, value, index=random.choice([None, False]))] * 3,
            PutOp(namespace, key, None),
            GetOp(namespace, key),
            *[SearchOp(prefix, random.choice(FILTERS), limit=100)] * 2,
        ]
    )


def plain(result):
    """The order of a search across namespaces is each store's own."""
    if isinstance(result, list):
        return sorted(map(plain, result), key=lambda one: one[0])
    return result and (result.namespace, result.key, result.value)


def test_random_batches_are_answered_as_by_langgraphs_own_store(either):
    ours, theirs, random = ResonanceStore(either, users=USERS), InMemoryStore(), Random(7)
    for _ in range(80):
        ops = [random_op(random) for _ in range(random.randint(1, 4))]
        assert list(map(plain, ours.batch(iter(ops)))) == list(map(plain, theirs.batch(ops))), ops


def test_pages_and_namespaces_are_those_of_langgraphs_own_store(store, monkeypatch):
    monkeypatch.setattr(langgraph_store, "MAX_NOTES_PAGE", 3)
    theirs = InMemoryStore()
    puts = [PutOp(namespace, "a", {"n": 0}) for namespace in NAMESPACES]
    puts += [PutOp(BOB, str(9 - n), {"n": n}) for n in (*range(8), 1)]
    paths = [("memories",), ("*", "ana"), ANA, ("ana",), ("orgs", "*", "bob"), ("profile",), ("none",)]
    matches = [(MatchCondition(end, path),) for end in ("prefix", "suffix") for path in paths]
    matches += [None, (MatchCondition("prefix", ("memories",)), MatchCondition("suffix", ("food",)))]
    pages = [(100, 0), (2, 1), (4, 3), (0, 0), (5, 50)]
    for op in puts:
        store.batch([op]), theirs.batch([op])
    listings = [
        ListNamespacesOp(one, depth, *page) for one in matches for depth in (None, 1, 2) for page in pages
    ]
    assert store.batch(listings) == theirs.batch(listings)
    searches = [SearchOp(BOB, wanted, *page) for wanted in (None, {"n": {"$gt": 1}}) for page in pages]
    assert list(map(keys, store.batch(searches))) == list(map(keys, theirs.batch(searches)))


def test_semantic_search_ranks_and_scores_as_langgraphs_own_store_with_the_same_model(memory, language):
    index = {"dims": 384, "embed": lambda texts: [language.embed([one])[0].tolist() for one in texts]}
    ours = ResonanceStore(memory, users=USERS, fields=["text"])
    theirs = InMemoryStore(index={**index, "fields": ["text"]})
    for one in (ours, theirs):
        one.put(ANA, "hidden", {"text": "Loves pasta", "n": 1}, index=False)
        one.put(ANA, "pizza", {"text": "Loves pizza", "n": 1})
        one.put(ANA, "job", {"text": "Works as a plumber", "n": 1})
        one.put(BOB, "sushi", {"text": "Plays chess", "meals": ["Eats sushi"], "n": 2}, index=["meals[*]"])
    for prefix, options in [(ANA, {}), ((), {}), ((), {"filter": {"n": 1}}), ((), {"limit": 2, "offset": 1})]:
        found, expected = (one.search(prefix, query="I am hungry", **options) for one in (ours, theirs))
        assert keys(found) == keys(expected)
        assert [item.score for item in found] == pytest.approx([item.score for item in expected], abs=0.01)


def test_values_come_back_intact(either):
    store = ResonanceStore(either, users=USERS)
    value = {
        "z": "a\0b\ud83d 😀\r\n",
        "a": [2**80, 1.0, -math.inf, None, True],
        "": {},
        "token": KEY,
        "t": " ",
    }
    store.put(ANA, "/notes/a.md", value)
    store.put(ANA, "empty", {})
    assert ascii(store.get(ANA, "/notes/a.md").value) == ascii(value)
    assert [item.value for item in store.search(ANA)] == [value, {}]
    assert KEY not in either.search_notes(user="ana", order="newest")[-1]["content"]


def test_a_put_replaces_the_value_and_its_meaning_and_keeps_the_first_time(store):
    store.put(ANA, "other", {"text": "Has a goldfish"})
    store.put(ANA, "k", {"text": "Plays the violin", "old": True})
    first = store.get(ANA, "k")
    store.put(ANA, "k", {"text": "Drives a lorry", "since": datetime(2024, 3, 1, tzinfo=UTC)})
    second = store.get(ANA, "k")
    assert second.value == {"text": "Drives a lorry", "since": "2024-03-01T00:00:00+00:00"}
    assert first.updated_at == first.created_at == second.created_at < second.updated_at
    assert keys(store.search(ANA, query="trucks")) == ["k", "other"]


def test_ordering_skips_what_cannot_be_compared_and_puts_dates_in_order(store):
    for key, due in {"none": None, "list": [], "march": "2025-03-01", "may": "2025-05-01", "n": 7}.items():
        store.put(ANA, key, {"due": due})
    assert keys(store.search(ANA, filter={"due": {"$gt": "2025-04-01"}})) == ["may"]
    assert keys(store.search(ANA, filter={"due": {"$gt": 5}})) == ["n"]


def test_async_forms(either):
    store = ResonanceStore(either, users=USERS)

    async def use():
        await asyncio.gather(*(store.aput(ANA, str(n), {"n": n}) for n in range(4)))
        await store.adelete(ANA, "0")
        assert await store.aget(ANA, "0") is None and isinstance(await store.aget(ANA, "1"), Item)
        assert sorted(keys(await store.asearch(ANA, filter={"n": {"$lt": 3}}))) == ["1", "2"]
        return await store.alist_namespaces()

    assert asyncio.run(use()) == [ANA]


def test_racing_puts_and_deletes_of_one_key_leave_at_most_one_item(store):
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(lambda n: store.batch([PutOp(ANA, "k", {"n": n} if n % 3 else None)]), range(24)))
    store.put(ANA, "k", {"n": "last"})
    assert [item.value for item in store.search(())] == [{"n": "last"}]


def test_forgetting_a_user_erases_their_items_and_nobody_elses(either):
    store = ResonanceStore(either, users=USERS)
    store.batch([PutOp(namespace, "k", {"text": "Hello"}) for namespace in NAMESPACES])
    assert either.forget("ana")["notes"] == 3
    assert set(NAMESPACES) - set(store.list_namespaces()) == {ANA, (*ANA, "food"), ("ana", "profile")}
    store.put(ANA, "k", {"text": "Back again"})
    assert store.get(ANA, "k").value == {"text": "Back again"}


def test_a_put_that_an_erasure_overtook_is_refused(memory, store):
    write = store._write(PutOp(ANA, "k", {"text": "Late"}))
    memory.forget("ana")
    with pytest.raises(NotFoundError):
        write()
    assert store.search(()) == []


def test_forgetting_a_concept_reaches_text_that_is_not_indexed_and_the_bytes(memory, store, tmp_path):
    store.put(ANA, "trip", {"plan": ["Day one:\nZanzibar"]}, index=False)
    store.put(ANA, "other", {"plan": "Stay home"})
    memory.forget("ana", concept="zanzibar")
    assert keys(store.search(ANA)) == ["other"]
    assert not any(b"Zanzibar" in file.read_bytes() for file in tmp_path.rglob("journal*"))


def test_indexed_items_are_recalled_for_their_user_alone(memory, store):
    store.put(ANA, "a", {"content": "Is allergic to penicillin"})
    store.put(ANA, "b", {"content": "Is allergic to aspirin"}, index=False)
    assert [note["content"] for note in memory.recall("allergic", user="ana")["notes"]] == [
        "Is allergic to penicillin"
    ]
    assert memory.context("an item that is not indexed", user="ana") == ""
    assert memory.context("What am I allergic to?", user="bob") == ""


def test_items_outlive_an_export_and_follow_their_user(memory, store, tmp_path):
    value = {"text": "Loves pizza", "login": f'token=abc12345" {KEY}'}
    store.put(ANA, KEY, value)
    records = memory._run("notes/export", user="ana")["records"]
    with ResonanceMemory(tmp_path / "other") as other:
        other._run("notes/restore", user="bob", records=json.loads(json.dumps(records)))
        [found] = ResonanceStore(other, users=USERS).search(("memories",), query="food")
    assert (found.namespace, found.key, found.value) == (BOB, KEY, value)
    assert found.created_at == store.get(ANA, KEY).created_at and found.score > 0.1


def test_a_merge_moves_items_to_the_accounts_namespace_and_keeps_both_of_one_key(memory, store):
    store.batch([PutOp(ANA, "k", {"of": "ana"}), PutOp(BOB, "k", {"of": "bob"}), PutOp(BOB, "k~2", {})])
    memory.merge("bob", into="ana")
    assert (store.list_namespaces(), keys(store.search(ANA))) == ([ANA], ["k", "k~3", "k~2"])
    assert [store.get(ANA, key).value["of"] for key in ("k", "k~3")] == ["ana", "bob"]
    store.delete(ANA, "k~3")
    assert len(memory.search_notes(user="ana")) == 2


def test_the_notes_api_cannot_spoil_an_item(memory, store):
    store.put(ANA, "k", {"text": "Loves pizza"})
    [note] = memory.search_notes(user="ana")
    with pytest.raises(InvalidInputError, match="put"):
        memory.update_note(note["id"], user="ana", context="not JSON")
    memory.update_note(note["id"], user="ana", importance=0.9)
    memory.add_note("Not an item", kind=note["kind"], user="ana")
    assert [item.value for item in store.search(())] == [{"text": "Loves pizza"}]


@pytest.mark.parametrize(
    ("op", "error", "words"),
    [
        (PutOp(ANA, "k", {"a": {1, 2}}), InvalidInputError, "it has a set"),
        (PutOp(ANA, "k", "text"), InvalidInputError, "mapping"),
        (PutOp(ANA, "k", {"a": "x" * 100_000}), LimitError, "100000"),
        (PutOp(ANA, "k", {}, index="text"), InvalidInputError, "list of paths"),
        (PutOp(ANA, "k", {}, ttl=5), NotImplementedError, "TTL"),
        (PutOp(("a.b",), "k", None), InvalidInputError, "period"),
        (GetOp(ANA, "a\0"), InvalidInputError, "NUL"),
        (SearchOp("memories"), InvalidInputError, "tuple"),
        (SearchOp(ANA, {"a": {"b": {"$regex": "x"}}}), InvalidInputError, "operators"),
        (SearchOp(ANA, {"a": {"$gt": None}}), InvalidInputError, "number or a string"),
        (SearchOp(ANA, limit=-1), InvalidInputError, "limit"),
    ],
)
def test_a_bad_operation_is_refused_before_its_batch_writes(producer, op, error, words):
    store = ResonanceStore(producer, users=USERS)
    with pytest.raises(error, match=words):
        store.batch([PutOp(BOB, "fine", {}), op])
    assert store.search(()) == []


@pytest.mark.parametrize("users", [("memories", "{user}"), [("memories",)], [("{org}", "{user}")]])
def test_a_pattern_that_would_misplace_items_is_refused(producer, users):
    with pytest.raises(InvalidInputError, match="each with one"):
        ResonanceStore(producer, users=users)


def agent(store, tool, arguments):
    """A graph whose scripted model calls one of LangMem's tools."""
    namespace = ("memories", "{user_id}")
    tools = [create_manage_memory_tool(namespace), create_search_memory_tool(namespace)]
    call = AIMessage("", tool_calls=[{"name": tool, "args": arguments, "id": "call"}])
    model = GenericFakeChatModel(messages=iter([call, "Done."]))
    graph = StateGraph(MessagesState).add_node("tools", ToolNode(tools))
    graph.add_node("model", lambda state: {"messages": [model.invoke(state["messages"])]})
    graph.add_edge(START, "model").add_conditional_edges("model", tools_condition).add_edge("tools", "model")
    return graph.compile(store=store)


def test_a_graph_with_langmems_tools_runs_on_the_service(producer):
    store = ResonanceStore(producer, users=[("memories", "{user}")])

    def use(user, tool, **arguments):
        run = agent(store, tool, arguments).ainvoke({"messages": "Go"}, {"configurable": {"user_id": user}})
        return asyncio.run(run)["messages"][2].content

    def search(user, query):
        return [found["value"]["content"] for found in json.loads(use(user, "search_memory", query=query))]

    pet = use("ana", "manage_memory", content="Has a cat called Biscuit").split()[-1]
    city = use("ana", "manage_memory", content="Lives in Oslo").split()[-1]
    use("ana", "manage_memory", action="update", id=city, content="Lives in Lisbon")
    assert search("ana", "Which city is home?") == ["Lives in Lisbon", "Has a cat called Biscuit"]
    assert search("bob", "Which city is home?") == []
    assert "Biscuit" in producer.context("What is my cat called?", user="ana")
    use("ana", "manage_memory", action="delete", id=pet)
    assert search("ana", "pets") == ["Lives in Lisbon"]
    producer.forget("ana")
    assert search("ana", "pets") == []

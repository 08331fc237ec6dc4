"""Keys that are limited to some memories. The walks cover every route and operation, new ones too."""

import pytest

from producer.contract.errors import InvalidInputError
from producer.contract.limits import MAX_ID_CHARS
from resonance_worker.api.reach import NAMING
from resonance_worker.operations.dispatcher import OPERATIONS
from resonance_worker.settings import load_settings
from tests.support.api import bearer, running_store

ADMIN, BOB, GUEST = (f"{name}-0123456789abcdef" for name in ("admin", "bob", "guest"))
KEYS = [
    {"key": BOB, "users": ["bob", "visitor"], "shared": ["acme"], "shared_read_only": ["handbook"]},
    {"key": GUEST, "agents": ["default"], "shared": ["acme"], "access": ["read"]},
]
HELLO = {"user_input": "Hello", "agent_response": "Hi"}
PERSONAL = [name for name, operation in OPERATIONS.items() if "user" in operation.request.model_fields]
REQUIRED = {
    "before": "2999-01-01T00:00:00Z",
    "concept": "tea",
    "days": 0,
    "earlier": [],
    "event_id": "e1",
    "id": "n1",
    "ids": ["e1"],
    "into": "visitor",
    "item_key": "drink",
    "message_id": "e1:0",
    "namespace": ["memories"],
    "query": "tea",
    "records": [],
    "session": "s1",
    "tags": ["tea"],
    "text": "tea",
    "time_zone": "Europe/Oslo",
    "value": "{}",
}
"""A value for each argument that some operation requires."""
NAME_NO_MEMORY = {
    *("after", "agent", "concept", "event_id", "exclude_events", "exclude_session", "id", "ids"),
    *("message_id", "namespace", "note_id", "other", "prefix", "request_id", "role", "session", "title"),
}
"""The arguments that hold ids of other things. One that can name a memory belongs in `reach.NAMING`."""


@pytest.fixture(scope="module")
def keyed(tmp_path_factory, redis):
    with running_store(tmp_path_factory.mktemp("keyed"), redis, api_key=ADMIN, api_keys=KEYS) as store:
        for user in ("dana", "default", "acme", "handbook"):
            said = "tea ginger" if user in ("acme", "handbook") else "tea zorvane"
            store.land(said, user=user, id="e1", session="s1")
            store.post("notes/add", ADMIN, user=user, id="n1", content=said).raise_for_status()
            ask(store, "items/put", ADMIN, user=user, value=f'{{"drink": "{said}"}}').raise_for_status()
        yield store


def ask(store, name, key=BOB, **given):
    fields = OPERATIONS[name].request.model_fields
    required = {one: REQUIRED[one] for one, field in fields.items() if field.is_required() and one != "user"}
    content = {"content": "Drinks tea"} if "content" in fields else {}
    return store.post(name, key, **required | content | given)


def held(store, *users):
    parts = ("export", "export/edges", "notes/export", "stats", "time-zone")
    return [store.post(part, ADMIN, user=user).json() for user in users for part in parts]


@pytest.mark.parametrize("name", PERSONAL)
def test_operation_refuses_another_user_as_it_does_an_unknown_one(keyed, name):
    real, unreal, lookalike = (ask(keyed, name, user=user) for user in ("dana", "nobody", "Bob"))
    assert (real.status_code, real.content, real.content) == (403, unreal.content, lookalike.content)


@pytest.mark.parametrize("name", OPERATIONS)
def test_operation_without_a_user_is_refused(keyed, name):
    user = OPERATIONS[name].request.model_fields.get("user")
    expected = 200 if name == "notes/extract" else 422 if user and user.is_required() else 403
    assert ask(keyed, name).status_code == expected
    assert ask(keyed, name, user=None).status_code in (403, 422)


@pytest.mark.parametrize("name", PERSONAL)
def test_operation_serves_the_keys_user_and_neither_shows_nor_changes_another(keyed, name):
    keyed.land("tea lemon", user="bob", id="e1", session="s1")
    keyed.post("notes/add", BOB, user="bob", id="n1", content="Drinks tea").raise_for_status()
    before = held(keyed, "dana", "default", "acme")
    response = ask(keyed, name, user="bob")
    assert response.status_code == 200, response.text
    assert "zorvane" not in response.text and "dana" not in response.text
    assert held(keyed, "dana", "default", "acme") == before


@pytest.mark.parametrize("memory", ["acme", "handbook"])
def test_shared_memory_can_be_read_and_not_changed(keyed, memory):
    statuses = {name: ask(keyed, name, user=memory).status_code for name in PERSONAL}
    assert statuses == {name: 403 if OPERATIONS[name].writes else 200 for name in PERSONAL}


def holds_ids(schema):
    choices = [*schema.get("anyOf", ()), *([schema["items"]] if "items" in schema else [])]
    return schema.get("maxLength") == MAX_ID_CHARS or any(map(holds_ids, choices))


def test_every_argument_that_holds_an_id_is_checked_or_known_to_name_no_memory(keyed):
    event = keyed.get("/openapi.json").json()["components"]["schemas"]["NewEvent"]
    schemas = [event, *(operation.request.model_json_schema() for operation in OPERATIONS.values())]
    found = {name for schema in schemas for name, field in schema["properties"].items() if holds_ids(field)}
    assert "user" in found
    assert found - {*NAMING, "shared"} <= NAME_NO_MEMORY


def test_every_other_route_is_refused(keyed):
    paths = keyed.get("/openapi.json").json()["paths"]
    reached = {
        path
        for path, methods in paths.items()
        for method in methods
        if keyed.http.request(method, path, headers=bearer(BOB)).status_code != 403
    }
    assert reached - {f"/v1/{name}" for name in OPERATIONS} == {
        "/healthz",
        "/readyz",
        "/v1/events",
        "/v1/key",
    }
    assert keyed.get("/readyz", BOB).json() == {"ready": False}
    statuses = [keyed.get("/v1/stats", BOB, **query).status_code for query in ({"user": "bob"}, {})]
    assert statuses == [200, 403]


@pytest.mark.parametrize(
    "name", [one for one in PERSONAL if "shared" in OPERATIONS[one].request.model_fields]
)
def test_each_shared_memory_that_a_call_names_is_checked(keyed, name):
    named = (["acme", "handbook", "visitor"], ["acme", "dana"], ["default"])
    assert [ask(keyed, name, user="bob", shared=shared).status_code for shared in named] == [200, 403, 403]


@pytest.mark.parametrize("other", ["dana", "acme", "handbook"])
def test_both_sides_of_a_merge_must_be_the_keys_users(keyed, other):
    sides = ({"user": "bob", "into": other}, {"user": other, "into": "bob"})
    assert [keyed.post("merge", BOB, **one).status_code for one in sides] == [403, 403]


@pytest.mark.parametrize(
    "stray",
    [
        *({"user": "dana"}, {}, {"user": "acme"}, {"user": "handbook"}),
        *({"user": "bob", "shared": shared} for shared in (["acme", "dana"], ["handbook"], "dana")),
        {"user": "bob", "shared": ["acme"], "generation": 1000},
        {"user": "bob", "author": {"user": "dana", "id": "e1"}},
    ],
    ids=str,
)
def test_one_event_out_of_reach_stops_the_batch(keyed, queued, stray):
    response = keyed.post("events", BOB, events=[{**HELLO, "user": "bob"}, HELLO | stray])
    assert (response.status_code, response.json()["detail"][:11], queued()) == (403, "events[1]: ", [])


@pytest.mark.parametrize("form", [{"history": [{"role": "user", "content": "Hello"}]}, {"document": "Hello"}])
def test_histories_and_documents_are_checked_too(keyed, form):
    statuses = [
        keyed.post("events", BOB, events=[form | {"user": user}]).status_code for user in ("bob", "acme")
    ]
    assert statuses == [202, 403]


def test_events_of_the_keys_users_are_queued(keyed, queued):
    keyed.post(
        "events", BOB, events=[{**HELLO, "user": "bob"}, {**HELLO, "user": "visitor", "shared": ["acme"]}]
    )
    assert [event["user"] for event in queued()] == ["bob", "visitor"]


def test_key_with_only_shared_memories_has_no_user(keyed):
    assert [keyed.post("stats", GUEST, user=user).status_code for user in ("acme", "bob")] == [200, 403]


def test_key_is_told_what_it_allows(keyed, store):
    everything = {"access": ["read", "write"], "agents": None, "users": None}
    everything |= {"shared": [], "shared_read_only": []}
    assert keyed.get("/v1/key", ADMIN).json() == store.get("/v1/key").json() == everything
    for entry in KEYS:
        limits = {name: value for name, value in entry.items() if name != "key"}
        assert keyed.get("/v1/key", entry["key"]).json() == everything | {"users": []} | limits


@pytest.mark.parametrize(
    "limits", [{"users": "bob"}, {"user": ["bob"]}, {"shared": ["acme"], "shared_read_only": ["acme"]}]
)
def test_limits_that_make_no_sense_stop_the_start(limits):
    with pytest.raises(InvalidInputError, match="RESONANCE_API_KEYS"):
        load_settings(api_keys=[{"key": BOB, **limits}])

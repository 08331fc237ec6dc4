import pytest

from producer.contract.conversation import raw_events
from producer.contract.events import Event
from producer.contract.limits import MAX_BATCH_EVENTS, MAX_MESSAGE_BYTES

HELLO = {"user_input": "Hello", "agent_response": "Hi"}
TOKEN = "ghp_" + "a1B2" * 9


def test_events_are_in_redis_when_their_ids_come_back(store, queued):
    response = store.post("events", events=[{**HELLO, "id": "e1"}, HELLO])
    assert response.status_code == 202
    assert response.json() == {"ids": ["e1", queued()[1]["id"]]}


def test_empty_batch_is_accepted(store):
    assert store.post("events", events=[]).json() == {"ids": []}


@pytest.mark.parametrize("bad", [{**HELLO, "user": None}, {**HELLO, "usr": "ana"}, {"messages": []}, 7])
def test_one_bad_event_is_named_and_stops_its_batch(store, queued, bad):
    response = store.post("events", events=[HELLO, HELLO, bad])
    assert response.status_code == 422
    assert response.json()["detail"].startswith("events[2]: ")
    assert queued() == []


@pytest.mark.parametrize("body", [{}, {"events": HELLO}, {"events": [HELLO], "user": "ana"}, HELLO])
def test_body_must_hold_a_list_of_events_and_nothing_else(store, queued, body):
    assert store.post("events", **body).status_code == 422
    assert queued() == []


@pytest.mark.parametrize(
    ("events", "limit"),
    [
        ([HELLO] * (MAX_BATCH_EVENTS + 1), MAX_BATCH_EVENTS),
        ([{**HELLO, "user_input": "x" * (MAX_MESSAGE_BYTES + 1)}], MAX_MESSAGE_BYTES),
        ([{**HELLO, "id": "x" * 257}], 256),
    ],
    ids=["batch", "message", "id"],
)
def test_refusal_names_the_limit(store, events, limit):
    response = store.post("events", events=events)
    assert (response.status_code, response.json()["error"]) == (413, "limit")
    assert str(limit) in response.json()["detail"]


def test_message_of_a_megabyte_is_queued_whole(store, queued):
    text = "é and more " * 100_000
    store.post("events", events=[{**HELLO, "user_input": text}])
    assert queued()[0]["messages"][0]["content"] == text


def test_half_an_emoji_and_nul_are_mended_in_text(store, queued):
    body = rb'{"events": [{"user_input": "cut \ud83d", "agent_response": "a\u0000b \ud83d\ude00"}]}'
    assert store.send("events", body).status_code == 202
    assert [message["content"] for message in queued()[0]["messages"]] == ["cut \ufffd", "a\ufffdb 😀"]


def test_credentials_are_masked_before_they_are_queued(store, queued):
    store.post("events", events=[{**HELLO, "user_input": f"Use {TOKEN}"}])
    assert TOKEN not in queued()[0]["messages"][0]["content"]


def test_personal_data_is_masked_before_it_is_queued_and_a_senders_id_is_kept(start, queued):
    store = start(mask_personal_data="card")
    cards = ("4111 1111 1111 1111", "5555 5555 5555 4444")
    histories = [{"history": [{"role": "user", "content": f"Charge {card}"}]} for card in cards]
    made_by_a_producer = raw_events(histories[0])[0]
    first, second, own = store.post("events", events=[*histories, made_by_a_producer]).json()["ids"]
    assert first == second != own == made_by_a_producer["id"]
    assert [event["messages"][0]["content"] for event in queued()] == ["Charge [masked]"] * 3


def test_masking_can_be_turned_off(start, queued):
    start(mask_credentials=False).post("events", events=[{**HELLO, "user_input": f"Use {TOKEN}"}])
    assert queued()[0]["messages"][0]["content"] == f"Use {TOKEN}"


def test_require_user_covers_events_and_every_call_about_a_user(start):
    store = start(require_user=True)
    assert store.post("events", events=[HELLO]).status_code == 422
    assert store.post("advance").status_code == 422
    assert store.get("/v1/stats").status_code == 422
    assert store.post("events", events=[{**HELLO, "user": "ana"}]).status_code == 202
    assert store.get("/v1/stats", user="default").status_code == 200
    assert store.post("users").status_code == 200


def test_events_are_refused_for_now_while_redis_is_away(store, fake_server):
    fake_server.connected = False
    response = store.post("events", events=[HELLO])
    assert (response.status_code, response.json()["error"]) == (503, "unavailable")
    assert response.headers["retry-after"] == "1"


def test_schema_names_the_fields_that_an_event_has(store):
    schemas = store.get("/openapi.json").json()["components"]["schemas"]
    assert set(schemas["NewEvent"]["properties"]) == set(Event.__annotations__)

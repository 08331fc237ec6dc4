"""The producer against a stand-in store, so that each of the store's answers can be scripted."""

import gc
import threading

import pytest

from producer import InvalidInputError, Producer, UnavailableError
from producer.contract.events import accept, interaction
from producer.contract.limits import MAX_MESSAGE_BYTES
from producer.delivery.unconfirmed import Unconfirmed
from tests.support.service import wait_until

PATIENT = 60
KEY = "sk-" + "a1B2c3D4e5" * 3


def failing(status, kind="unavailable"):
    return lambda request: (status, {"error": kind, "detail": "Refused."})


def sent(store):
    return [event for body in store.bodies("/v1/events") for event in body["events"]]


def test_idle_producer_sends_without_being_flushed(store, make_producer):
    memory = make_producer(api_key="key-of-the-tests\n")
    receipt = memory.remember_interaction(f"My key is {KEY}", "Noted", user="ana")
    [event] = wait_until(lambda: sent(store))
    assert (event["id"], event["agent"], event["user"]) == (receipt, "support", "ana")
    assert event["messages"][0]["content"] == "My key is [masked]"
    assert store.requests[0].headers["authorization"] == "Bearer key-of-the-tests"


def test_sleeping_sender_is_woken_by_an_event(store, make_producer, monkeypatch):
    monkeypatch.setattr("producer.delivery.sender.STAY_AWAKE", 0)
    monkeypatch.setattr("producer.delivery.sender.IDLE_CHECK", 3600)
    memory = make_producer()
    for count in range(1, 20):
        memory.remember_interaction("a", "b")
        wait_until(lambda count=count: len(sent(store)) == count)


def test_masking_can_be_turned_off_by_a_variable(store, make_producer, monkeypatch):
    monkeypatch.setenv("RESONANCE_MASK_CREDENTIALS", "Off")
    memory = make_producer()
    memory.remember_interaction(KEY, "")
    assert memory.flush(PATIENT)
    assert sent(store)[0]["messages"][0]["content"] == KEY


@pytest.mark.parametrize("status", [401, 403, 404, 429, 500, 503])
def test_events_outlast_a_failing_store_and_are_sent_again_unchanged(store, make_producer, status):
    store.answer = failing(status)
    memory = make_producer()
    memory.remember_interaction("a", "b")
    wait_until(lambda: len(sent(store)) >= 2)
    assert not memory.flush(0.01)
    store.answer = store.healthy
    assert memory.flush(PATIENT)
    assert sent(store)[0] == sent(store)[-1]
    assert memory.counters() == {
        "accepted": 1,
        "buffered": 0,
        "sent": 1,
        "spooled": 0,
        "drained": 0,
        "lost": {},
    }


@pytest.mark.parametrize("answer", [(200, b"<html>"), (200, {}), (400, b"Bad request"), (301, b"")])
def test_answer_of_another_program_is_not_taken_for_delivery_or_refusal(store, make_producer, answer):
    store.answer = lambda request: answer
    memory = make_producer()
    memory.remember_interaction("a", "b")
    wait_until(lambda: len(sent(store)) >= 2)
    assert (memory.counters()["buffered"], memory.counters()["lost"]) == (1, {})


@pytest.mark.parametrize("status", [403, 413, 422])
def test_event_refused_for_good_neither_sinks_nor_holds_up_its_batch(store, make_producer, status):
    taken = []

    def answer(request):
        if any(event["agent"] == "other" for event in request.body["events"]):
            return failing(status)(request)
        taken.extend(event["id"] for event in request.body["events"])
        return store.healthy(request)

    store.answer = answer
    memory = make_producer()
    receipts = memory.remember_many(
        interaction("a", "b", agent="other" if n == 7 else "support") for n in range(20)
    )
    assert not memory.flush(PATIENT)
    assert taken == receipts[:7] + receipts[8:]
    assert memory.counters()["lost"] == {"rejected": 1}
    memory.remember_interaction("c", "d")
    assert memory.flush(PATIENT)


@pytest.mark.parametrize("bound", [{"max_buffered_events": 3}, {"max_buffered_bytes": 35_000}])
def test_full_buffer_refuses_the_newest_and_counts_it(store, make_producer, bound, caplog):
    store.answer = failing(503)
    memory = make_producer(**bound)
    receipts = [memory.remember_interaction("a" * 10_000, "b") for _ in range(100)]
    assert receipts[3:] == [None] * 97
    assert memory.counters()["lost"] == {"buffer_full": 97}
    assert 1 <= caplog.text.count("buffer_full") <= 2
    store.answer = store.healthy
    assert memory.flush(PATIENT)
    assert {event["id"] for event in sent(store)} == set(receipts[:3])


def test_bulk_load_can_wait_for_room(store, make_producer):
    memory = make_producer(max_buffered_events=5)
    receipts = memory.remember_many((interaction("a", "b") for _ in range(40)), timeout=PATIENT)
    assert memory.flush(PATIENT)
    assert [event["id"] for event in sent(store)] == receipts


class Hostile(dict):
    def get(self, *arguments):
        raise RuntimeError("Zorvane")


def test_remembering_never_raises_and_logs_no_text(make_producer, caplog):
    def broken():
        yield interaction("a", "b")
        raise OSError("Zorvane")

    memory = make_producer()
    assert memory.remember_interaction("Zorvane", 5) is None
    assert memory.remember_interaction("Zorvane", "b", user=None) is None
    assert memory.remember_interaction("Zorvane" * MAX_MESSAGE_BYTES, "b") is None
    assert memory.remember("Zorvane") is None
    assert memory.remember(Hostile()) is None
    assert memory.remember_many(None) == []
    assert len(memory.remember_many(broken())) == 1
    memory.close()
    assert memory.remember_interaction("Zorvane", "b") is None
    assert memory.counters()["lost"] == {"invalid": 6, "over_limit": 1, "closed": 1}
    assert "user must be a string, not null" in caplog.text
    assert "Zorvane" not in caplog.text


def test_history_passed_after_every_turn_is_sent_once(store, make_producer):
    memory, history = make_producer(), []
    for turn in range(5):
        history += [
            {"role": "user", "content": f"Question {turn}"},
            {"role": "assistant", "content": "Answer"},
        ]
        memory.remember(history, user="ana")
    memory.remember(history[:4], user="ben")
    assert memory.flush(PATIENT)
    assert [event["user"] for event in sent(store)] == ["ana"] * 5 + ["ben"] * 2


def test_nothing_waits_for_a_store_that_hangs(store, make_producer, caplog):
    released = threading.Event()
    store.answer = lambda request: released.wait() and store.healthy(request)
    memory = make_producer()
    memory.remember_interaction("a", "b")
    wait_until(lambda: store.requests)
    assert memory.remember_interaction("c", "d")
    assert not memory.flush(0.01)
    memory.close(0.01)
    assert memory.counters()["lost"] == {"unsent": 2}
    assert not memory.flush(0)
    assert "spool_dir" in caplog.text
    released.set()


def test_abandoned_producer_sends_its_events_and_ends_its_thread(store):
    before = set(threading.enumerate())
    Producer(url=store.url).remember_interaction("a", "b")
    gc.collect()
    wait_until(lambda: sent(store) and set(threading.enumerate()) <= before)


def test_events_are_sent_by_flush_when_no_thread_can_start(store, make_producer, monkeypatch):
    start = threading.Thread.start

    def start_others(thread):
        if thread.name == "resonance-sender":
            raise RuntimeError("can't create new thread at interpreter shutdown")
        start(thread)

    monkeypatch.setattr(threading.Thread, "start", start_others)
    memory = make_producer()
    receipt = memory.remember_interaction("a", "b")
    assert memory.flush(float("inf"))
    assert [event["id"] for event in sent(store)] == [receipt]


def test_generation_advances_only_after_earlier_events_are_stored(store, make_producer):
    memory = make_producer()
    first, second = (memory.remember_interaction("a", "b", user="ana") for _ in range(2))
    memory.remember_interaction("a", "b", user="ben")
    answers = iter([{"pending": [second]}, {"pending": [], "dead": [second]}])
    store.answer = lambda request: (
        (200, next(answers)) if "pending" in request.path else store.healthy(request)
    )
    assert memory.increment_generation(user="ana") == 1
    memory.increment_generation(user="ana")
    assert [body["ids"] for body in store.bodies("/v1/pending")] == [[first, second], [second]]
    assert [request.path for request in store.requests[-3:]] == ["/v1/pending", "/v1/advance", "/v1/advance"]


def test_generation_does_not_advance_past_an_event_that_never_lands(store, make_producer, monkeypatch):
    memory = make_producer()
    receipt = memory.remember_interaction("a", "b")
    assert memory.flush(PATIENT)
    store.answer = lambda request: (200, {"pending": [receipt], "generation": 1})
    for _ in range(2):
        with pytest.raises(UnavailableError, match="not stored yet"):
            memory.increment_generation(timeout=0)
        monkeypatch.setattr("producer.service_methods.GIVE_UP_AFTER", 0)
    assert store.bodies("/v1/advance") == []
    assert memory.increment_generation() == 1


def test_event_dropped_from_the_bounded_record_is_still_waited_for():
    unconfirmed = Unconfirmed("default", limit=2)
    users = ["ana", "ben", "ben", "ben", "cy"]
    unconfirmed.add([accept(interaction("a", "b", id=str(n), user=user)) for n, user in enumerate(users)])
    assert {user: list(ids) for user, ids in unconfirmed.awaited_by("ana").items()} == {"ben": ["2"]}


@pytest.mark.parametrize(
    "options",
    [
        {"agent": ""},
        {"user": None},
        {"url": "localhost:7380"},
        {"redis_url": "cache:6379"},
        {"redis_url": 6379},
        {"api_key": "two\nlines"},
        {"timeout": float("nan")},
        {"max_buffered_events": -1},
        {"strict": "no"},
        {"spool_dir": __file__},
    ],
)
def test_wrong_option_is_refused_at_construction(make_producer, options):
    with pytest.raises(InvalidInputError):
        make_producer(**options)

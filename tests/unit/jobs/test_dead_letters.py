import pytest

from producer.contract.wire import enqueue_events
from resonance_worker.jobs.dead_letters import DeadLetters
from tests.support.queues import Recorder, numbered, worker_for


@pytest.fixture
def letters(redis):
    events = [
        *numbered("e1", "e2", agent="a"),
        *numbered("e1", agent="b"),
        *numbered("e1", agent="a", user="jo"),
    ]
    enqueue_events(redis, events)
    worker_for(redis, Recorder(errors={"a": ValueError("x" * 9999), "b": ValueError("\ud800")})).work(
        burst=True
    )
    return DeadLetters(redis)


def owners(rows):
    return sorted((row["agent"], row["user"], row["event_id"]) for row in rows)


def test_equal_event_ids_of_different_memories_are_different_letters(letters):
    assert len(letters) == 4
    assert owners(letters.list(agents=["b"])) == [("b", "default", "e1")]
    assert letters.among("a", "jo", ["e2", "e1"]) == ["e1"]
    assert letters.among("a", "jo", []) == []


def test_a_listing_holds_no_messages_and_a_bounded_reason(letters):
    assert "Text of" not in str(letters.list())
    assert max(len(row["reason"]) for row in letters.list()) == 500


def test_a_retried_letter_runs_again_once(redis, letters):
    chosen = [row["id"] for row in letters.list(agents=["b"])]
    assert [letters.retry(chosen), letters.retry(chosen)] == [1, 0]
    task = Recorder()
    worker_for(redis, task).work(burst=True)
    assert (task.done, len(letters)) == (["e1"], 3)


def test_ids_do_not_reach_past_the_agents_allowed(letters):
    everything = [row["id"] for row in letters.list()]
    assert letters.drop(everything, agents=["b"]) == 1
    assert letters.drop([], agents=["a"]) == letters.retry(everything, agents=[]) == letters.drop(["?"]) == 0
    assert len(letters) == 3


def test_dropping_removes_the_text(redis, letters):
    assert letters.drop(letters.ids_where(lambda event: event["id"] == "e2")) == 1
    assert letters.drop() == 3
    assert redis.keys("resonance:dead*") == []

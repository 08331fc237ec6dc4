import sqlite3

import pytest
from redis import ConnectionError

from producer.contract.errors import FolderLockedError, MismatchError, UnavailableError
from producer.contract.wire import EXTRACT_QUEUE, enqueue_events
from resonance_worker.jobs import keys
from resonance_worker.jobs.dead_letters import DeadLetters
from resonance_worker.jobs.isolation import ATTEMPTS, BlockedError, parking_on_failure
from resonance_worker.jobs.members import Members
from resonance_worker.jobs.settlement import ParkedJobs
from resonance_worker.jobs.status import read_counters
from tests.support.queues import Recorder, claim_and_vanish, numbered, work_until, worker_for


def test_a_failing_event_does_not_take_its_batch_along(redis):
    enqueue_events(redis, numbered("e1", "bad", "e2"))
    task = Recorder(errors={"bad": ValueError("no good")})
    worker_for(redis, task).work(burst=True)
    (letter,) = DeadLetters(redis).list()
    assert task.done == ["e1", "e2"]
    assert (letter["event_id"], letter["stage"], letter["reason"]) == (
        "bad",
        "extract",
        "ValueError: no good",
    )


def test_an_event_that_fails_only_now_and_then_lands(redis):
    enqueue_events(redis, numbered("e1"))
    task, failures = Recorder(), [OSError()] * ATTEMPTS

    def flaky(*arguments):
        if failures:
            raise failures.pop()
        task(*arguments)

    worker_for(redis, flaky).work(burst=True)
    assert (task.done, len(DeadLetters(redis))) == (["e1"], 0)


def test_a_failed_attempt_leaves_none_of_its_output(redis):
    def fail_late(agent, items, since, settlement):
        settlement.enqueue(keys.apply_queue(0), items, since=since)
        raise ValueError

    enqueue_events(redis, numbered("e1"))
    worker_for(redis, fail_late).work(burst=True)
    assert redis.keys("rq:job:*") == []


@pytest.mark.parametrize(
    "error",
    [
        FolderLockedError("locked"),
        UnavailableError("disk full"),
        MismatchError("other embedder"),
        BlockedError("no model"),
        sqlite3.OperationalError("disk I/O error"),
    ],
)
def test_an_obstacle_spends_no_retries_and_holds_up_no_other_agent(redis, error):
    enqueue_events(redis, [*numbered("a1", agent="a"), *numbered("b1", agent="b")])
    enqueue_events(redis, numbered("a2", agent="a"))
    task, tries = Recorder(errors={"a": error}), []
    worker = worker_for(redis, lambda agent, *rest: (tries.append(agent), task(agent, *rest)))
    work_until(lambda: tries.count("a") > 2 * ATTEMPTS, worker)
    assert (task.done, len(DeadLetters(redis))) == (["b1"], 0)

    task.errors.clear()
    work_until(lambda: len(task.done) == 3, worker)
    assert sorted(task.done) == ["a1", "a2", "b1"]
    assert redis.keys("resonance:parked*") == redis.keys("rq:job:*") == []


def test_a_long_parked_backlog_is_probed_one_job_at_a_time(redis):
    sizes = []

    def locked(agent, items, *_):
        sizes.append(len(items))
        raise FolderLockedError("locked")

    for event in numbered(*map(str, range(20))):
        enqueue_events(redis, [event])
    work_until(lambda: len(sizes) > 3, worker_for(redis, locked))
    assert sizes[:4] == [20, 1, 1, 1]
    assert ParkedJobs(redis, EXTRACT_QUEUE).obstacles()["default"].reason == "locked"


def test_a_redis_failure_during_a_task_spends_no_retries(redis, monkeypatch):
    monkeypatch.setattr("resonance_worker.jobs.worker.PAUSE_SECONDS", 0)
    task, failures = Recorder(), [ConnectionError()] * 3 * ATTEMPTS

    def cut_off(*arguments):
        if failures:
            raise failures.pop()
        task(*arguments)

    enqueue_events(redis, numbered("e1"))
    worker_for(redis, cut_off).work(burst=True)
    assert (task.done, read_counters(redis)["retried"]) == (["e1"], 0)


def test_any_failure_to_open_a_folder_is_an_obstacle_that_quotes_nothing():
    with (
        pytest.raises(BlockedError, match=r"^No folder: KeyError in test_any") as raised,
        parking_on_failure("No folder"),
    ):
        raise KeyError("Zorvane")
    assert "Zorvane" not in str(raised.value)


class Killed(BaseException):
    pass


def test_an_event_that_kills_its_workers_is_isolated(redis):
    enqueue_events(redis, numbered("e1", "killer", "e2"))
    enqueue_events(redis, numbered("e3"))
    task, deaths = Recorder(errors={"killer": Killed()}), 0
    while not len(DeadLetters(redis)):
        worker = worker_for(redis, task)
        worker.work(burst=True)
        deaths += redis.exists(keys.held(worker.name))
        Members(redis).recover(worker.member)
    (letter,) = DeadLetters(redis).list()
    assert sorted(task.done) == ["e1", "e2", "e3"]
    assert (letter["event_id"], deaths) == ("killer", 1 + ATTEMPTS)
    assert "died" in letter["reason"]


def test_clean_stops_are_no_mark_against_a_job(redis):
    enqueue_events(redis, numbered("e1", "e2"))
    for _ in range(3 * ATTEMPTS):
        Members(redis).leave(claim_and_vanish(redis))
    task = Recorder()
    worker_for(redis, task).work(burst=True)
    assert task.batches == [["e1", "e2"]]

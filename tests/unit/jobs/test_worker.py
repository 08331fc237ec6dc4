import json
import logging
import pickle
import signal
import threading
import zlib

import pytest
import rq
from rq.serializers import JSONSerializer
from rq.suspension import resume, suspend

from producer.contract.wire import EXTRACT_JOB, EXTRACT_QUEUE, FORMAT, enqueue_events
from resonance_worker.jobs import keys
from resonance_worker.jobs.claims import BatchSize, Claims
from resonance_worker.jobs.members import Member, Members
from resonance_worker.jobs.settlement import ParkedJobs, Settlement
from resonance_worker.jobs.status import read_counters
from tests.support.queues import SIZE, Recorder, numbered, said, worker_for


@pytest.fixture
def queue(redis):
    return rq.Queue(EXTRACT_QUEUE, connection=redis, serializer=JSONSerializer)


def member_claims(redis, size=SIZE):
    member = Member.here("worker", EXTRACT_QUEUE)
    Members(redis).beat(member)
    return member, Claims(redis, member, size)


def test_waiting_jobs_are_done_as_one_batch_for_each_agent(redis):
    for event in [*numbered("a1", agent="a"), *numbered("b1", agent="b"), *numbered("a2", agent="a")]:
        enqueue_events(redis, [event])
    task = Recorder()
    worker_for(redis, task).work(burst=True)
    assert task.batches == [["a1", "a2"], ["b1"]]


def test_finished_jobs_leave_nothing_in_redis(redis):
    worker = worker_for(redis, Recorder(errors={}))
    before = set(redis.keys())
    enqueue_events(redis, numbered("e1", "e2"))
    worker.work(burst=True)
    assert set(redis.keys()) - before == {keys.QUEUES.encode(), keys.COUNTERS.encode()}


def test_a_claim_is_bounded_but_never_empty(redis):
    for event in numbered("e1", "e2", "e3"):
        enqueue_events(redis, [event])
    assert len(member_claims(redis, BatchSize(jobs=9, bytes=1))[1].take()) == 1
    assert len(member_claims(redis, BatchSize(jobs=1, bytes=10**6))[1].take()) == 1


def test_a_claim_whose_reply_was_lost_is_given_again(redis):
    enqueue_events(redis, numbered("e1"))
    _, claims = member_claims(redis)
    lost = claims.take()
    enqueue_events(redis, numbered("e2"))
    assert claims.take() == lost


def test_a_settlement_that_is_sent_twice_counts_once(redis):
    enqueue_events(redis, numbered("e1"))
    _, claims = member_claims(redis)
    claimed, settlement = claims.take(), Settlement(redis)
    settlement.count("stored")
    assert [claims.settle(claimed, settlement), claims.settle(claimed, settlement)] == [True, False]
    assert read_counters(redis)["stored"] == 1


def test_a_settlement_that_arrives_late_leaves_the_next_claim_alone(redis):
    _, claims = member_claims(redis)
    enqueue_events(redis, numbered("e1"))
    first = claims.take()
    claims.settle(first, Settlement(redis))
    enqueue_events(redis, numbered("e2"))
    second = claims.take()
    assert not claims.settle(first, Settlement(redis))
    assert claims.settle(second, Settlement(redis))


def test_a_worker_that_was_taken_for_dead_can_neither_settle_nor_claim(redis, queue):
    enqueue_events(redis, numbered("e1"))
    member, claims = member_claims(redis)
    claimed = claims.take()
    Members(redis).recover(member)
    assert not claims.settle(claimed, Settlement(redis))
    assert claims.take() is None
    assert len(queue.jobs) == 1


def test_a_job_naming_another_function_is_never_run(redis, queue, tmp_path):
    queue.enqueue("os.mkdir", str(tmp_path / "made"))
    queue.enqueue("builtins.print", {"format": FORMAT, "events": numbered("e0")})
    enqueue_events(redis, numbered("e1"))
    task = Recorder()
    worker_for(redis, task).work(burst=True)
    assert not (tmp_path / "made").exists()
    assert task.done == ["e1"]
    assert read_counters(redis)["refused"] == 2


called_back = []


def callback(*arguments):
    called_back.append(arguments)


def test_a_jobs_callbacks_are_never_run(redis, queue):
    hooks = {"on_success": rq.Callback(callback), "on_failure": rq.Callback(callback)}
    for event in numbered("good", "bad"):
        queue.enqueue(EXTRACT_JOB, {"format": FORMAT, "events": [event]}, **hooks)
    task = Recorder(errors={"bad": ValueError()})
    worker_for(redis, task).work(burst=True)
    assert (task.done, called_back) == (["good"], [])


def test_a_pickled_job_is_never_unpickled(redis, queue, tmp_path):
    class MakesFolder:
        def __reduce__(self):
            return (tmp_path / "made").mkdir, ()

    job = queue.enqueue(EXTRACT_JOB, {})
    redis.hset(job.key, "data", zlib.compress(pickle.dumps(MakesFolder())))
    worker_for(redis, Recorder()).work(burst=True)
    assert not (tmp_path / "made").exists()
    assert not redis.exists(job.key)


@pytest.mark.parametrize(
    "body",
    [
        None,
        7,
        [],
        {},
        {"format": "x"},
        {"format": 1},
        {"format": 1, "events": [1]},
        {"format": 1, "events": {}},
    ],
)
def test_a_malformed_job_does_not_block_the_queue(redis, queue, body):
    queue.enqueue(EXTRACT_JOB, body)
    redis.rpush(queue.key, "a-job-that-is-gone")
    enqueue_events(redis, numbered("e1"))
    task = Recorder()
    worker_for(redis, task).work(burst=True)
    assert (task.done, read_counters(redis)["refused"], queue.count) == (["e1"], 1, 0)


def test_a_newer_format_is_refused_by_name_and_kept_for_an_upgraded_worker(redis, queue, monkeypatch):
    queue.enqueue(EXTRACT_JOB, {"format": FORMAT + 1, "events": numbered("new")})
    enqueue_events(redis, numbered("old"))
    task = Recorder()
    worker_for(redis, task).work(burst=True)
    (obstacle,) = ParkedJobs(redis, EXTRACT_QUEUE).obstacles().values()
    assert task.done == ["old"]
    assert f"queue format {FORMAT + 1}, and this release reads format {FORMAT}" in obstacle.reason

    monkeypatch.setattr("resonance_worker.jobs.messages.FORMAT", FORMAT + 1)
    worker_for(redis, task).work(burst=True)
    assert task.done == ["old", "new"]


def test_rq_sees_the_worker_and_can_suspend_it(redis, queue):
    task = Recorder()
    worker = worker_for(redis, task)
    assert [seen.name for seen in rq.Worker.all(queue=queue)] == [worker.name]
    enqueue_events(redis, numbered("e1"))
    suspend(redis)
    worker.work(burst=True)
    assert task.done == []
    resume(redis)
    worker.work(burst=True)
    assert task.done == ["e1"]
    worker.leave()
    assert rq.Worker.all(queue=queue) == []


def test_a_worker_starts_no_thread_and_takes_no_signal(redis):
    seen = []
    before = set(threading.enumerate()), signal.getsignal(signal.SIGTERM)
    enqueue_events(redis, numbered("e1"))
    worker = worker_for(
        redis, lambda *_: seen.append((set(threading.enumerate()), signal.getsignal(signal.SIGTERM)))
    )
    worker.work(burst=True)
    assert seen == [before]


def test_no_text_reaches_the_log_or_a_jobs_description(redis, caplog):
    caplog.set_level(logging.DEBUG)
    enqueue_events(redis, [said("Zorvane has asthma", id="bad"), said("Zorvane again", id="good")])

    def pass_on(agent, items, since, settlement):
        if any(item["id"] == "bad" for item in items):
            raise ValueError(json.dumps(items))
        settlement.enqueue(keys.apply_queue(0), items, since=since)

    worker_for(redis, pass_on).work(burst=True)
    (job,) = rq.Queue(keys.apply_queue(0), connection=redis, serializer=JSONSerializer).jobs
    assert job.description == "1 events"
    assert "ValueError in pass_on" in caplog.text
    assert "Zorvane" not in caplog.text

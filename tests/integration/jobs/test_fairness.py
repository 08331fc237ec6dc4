import threading
from datetime import timedelta

import pytest

from producer.contract.errors import FolderLockedError
from producer.contract.wire import EXTRACT_JOB, EXTRACT_QUEUE, enqueue_events
from resonance_worker.jobs import keys
from resonance_worker.jobs.claims import BULK_WAITS, BatchSize, Claims
from resonance_worker.jobs.dead_letters import DeadLetters
from resonance_worker.jobs.isolation import IsolatingHandler
from resonance_worker.jobs.members import Member, Members
from resonance_worker.jobs.messages import APPLY_JOB
from resonance_worker.jobs.shards import move_orphaned_jobs
from resonance_worker.jobs.sorting import SortingHandler
from resonance_worker.jobs.status import report
from resonance_worker.jobs.worker import Worker
from resonance_worker.rules.effort import TURN
from resonance_worker.service.extract_worker import SORTED_AT_ONCE
from tests.support.queues import Recorder, join, numbered, said, work_until


def sorting_worker(redis, task):
    handler = SortingHandler(IsolatingHandler(EXTRACT_QUEUE, EXTRACT_JOB, task), TURN)
    member, size = Member.here("worker", EXTRACT_QUEUE), SORTED_AT_ONCE._replace(weight=TURN)
    return join(Worker(redis, member, handler, size=size, stopping=threading.Event()))


def load(agent, count):
    return numbered(*(f"{agent}{number}" for number in range(count)), agent=agent)


def turns(worker, task, count):
    """The batches of the next turns. Sorting is no turn."""
    before = len(task.batches)
    while len(task.batches) < before + count:
        assert worker.work(burst=True, max_jobs=1)
    return task.batches[before:]


def at_once(redis, events):
    enqueue_events(redis, events)


def one_by_one(redis, events):
    for event in events:
        enqueue_events(redis, [event])


@pytest.mark.parametrize("send", [at_once, one_by_one])
def test_a_live_event_is_next_however_another_agents_load_arrives(redis, send):
    task, events = Recorder(), load("bulk", 300)
    worker = sorting_worker(redis, task)
    send(redis, events)
    turns(worker, task, 2)
    enqueue_events(redis, numbered("live", agent="other"))
    assert turns(worker, task, 1) == [["live"]]
    worker.work(burst=True)
    assert [one for one in task.done if one != "live"] == [event["id"] for event in events]
    assert redis.keys("rq:job:*") == redis.keys("resonance:lanes*") == []


def test_a_live_event_goes_before_its_own_agents_bulk(redis):
    task = Recorder()
    enqueue_events(redis, load("a", 100))
    enqueue_events(redis, [said("live", id="live", agent="a", user="another")])
    assert turns(sorting_worker(redis, task), task, 1) == [["live"]]


@pytest.mark.parametrize("turns_between", [0, 1])
@pytest.mark.parametrize(("seconds", "is_last"), [(3600, True), (0, False)])
def test_only_the_end_of_a_users_load_stays_behind_it(redis, monkeypatch, turns_between, seconds, is_last):
    monkeypatch.setattr("resonance_worker.jobs.sorting._SAME_LOAD", timedelta(seconds=seconds))
    task = Recorder()
    worker = sorting_worker(redis, task)
    enqueue_events(redis, load("a", 100))
    turns(worker, task, turns_between)
    enqueue_events(redis, numbered("end", agent="a"))
    worker.work(burst=True)
    assert (task.done[-1] == "end") == is_last


def test_a_live_event_goes_between_another_agents_long_ones(redis):
    task = Recorder()
    worker = sorting_worker(redis, task)
    enqueue_events(redis, [said("line " * 5000, id=f"log{number}", agent="a") for number in range(3)])
    assert turns(worker, task, 1) == [["log0"]]
    enqueue_events(redis, numbered("live", agent="b"))
    assert turns(worker, task, 3) == [["live"], ["log1"], ["log2"]]


def test_agents_with_bulk_take_short_turns(redis):
    task = Recorder()
    enqueue_events(redis, [*load("a", 200), *load("b", 200), *load("c", 200)])
    taken = turns(sorting_worker(redis, task), task, 9)
    assert [batch[0][0] for batch in taken] == list("abcabcabc")
    assert max(map(len, taken)) < 32


def test_live_events_that_keep_coming_do_not_starve_bulk(redis):
    task = Recorder()
    worker = sorting_worker(redis, task)
    enqueue_events(redis, load("bulk", 100))
    for number in range(BULK_WAITS + 3):
        enqueue_events(redis, numbered("live", agent=f"live{number}"))
        turns(worker, task, 1)
    assert task.done[:BULK_WAITS] == ["live"] * BULK_WAITS and "bulk0" in task.done


@pytest.mark.parametrize("jobs_before", range(4))
def test_a_worker_that_dies_sorting_or_in_its_turn_loses_and_doubles_nothing(redis, jobs_before):
    task, events = Recorder(), [*load("a", 70), *load("b", 2)]
    enqueue_events(redis, events)
    worker = sorting_worker(redis, task)
    for _ in range(jobs_before):
        worker.work(burst=True, max_jobs=1)
    assert Claims(redis, worker.member, SORTED_AT_ONCE._replace(weight=TURN)).take()
    Members(redis).recover(worker.member)
    sorting_worker(redis, task).work(burst=True)
    assert sorted(task.done) == sorted(event["id"] for event in events)
    assert redis.keys("rq:job:*") == redis.keys("resonance:lanes*") == []


def test_an_event_of_any_shape_is_sorted_and_then_given_up(redis):
    good, bad = numbered("good", "bad")
    enqueue_events(redis, [good, {**bad, "agent": ["a"], "messages": []}])
    task = Recorder(errors={"bad": ValueError()})
    sorting_worker(redis, task).work(burst=True)
    assert (task.done, len(DeadLetters(redis))) == (["good"], 1)


def test_parked_bulk_comes_back_as_bulk(redis):
    task = Recorder(errors={"a": FolderLockedError("locked")})
    enqueue_events(redis, load("a", 100))
    sorting_worker(redis, task).work(burst=True)
    task.errors.clear()
    enqueue_events(redis, [said("live", id="live", agent="a", user="another")])
    work_until(lambda: len(task.done) == 101, sorting_worker(redis, task))
    assert task.done[0] == "live"


def extracted_for(redis, shard):
    def pass_on(agent, items, since, settlement):
        settlement.enqueue(keys.apply_queue(shard), items, since=since, lane=settlement.lane)

    worker = sorting_worker(redis, pass_on)
    for events in (load("bulk", 100), numbered("live", agent="other")):
        enqueue_events(redis, events)
        worker.work(burst=True)


def store(redis, shard, task):
    queue = keys.apply_queue(shard)
    handler, size = IsolatingHandler(queue, APPLY_JOB, task), BatchSize(jobs=2, bytes=10**6)
    return join(Worker(redis, Member.here("store", queue), handler, size=size, stopping=threading.Event()))


def test_a_store_that_is_behind_takes_live_events_first_too(redis):
    task = Recorder()
    extracted_for(redis, 0)
    assert turns(store(redis, 0, task), task, 1) == [["live"]]


def test_the_lanes_of_a_shard_that_is_gone_are_moved(redis):
    task = Recorder()
    extracted_for(redis, 1)
    turns(store(redis, 1, task), task, 1)
    move_orphaned_jobs(redis, 1)
    store(redis, 0, task).work(burst=True)
    assert (len(task.done), redis.keys("resonance:lanes*")) == (101, [])


def test_status_tells_the_wait_of_live_events_from_that_of_bulk(redis, settings):
    task = Recorder()
    enqueue_events(redis, load("bulk", 96))
    assert report(redis, settings)["live_wait"] is None
    turns(sorting_worker(redis, task), task, 1)
    status = report(redis, settings)
    assert (status["backlog"], status["live_wait"]) == (96 - len(task.done), None)
    enqueue_events(redis, numbered("live"))
    status = report(redis, settings)
    assert 0 < status["live_wait"] < status["oldest_age"]

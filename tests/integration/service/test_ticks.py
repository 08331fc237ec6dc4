import threading

from resonance_worker.engine import tick as engine_tick
from resonance_worker.jobs import keys
from tests.support.queues import join, numbered, said
from tests.support.service import wait_until


def generation(rig, agent="default"):
    return rig.call("generation", agent)["generation"]


def test_a_tick_covers_every_agent_open_or_not(make_rig):
    rig, agents = make_rig(max_open_agents=1), ["a", "b", "c"]
    rig.land(*(said("The elephant and the river", agent=agent) for agent in agents))
    rig.tick()
    assert [generation(rig, agent) for agent in agents] == [1, 1, 1]


def test_a_redelivered_tick_advances_once(rig):
    rig.land(*numbered("e1"))
    rig.schedule()
    queue = keys.waiting(keys.tick_queue(0))
    job_id = rig.redis.lindex(queue, 0).decode()
    job = rig.redis.hgetall(keys.job(job_id))
    join(rig.writing.ticker).work(burst=True)

    rig.land(*numbered("e2"))
    rig.redis.hset(keys.job(job_id), mapping=job)
    rig.redis.rpush(queue, job_id)
    join(rig.writing.ticker).work(burst=True)
    assert (generation(rig), rig.status["counters"]["ticks"]) == (1, 2)


def test_ticks_prune_and_count_what_they_prune(make_rig):
    rig = make_rig(decay_rate=1.0)
    rig.land(said("The elephant and the river"))
    rig.tick()
    assert rig.call("stats")["associations"] == 0
    assert (rig.status["counters"]["edges_pruned"], rig.status["counters"]["concepts_pruned"]) == (1, 2)


def test_an_agent_that_fails_its_tick_costs_the_others_nothing(rig):
    rig.land(*numbered("e1", agent="a"), *numbered("e1", agent="b"))
    with rig.agents.open("a") as stores, stores.journal.write() as db:
        db.execute("DROP TABLE advances")
    rig.tick()
    assert (generation(rig, "a"), generation(rig, "b")) == (0, 1)


def test_a_tick_that_a_stop_cuts_short_is_finished_by_the_next_store(make_rig, monkeypatch):
    rig = make_rig()
    rig.land(*numbered("e1", agent="a"), *numbered("e1", agent="b"))
    with monkeypatch.context() as patch:
        patch.setattr(engine_tick, "tidy", lambda *_, **__: rig.threads.stopping.set())
        rig.tick()
    assert (generation(rig, "a"), generation(rig, "b")) == (1, 0)
    rig.close()
    rig = make_rig()
    join(rig.writing.ticker).work(burst=True)
    assert (generation(rig, "a"), generation(rig, "b")) == (1, 1)


def test_an_event_lands_and_recall_answers_in_the_middle_of_a_prune(rig, monkeypatch):
    rig.land(said("The elephant and the river"))
    pruning, landed = threading.Event(), threading.Event()
    prune = engine_tick.prune

    def long_prune(stores):
        pruning.set()
        assert landed.wait(60)
        return prune(stores)

    monkeypatch.setattr(engine_tick, "prune", long_prune)
    ticking = threading.Thread(target=rig.tick, daemon=True)
    ticking.start()
    assert pruning.wait(60)
    rig.land(said("The walrus and the harbour", id="during"))
    recalled = rig.call("recall", query="walrus")
    landed.set()
    ticking.join()
    assert recalled["episodes"][0]["event_id"] == "during"
    assert rig.status["counters"]["ticks"] == 1


def test_one_agents_long_transaction_holds_up_no_other_agents_events(rig, monkeypatch):
    monkeypatch.setattr("resonance_worker.jobs.tasks.JOURNAL_WAIT_SECONDS", 0.01)
    rig.land(*numbered("e1", agent="busy"))
    rig.send(*numbered("e2", agent="busy"), *numbered("e1", agent="free"))
    rig.extract()
    with rig.agents.open("busy") as stores, stores.journal.write():
        writer = threading.Thread(target=rig.write, daemon=True)
        writer.start()
        wait_until(lambda: rig.events("free") == 1)
    writer.join()
    rig.land()
    assert (rig.events("busy"), rig.status["counters"]["retried"]) == (2, 0)

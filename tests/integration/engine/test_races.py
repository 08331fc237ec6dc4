"""Erasure, purges and repairs that meet other work halfway."""

from concurrent.futures import ThreadPoolExecutor, wait
from threading import Event
from unittest.mock import Mock

import pytest

from producer import InvalidInputError
from producer.contract.times import stamp
from resonance_worker.engine import backup, selection, upkeep
from resonance_worker.engine.apply import apply
from resonance_worker.engine.forget import forget, purge
from resonance_worker.engine.rebuild import verify
from resonance_worker.engine.selection import Selection
from resonance_worker.engine.tick import expire, tick
from resonance_worker.indexes import graph
from resonance_worker.journal import edges, events, meta
from tests.support.extractions import extracted, files_holding, nearest_texts, neighbours, open_stores


@pytest.fixture
def pool(stores):
    with ThreadPoolExecutor(1) as executor:
        yield executor


def erase(stores, **selected):
    return forget(stores, "default", Selection(**selected), submitted=stamp())


def once_after(monkeypatch, owner, name, action):
    original = getattr(owner, name)

    def followed(*arguments):
        monkeypatch.setattr(owner, name, original)
        result = original(*arguments)
        action()
        return result

    monkeypatch.setattr(owner, name, followed)


def test_a_slow_purge_does_not_cancel_a_later_erasure(stores, folder, pool, monkeypatch):
    apply(stores, [extracted("tea milk", id="first"), extracted("zorvane asthma", id="second")])
    erase(stores, event_id="first")

    def overtake():
        wait([pool.submit(purge, stores)], timeout=1)
        erase(stores, event_id="second")

    once_after(monkeypatch, stores.journal, "wipe_deleted", overtake)
    purge(stores)
    pool.shutdown()
    purge(stores)
    assert files_holding(folder, "zorvane") == []


@pytest.mark.usefixtures("every_memory_is_large")
def test_a_purge_finishes_the_index_that_a_hurried_one_left(stores, folder):
    apply(stores, [extracted("tea milk"), extracted("zorvane asthma", id="secret")])
    upkeep.flush(stores)
    (old,) = folder.glob("vectors-*")
    erase(stores, event_id="secret")
    assert (purge(stores, seconds=0), old.exists()) == (True, True)
    purge(stores)
    assert not old.exists()


def test_writes_land_while_a_purge_waits_for_a_long_read(stores, pool, monkeypatch):
    apply(stores, [extracted("tea milk")])
    with stores.journal.read() as db, ThreadPoolExecutor(1) as writer:
        meta.get(db, "salt")
        once_after(
            monkeypatch,
            stores.journal,
            "_truncate_log",
            lambda: (writer.submit(apply, stores, [extracted("tea lemon")]).result(20), landed.set()),
        )
        landed = Event()
        wiping = pool.submit(stores.journal.wipe_deleted)
        assert landed.wait(20) and not wiping.done()
    wiping.result()
    assert set(neighbours(stores, "tea")) == {"milk", "lemon"}


def test_the_journal_can_be_wiped_while_the_graph_is_written(stores, monkeypatch):
    apply(stores, [extracted("tea milk")])
    once_after(monkeypatch, graph, "write_graph", stores.journal.wipe_deleted)
    stores.graph.flush()
    assert verify(stores) == []


def test_writes_land_while_the_graph_is_verified(stores, pool, monkeypatch):
    apply(stores, [extracted("tea milk")])
    batch = [extracted("tea milk lemon")]
    once_after(monkeypatch, edges, "changed_since", lambda: pool.submit(apply, stores, batch).result(20))
    assert stores.graph.differences() == 0


def test_writes_during_the_search_for_a_concept_land_and_are_searched_too(stores, pool, monkeypatch):
    apply(stores, [extracted("Zorvane!", id="gone"), extracted("ZORVANE"), extracted("tea")])
    monkeypatch.setattr(selection, "_PAGE", 2)

    def meanwhile():
        erase(stores, event_id="gone")
        apply(stores, [extracted("zor vane"), extracted("milk")])

    once_after(monkeypatch, selection, "mentions", lambda: pool.submit(meanwhile).result(20))
    assert erase(stores, phrases=frozenset({"zorvane", "zor vane"})).messages == 2
    assert sorted(nearest_texts(stores, "x", k=9)) == ["milk", "tea"]


@pytest.mark.parametrize("selected", [{}, {"session": "s"}, {"phrases": frozenset({"zorvane"})}])
def test_an_erased_event_from_a_faster_clock_does_not_return_when_redelivered(stores, selected):
    asked = stamp()
    event = extracted("zorvane asthma", session="s")
    apply(stores, [event])
    assert forget(stores, "default", Selection(**selected), submitted=asked).events == 1
    assert apply(stores, [event])[0].status == "erased"


def test_erasure_during_a_re_extraction_takes_the_old_edges(stores, folder):
    apply(stores, [extracted("zorvane asthma", id="secret")])
    with stores.journal.write() as db:
        meta.put(db, "recount", True)
        events.set_pairs(db, 1, [])
    erase(stores, event_id="secret")
    purge(stores)
    assert files_holding(folder, "zorvane") == []


def test_a_tick_purges_even_if_its_other_work_fails(stores, folder, monkeypatch):
    apply(stores, [extracted("zorvane asthma")])
    erase(stores)
    monkeypatch.setattr("resonance_worker.engine.tick.summarise", Mock(side_effect=ValueError))
    with pytest.raises(ValueError):
        tick(stores, slot=1, now=stamp())
    assert files_holding(folder, "zorvane") == []


def test_a_purge_removes_the_copy_that_a_killed_restore_left(stores, folder):
    apply(stores, [extracted("zorvane asthma")])
    backup.copy_journal(folder / "journal.sqlite", folder / backup.DRAFT)
    erase(stores)
    purge(stores)
    assert files_holding(folder, "zorvane") == []


def test_a_restore_does_not_overwrite_an_agent_that_was_made_meanwhile(opened, folder, tmp_path):
    open_stores(tmp_path / "copy").close()
    apply(opened(), [extracted("tea milk")])

    def install():
        with pytest.raises(InvalidInputError, match="left as it is"):
            backup.install(tmp_path / "copy" / "journal.sqlite", folder)

    assert neighbours(opened(meanwhile=install), "tea") == {"milk": 0.1}


def test_retention_in_several_transactions_reaches_every_message(stores, monkeypatch):
    monkeypatch.setattr("resonance_worker.engine.tick._BATCH", 2)
    apply(stores, [extracted("tea", "milk", "lemon", user=user, at="2020-01-01") for user in "ab"])
    assert [expire(stores, stamp()) for _ in range(2)] == [6, 0]

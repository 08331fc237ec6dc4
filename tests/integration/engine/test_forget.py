import pytest

from producer.contract.times import stamp
from resonance_worker.engine import upkeep
from resonance_worker.engine.apply import apply, is_erased
from resonance_worker.engine.forget import Erased, Selection, forget
from resonance_worker.engine.generations import advance
from resonance_worker.engine.rebuild import verify
from resonance_worker.engine.tick import expire, tick
from tests.support.extractions import extracted, files_holding, nearest_texts, neighbours

SELECTIONS = {
    "user": Selection(),
    "session": Selection(session="zorvane-chat"),
    "event": Selection(event_id="zorvane-1"),
    "concept": Selection(phrases=frozenset({"zorvane"})),
}
each_selection = pytest.mark.parametrize("selection", SELECTIONS.values(), ids=SELECTIONS)


def secret(user="default"):
    return extracted("zorvane asthma", id="zorvane-1", session="zorvane-chat", user=user)


def erase(stores, selection, user="default"):
    return forget(stores, user, selection, submitted=stamp())


@each_selection
def test_it_takes_effect_at_once_and_spares_other_users(stores, selection):
    apply(stores, [secret(), secret("other")])
    stores.graph.flush()
    assert neighbours(stores, "asthma") == {"zorvane": 0.1}
    assert erase(stores, selection) == Erased(events=1, messages=1, associations=1, concepts=2)
    assert (neighbours(stores, "asthma"), neighbours(stores, "asthma", "other")) == ({}, {"zorvane": 0.1})


@each_selection
def test_earlier_writes_are_dropped_and_later_ones_land(stores, selection):
    queued = secret()
    erase(stores, selection)
    later = secret()
    assert (is_erased(stores, queued.event), is_erased(stores, later.event)) == (True, False)
    assert [outcome.status for outcome in apply(stores, [queued, later])] == ["erased", "stored"]


@each_selection
@pytest.mark.usefixtures("every_memory_is_large")
def test_the_next_tick_leaves_no_bytes(stores, folder, selection):
    apply(stores, [secret(), *(extracted(f"tea milk n{number}", user="other") for number in range(200))])
    upkeep.flush(stores)
    assert files_holding(folder, "zorvane")
    litter = [b"zorvane" * size for size in range(1, 30_000, 97)]
    del litter
    (before,) = folder.glob("vectors-*")
    erase(stores, selection)
    assert tick(stores, slot=1, now=stamp()).purged
    upkeep.flush(stores)
    assert (files_holding(folder, "zorvane"), before.exists(), verify(stores)) == ([], False, [])


def test_edges_are_recomputed_from_the_events_that_remain(stores):
    apply(stores, [extracted("tea milk")])
    advance(stores, "default", now=0)
    apply(stores, [extracted("tea milk", id="second")])
    erase(stores, Selection(event_id="second"))
    assert neighbours(stores, "tea") == pytest.approx({"milk": 0.0904837})


@pytest.mark.parametrize("stored_first", [True, False])
def test_a_concept_takes_only_the_messages_that_mention_it(stores, folder, stored_first):
    event = extracted("zorvane_smith tea", "tea milk", context=[["tea", "zorvane_smith"]])
    if stored_first:
        apply(stores, [event])
    erase(stores, SELECTIONS["concept"])
    apply(stores, [event])
    assert (neighbours(stores, "tea"), nearest_texts(stores, "x", k=5)) == ({"milk": 0.1}, ["tea milk"])
    tick(stores, slot=1, now=stamp())
    assert files_holding(folder, "zorvane") == []


def test_retention_keeps_ids_and_pairs_and_can_still_be_forgotten(stores, folder):
    old = extracted("zorvane asthma", id="old", at="2020-01-01")
    apply(stores, [old, extracted("tea milk")])
    assert expire(stores, stamp() - 10**9) == 1
    assert (nearest_texts(stores, "x", k=5), neighbours(stores, "asthma")) == (["tea milk"], {"zorvane": 0.1})
    assert apply(stores, [old])[0].status == "repeat"
    erase(stores, SELECTIONS["concept"])
    tick(stores, slot=1, now=stamp())
    assert (files_holding(folder, "zorvane"), verify(stores)) == ([], [])

"""Erasures reach the copy, and no restore undoes them."""

import pytest

from producer.contract.errors import UnavailableError
from producer.contract.events import accept
from resonance_worker.copy.copier import ERASING
from resonance_worker.jobs import keys
from resonance_worker.jobs.purge import purge_redis
from resonance_worker.operations.dispatcher import OPERATIONS
from tests.integration.service.copy.rounds import (
    NAME,
    SECRET,
    catch_up,
    everywhere,
    kept_events,
    one_round,
    out_of_reach,
)
from tests.support.copies import files_naming
from tests.support.histories import ADDRESS, PLEASE, sent
from tests.support.queues import numbered, said


@everywhere
def test_a_purged_name_is_in_no_file_of_the_copy(rig, place, restored):
    for number in range(3):
        others = numbered(*(f"{number}-{other}" for other in range(20)), user="other")
        rig.land(*(event for other in others for event in (said(SECRET), other)))
        one_round(rig)
    assert files_naming(NAME, place)
    rig.call("forget", user="default", purge=True)
    rig.copier.confirm("default")
    assert files_naming(NAME, place) == files_naming(NAME, rig.settings.data_dir) == []
    rig = restored(rig)
    rig.land()
    assert [rig.call("stats", user=user)["events"] for user in ("default", "other")] == [0, 60]


def test_a_ticks_purge_reaches_the_copy_in_the_next_round(rig, place):
    rig.land(said(SECRET))
    rig.call("forget", user="default")
    rig.land(said(SECRET, user="other"))
    one_round(rig)
    rig.call("forget", user="other")
    one_round(rig)
    assert files_naming(NAME, place)
    rig.tick()
    one_round(rig)
    assert files_naming(NAME, place) == []


def test_a_restore_does_not_undo_an_erasure_by_replaying_its_events(rig, restored):
    rig.land(said(SECRET, id="e1"))
    rig.call("forget", user="default")
    rig.copier.kept = None
    rig.copier.confirm("default")
    assert kept_events(rig) == ["e1"]
    rig = restored(rig)
    rig.land()
    assert (rig.events(), rig.status["counters"]["erased"]) == (0, 1)


@pytest.mark.parametrize("held_as", ["kept job", "dead letter"])
def test_an_exchange_that_was_erased_on_its_way_stays_erased_after_a_restore(
    rig, restored, language, monkeypatch, held_as
):
    original = sent(ADDRESS)
    rig.call("forget", user="ana")
    rig.copier.confirm("default")
    with monkeypatch.context() as patch:
        if held_as == "dead letter":
            patch.setattr(language, "extract", lambda *_, **__: int("no number"))
        rig.land(*original)
    rig.tick()
    assert (kept_events(rig), rig.redis.hlen(keys.DEAD)) == ([], 0)
    rig = restored(rig)
    rig.land(*sent(ADDRESS + PLEASE))
    stored = str(rig.call("export", user="ana")["events"])
    assert (NAME in stored, "forget my address" in stored) == (False, True)


def test_the_spared_message_of_a_partly_erased_event_outlives_a_restore(rig, restored):
    messages = [{"role": "user", "content": SECRET}, {"role": "assistant", "content": "Tomatoes need sun"}]
    event = accept({"id": "e1", "messages": messages})
    rig.call("forget", user="default", concept=NAME)
    rig.copier.confirm("default")
    rig.land(event)
    rig.tick()
    rig = restored(rig)
    rig.land()
    stored = str(rig.call("export", user="default")["events"])
    assert (NAME in stored, "Tomatoes need sun" in stored) == (False, True)


def test_forgetting_with_the_service_stopped_reaches_the_copy_or_says_that_it_did_not(rig, shell, place):
    rig.land(said(SECRET), *numbered("other", user="other"))
    catch_up(rig)
    rig.close()
    assert "the copy off the machine" in shell("forget", "-u", "other", RESONANCE_COPY_TO=None).out
    assert files_naming(NAME, place)
    assert "the copy off the machine" not in shell("forget", "-u", "default").out
    assert files_naming(NAME, place) == []


def test_the_operations_that_wait_for_the_copy_exist():
    assert OPERATIONS.keys() >= ERASING


def test_a_purge_that_cannot_reach_the_copy_says_so_and_reaches_it_later(rig, place):
    rig.land(said(SECRET))
    catch_up(rig)
    with out_of_reach(place):
        rig.land(said(SECRET, id="erased"), *numbered("spared", user="other"))
        rig.call("forget", user="default", purge=True)
        purge_redis(rig.redis, rig.settings, rig.agents)
        with pytest.raises(UnavailableError, match="not yet in the copy"):
            rig.copier.confirm("default")
        assert (files_naming(NAME, rig.settings.data_dir), kept_events(rig)) == ([], ["spared"])
    assert files_naming(NAME, place)
    one_round(rig)
    assert files_naming(NAME, place) == []

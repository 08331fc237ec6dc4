import logging
import sys

import pytest

from producer.contract.errors import UnavailableError
from resonance_worker.engine.folders import make_agent_folder
from resonance_worker.jobs import keys, shards
from resonance_worker.jobs.claims import Claims
from resonance_worker.jobs.dead_letters import DeadLetters
from resonance_worker.jobs.members import Members
from resonance_worker.journal.lock import FolderLock
from resonance_worker.language.reader import Language
from resonance_worker.rules.parameters import Lexicon
from tests.support.queues import numbered, said


def failing(language, monkeypatch, word, error):
    """Make the embedder raise on any text that holds `word`."""
    embed = language.embed

    def choosy(texts):
        if any(word in text for text in texts):
            raise error
        return embed(texts)

    monkeypatch.setattr(language, "embed", choosy)


def test_an_event_that_is_delivered_twice_at_each_step_is_stored_once(rig):
    event = said("The elephant drank from the river", id="e1")
    rig.send(event)
    rig.extract()
    rig.land(event)
    activations = rig.call("stats")["activations"]
    rig.land(event)
    assert (rig.events(), rig.call("stats")["activations"]) == (1, activations)
    assert (rig.status["counters"]["stored"], rig.status["counters"]["repeat"]) == (1, 2)


def test_when_the_embedder_raises_on_one_event_the_others_land(rig, language, monkeypatch, caplog):
    caplog.set_level(logging.DEBUG)
    with monkeypatch.context() as patch:
        failing(language, patch, "Zorvane", RuntimeError("cannot embed Zorvane"))
        rig.land(*numbered("e1"), said("Zorvane has asthma", id="bad"), *numbered("e2"))
    assert (rig.events(), rig.status["dead_letters"]) == (2, 1)
    assert "resonance dead-letters list" in " ".join(rig.status["problems"])
    assert "Zorvane" not in caplog.text

    assert DeadLetters(rig.redis).retry() == 1
    rig.land()
    assert (rig.events(), rig.status["dead_letters"]) == (3, 0)


def test_a_dead_letter_goes_when_its_event_is_sent_again_and_lands(rig, language, monkeypatch):
    with monkeypatch.context() as patch:
        failing(language, patch, "Text", RuntimeError())
        rig.land(*numbered("e1"))
    rig.land(*numbered("e1"))
    assert (rig.events(), rig.status["dead_letters"]) == (1, 0)


def test_an_embedders_outage_makes_events_wait(rig, language, monkeypatch):
    with monkeypatch.context() as patch:
        failing(language, patch, "Text", UnavailableError("The embedding server is down."))
        rig.send(*numbered("e1", "e2"))
        rig.extract()
    assert (rig.status["parked"], rig.status["ready"]) == (2, False)
    rig.land()
    assert (rig.events(), rig.status["dead_letters"]) == (2, 0)


@pytest.mark.parametrize("flaw", [{"messages": 7}, {"id": None}, {"agent": None}, {"agent": ["\ud800"]}])
def test_a_malformed_event_from_another_producer_is_a_dead_letter(rig, flaw):
    (good,), (bad,) = numbered("good"), numbered("bad")
    rig.extractor.queues[0].enqueue(
        "resonance_worker.jobs.tasks.extract", {"format": 1, "events": [bad | flaw, good]}
    )
    rig.land()
    assert (rig.events(), rig.status["dead_letters"]) == (1, 1)


def test_a_locked_agent_waits_and_holds_up_no_other(rig):
    lock = FolderLock(make_agent_folder(rig.settings.agents_dir, "locked"))
    rig.send(*numbered("e1", "e2", agent="locked"), *numbered("e1", agent="free"))
    rig.work_until(lambda: rig.events("free") == 1)
    assert "is open in process" in " ".join(rig.status["problems"])
    lock.release()
    rig.land()
    assert (rig.events("locked"), rig.status["dead_letters"]) == (2, 0)


def test_an_agents_lexicon_reaches_the_workers(rig):
    rig.call("configure", "shop", parameters={"aliases": {"colour": "hue"}})
    rig.land(*(said("The colour of the kettle", agent=agent) for agent in ("shop", "plain")))
    assert rig.call("recall", "shop", query="kettle")["associations"]["kettle"][0][0] == "hue"
    assert rig.call("recall", "plain", query="kettle")["associations"]["kettle"][0][0] == "colour"
    extracted = rig.status["counters"]["extracted"]
    rig.land(said("The colour of the teapot", agent="shop"))
    assert rig.status["counters"]["extracted"] == extracted + 1


def test_events_wait_for_a_model_that_cannot_be_loaded_until_the_lexicon_is_mended(rig):
    rig.land(*numbered("e1"))
    with rig.agents.open("default") as stores:
        lexicon = stores.parameters.lexicon.model_dump() | {"spacy_model": "./no-such-model"}
    shards.publish_lexicon(rig.redis, "default", Lexicon(**lexicon))
    rig.send(*numbered("e2"))
    rig.extract()
    assert rig.status["parked"] == 1
    rig.writing.tidy()
    rig.land()
    assert (rig.events(), rig.status["dead_letters"]) == (2, 0)


def test_a_worker_with_another_embedder_leaves_events_to_one_that_has_the_stores(rig, language):
    rig.use(Language("another/model", cache_dir=rig.settings.cache_dir))
    rig.send(*numbered("e1"))
    rig.extract()
    assert "RESONANCE_EMBEDDER" in " ".join(rig.status["problems"])
    rig.use(language)
    rig.land()
    assert rig.events() == 1


def test_extraction_waits_for_the_store_while_redis_is_nearly_full(rig):
    rig.send(*numbered("e1"))
    rig.extract()
    rig.send(*numbered("e2"))
    rig.redis.config_set("maxmemory", 1)
    rig.extract()
    assert rig.redis.llen(keys.waiting("resonance-extract")) == 1
    rig.work_until(lambda: rig.events() == 2)


def test_a_store_killed_after_its_commit_stores_nothing_twice(rig, monkeypatch):
    rig.send(*numbered("e1", "e2"))
    rig.extract()
    with monkeypatch.context() as patch:
        patch.setattr(Claims, "settle", lambda *_: sys.exit())
        with pytest.raises(SystemExit):
            rig.write()
    Members(rig.redis).recover(rig.writing.writer.member)
    rig.land()
    assert (rig.events(), rig.status["counters"]["repeat"]) == (2, 2)

import re
import zlib
from contextlib import suppress

import pytest
from pydantic import SecretStr

from resonance_worker.jobs.purge import purge_redis
from tests.support.queues import numbered, said

SECRET = "Zorvane has asthma"


def holds_name(data):
    """RQ compresses a job's arguments, so a plain search of Redis or its files would prove nothing."""
    readable = [data]
    for stream in re.finditer(b"\x78\x9c", data):
        with suppress(zlib.error):
            readable.append(zlib.decompressobj().decompress(data[stream.start() :]))
    return any(b"zorvane" in part.lower() for part in readable)


@pytest.fixture
def traces(rig, redis_server):
    rig.redis.config_set("rdbcompression", "no")

    def find():
        folders = (rig.settings.data_dir, redis_server.folder)
        files = [path for folder in folders for path in folder.rglob("*") if path.is_file()]
        in_files = [path.name for path in files if holds_name(path.read_bytes())]
        return in_files + [key for key in rig.redis.scan_iter() if holds_name(key + rig.redis.dump(key))]

    return find


def dead_letter(rig, language, monkeypatch, event):
    with monkeypatch.context() as patch:
        patch.setattr(language, "extract", lambda *_, **__: int(SECRET))
        rig.land(event)


@pytest.mark.parametrize("selector", [{}, {"concept": "Zorvane"}])
def test_a_forgotten_name_is_in_no_file_and_nowhere_in_redis(rig, traces, selector):
    rig.land(said(SECRET), *numbered("other", user="other"))
    rig.call("verify")
    assert any("aof" in str(trace) for trace in traces())
    rig.call("forget", user="default", purge=True, **selector)
    purge_redis(rig.redis, rig.settings, rig.agents)
    assert traces() == []
    assert rig.call("stats", user="other")["events"] == 1


def test_the_next_tick_purges_without_being_asked(rig, traces):
    rig.land(said(SECRET, id="e1"))
    rig.tick()
    rig.land(said(SECRET, id="e2"))
    rig.call("forget", user="default")
    rig.tick()
    assert traces() == []


def test_a_queued_event_is_dropped_and_purged_but_a_later_one_lands(rig, traces):
    rig.send(said(SECRET))
    rig.call("forget", user="default")
    rig.tick()
    rig.land(*numbered("later"))
    rig.tick()
    assert (rig.events(), rig.status["counters"]["erased"], traces()) == (1, 1, [])


@pytest.mark.parametrize("selector", [{}, {"session": "s1"}, {"event_id": "e1"}, {"concept": "Zorvane"}])
def test_erasure_reaches_dead_letters_by_the_next_tick(rig, traces, language, monkeypatch, selector):
    dead_letter(rig, language, monkeypatch, said(SECRET, id="e1", session="s1"))
    assert traces()
    rig.call("forget", user="default", **selector)
    rig.tick()
    assert (rig.status["dead_letters"], traces()) == (0, [])


def test_erasure_spares_other_users_dead_letters_and_reaches_malformed_ones(rig, language, monkeypatch):
    dead_letter(rig, language, monkeypatch, *numbered("e1", user="other"))
    rig.land(said(SECRET) | {"at": "never"})
    rig.call("forget", user="default", concept="Zorvane")
    assert purge_redis(rig.redis, rig.settings, rig.agents) == 1
    assert rig.status["dead_letters"] == 1


def test_an_outside_rediss_files_are_left_alone(rig, redis_url):
    outside = rig.settings.model_copy(update={"redis_url": SecretStr(redis_url)})
    rig.redis.config_resetstat()
    purge_redis(rig.redis, outside, rig.agents)
    assert "cmdstat_bgrewriteaof" not in rig.redis.info("commandstats")


def test_the_tick_that_purges_an_erasure_dates_its_record(rig):
    rig.land(said(SECRET))
    rig.call("forget", user="default")
    assert [record["purged_at"] for record in rig.call("erasures")["erasures"]] == [None]
    rig.tick()
    rig.call("flush")
    (record,) = rig.call("erasures", user="default")["erasures"]
    assert (record["events"], record["purged_at"] > record["at"]) == (1, True)

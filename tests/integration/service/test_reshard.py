import shutil
import signal

import pytest

from producer.contract.errors import FolderLockedError, MismatchError, UnavailableError
from resonance_worker.engine.folders import agent_folders, make_agent_folder
from resonance_worker.engine.manifest import check_manifest
from resonance_worker.jobs.shards import shard_of
from resonance_worker.service import folder_lock
from resonance_worker.service import reshard as resharding
from resonance_worker.service.reshard import check_layout, reshard
from tests.support.queues import numbered, work_until

AGENTS = [f"agent-{number}" for number in range(6)]


def of(settings, shards, shard=0):
    return settings.model_copy(update={"shards": shards, "shard": shard})


def lay_out(settings, shards):
    for shard in range(shards):
        check_manifest(of(settings, shards, shard))
    for agent in AGENTS:
        make_agent_folder(of(settings, shards, shard_of(agent, shards)).agents_dir, agent)


def placement(settings):
    return {
        agent: int(folder.parent.name.removeprefix("shard-"))
        for folder in settings.data_dir.glob("shard-*/agents")
        for agent in agent_folders(folder)
    }


def to_everyone(event_id):
    return [event for agent in AGENTS for event in numbered(event_id, agent=agent)]


def land(rigs):
    for rig in rigs:
        rig.writing.tidy()
    workers = [rigs[0].extractor, *(rig.writing.writer for rig in rigs)]
    work_until(lambda: rigs[0].status["backlog"] == 0, *workers)


@pytest.mark.parametrize(("before", "after"), [(1, 2), (3, 2)])
def test_resharding_keeps_stored_extracted_and_queued_events(make_rig, settings, before, after):
    rigs = [make_rig(shards=before, shard=shard) for shard in range(before)]
    rigs[0].send(*to_everyone("stored"))
    land(rigs)
    rigs[0].send(*to_everyone("extracted"))
    rigs[0].extract()
    rigs[0].send(*to_everyone("queued"))
    for rig in rigs:
        rig.close()

    with pytest.raises(MismatchError, match=f"resonance reshard {after}"):
        check_layout(of(settings, after))
    assert (
        reshard(settings, after) == sum(shard_of(one, before) != shard_of(one, after) for one in AGENTS) > 0
    )
    check_layout(of(settings, after))

    rigs = [make_rig(shards=after, shard=shard) for shard in range(after)]
    land(rigs)
    assert [rigs[shard_of(agent, after)].events(agent) for agent in AGENTS] == [3] * len(AGENTS)
    assert placement(settings) == {agent: shard_of(agent, after) for agent in AGENTS}


def test_an_interrupted_reshard_stops_the_stores_until_it_is_finished(settings, redis_url, monkeypatch):
    lay_out(settings, 1)
    move = resharding._move
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(resharding, "_move", lambda *paths: (move(*paths), signal.raise_signal(signal.SIGINT)))
        reshard(settings, 4)
    for shards in (1, 4):
        with pytest.raises(MismatchError, match="interrupted"):
            check_layout(of(settings, shards))
    reshard(settings, 4)
    check_layout(of(settings, 4))
    assert placement(settings) == {agent: shard_of(agent, 4) for agent in AGENTS}


def test_resharding_is_refused_while_a_store_runs_here_or_elsewhere(rig, settings):
    with pytest.raises(UnavailableError, match="Stop every store"):
        reshard(settings, 2)
    with folder_lock.own(settings.shard_dir), pytest.raises(FolderLockedError):
        reshard(settings, 2)
    check_layout(settings)


def test_resharding_is_refused_without_every_shards_folder(settings, redis_url):
    lay_out(settings, 2)
    shutil.rmtree(of(settings, 2, 1).shard_dir)
    with pytest.raises(MismatchError, match="shard-1 is missing"):
        reshard(settings, 3)


def test_resharding_never_puts_one_folder_over_another(settings, redis_url):
    lay_out(settings, 2)
    make_agent_folder(of(settings, 2, 1 - shard_of(AGENTS[0], 2)).agents_dir, AGENTS[0])
    with pytest.raises(MismatchError, match="two folders"):
        reshard(settings, 1)


def test_what_is_not_an_agent_is_not_deleted_with_its_shard(settings, redis_url):
    lay_out(settings, 2)
    make_agent_folder(of(settings, 2, 1).agents_dir, "nameless").joinpath("agent.json").unlink()
    reshard(settings, 1)
    assert len(list(settings.data_dir.glob("retired-1-*/agents/nameless-*"))) == 1

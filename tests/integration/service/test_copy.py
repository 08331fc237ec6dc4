"""The copy off the machine, with real Litestream, one round at a time."""

import shutil
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

from producer.contract.errors import InvalidInputError, MismatchError, UnavailableError
from producer.contract.events import accept, raw_events
from resonance_worker.copy import claim, stream
from resonance_worker.copy.copier import ERASING, Copier
from resonance_worker.engine import backup
from resonance_worker.engine.folders import folder_name, make_agent_folder
from resonance_worker.jobs import keys, messages
from resonance_worker.jobs.kept import kept_lists
from resonance_worker.jobs.purge import purge_redis
from resonance_worker.journal import meta
from resonance_worker.journal.database import JOURNAL_FILE
from resonance_worker.operations.dispatcher import OPERATIONS
from resonance_worker.settings import load_settings
from tests.support import copies
from tests.support.cli import Shell
from tests.support.copies import files_in, files_naming
from tests.support.histories import ADDRESS, PLEASE, SCOPE
from tests.support.queues import numbered, said
from tests.support.service import wait_until

NAME = "Zorvane"
SECRET = f"{NAME} has asthma"
everywhere = pytest.mark.parametrize("place", ["folder", "s3"], indirect=True)
on_s3 = pytest.mark.parametrize("place", ["s3"], indirect=True)


@pytest.fixture
def place(request, tmp_path):
    if getattr(request, "param", "folder") == "folder":
        return str(tmp_path / "a cöpy")
    return request.getfixturevalue("s3_place")


@pytest.fixture
def settings(settings, place, monkeypatch):
    monkeypatch.setattr(claim, "SILENT_SECONDS", 0)
    return settings.model_copy(update={"copy_to": place})


@pytest.fixture
def shell(settings):
    return Shell({"RESONANCE_DATA_DIR": settings.data_dir, "RESONANCE_COPY_TO": settings.copy_to})


@pytest.fixture
def restored(shell, make_rig, tmp_path):
    """Stops a store with no last round, and brings its shard up on an empty data folder."""

    def restore(rig):
        rig.close()
        shell("restore", RESONANCE_DATA_DIR=tmp_path / "new")
        return make_rig(data_dir=tmp_path / "new")

    return restore


def one_round(rig):
    wait(rig.copier.start_round(hurry=True))


def catch_up(rig):
    wait_until(lambda: not wait(rig.copier.start_round(hurry=True)).done, timeout=60)


def status(rig):
    rig.writing.heartbeat.beat()
    return rig.status


def kept_events(rig):
    ids = [keys.text(one) for kept in kept_lists(rig.redis) for one in rig.redis.lrange(kept.key, 0, -1)]
    jobs = [
        messages.read(rig.redis, one, rig.redis.hgetall(keys.job(one)), function=messages.APPLY_JOB)
        for one in ids
    ]
    return sorted(messages.event_of(item)["id"] for job in jobs for item in job.items)


def lineages(place):
    return {Path(path).parents[2].name for path in files_in(place) if path.endswith(".ltx")}


@contextmanager
def out_of_reach(place):
    Path(place).rename(f"{place}.away")
    Path(place).touch()
    yield
    Path(place).unlink()
    Path(f"{place}.away").rename(place)


@everywhere
def test_a_deleted_data_folder_is_restored_with_nothing_lost_or_doubled(rig, make_rig, shell, settings):
    rig.land(said("I grow tomatoes in Lisbon", id="copied"))
    rig.call("flush")
    catch_up(rig)
    rig.land(said("I grow tomatoes in Lisbon", id="copied, but still kept"))
    rig.copier.kept, kept = None, rig.copier.kept
    catch_up(rig)
    rig.copier.kept = kept
    rig.land(said("I grow tomatoes in Lisbon", id="gap"), *numbered("gap", agent="new"))
    before = rig.call("stats"), rig.call("export/edges")
    rig.close()
    shutil.rmtree(settings.data_dir)

    assert "Restored 1 agent of shard 0" in shell("restore").out
    rig = make_rig()
    assert (rig.events(), rig.events("new")) == (2, 0)
    rig.land()
    assert (rig.events(), rig.events("new"), rig.status["counters"]["repeat"]) == (3, 1, 1)
    rig.call("flush")
    assert rig.call("export/edges") == before[1]
    assert rig.call("stats")["messages"] == before[0]["messages"]


def test_a_restored_shard_answers_from_the_journal_before_its_indexes_exist(rig, restored):
    rig.land(said("I grow tomatoes in Lisbon", id="e1"))
    rig.call("flush")
    catch_up(rig)
    rig = restored(rig)
    found = rig.call("recall", query="tomatoes")
    assert [episode["event_id"] for episode in found["episodes"]] == ["e1"]
    assert found["degraded"]
    assert not list(rig.settings.agents_dir.glob("*/graph.kuzu"))


def test_applied_jobs_stay_in_redis_until_the_copy_has_them(rig):
    rig.land(*numbered("a"), *numbered("b", agent="other"))
    assert (kept_events(rig), rig.status["backlog"]) == (["a", "b"], 0)
    one_round(rig)
    assert rig.redis.keys(f"{keys.KEPT}*") == []
    assert len(rig.redis.keys(keys.job("*"))) == rig.redis.llen(keys.waiting(keys.tick_queue(0)))
    catch_up(rig)
    assert status(rig)["copy_lag"] == 0


def test_without_a_copy_nothing_is_kept_or_reported(make_rig):
    copying = make_rig()
    copying.land(*numbered("a"))
    catch_up(copying)
    copying.land(*numbered("b"))
    copying.close()
    rig = make_rig(copy_to=None)
    rig.land(*numbered("c"))
    assert (rig.events(), kept_events(rig)) == (3, [])
    assert "copy_lag" not in status(rig)
    assert not list(rig.settings.agents_dir.rglob("*.ltx"))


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
    original = [accept(raw) for raw in raw_events(ADDRESS, **SCOPE)]
    rig.call("forget", user="ana")
    rig.copier.confirm("default")
    with monkeypatch.context() as patch:
        if held_as == "dead letter":
            patch.setattr(language, "extract", lambda *_: int("no number"))
        rig.land(*original)
    rig.tick()
    assert (kept_events(rig), rig.redis.hlen(keys.DEAD)) == ([], 0)
    rig = restored(rig)
    rig.land(*(accept(raw) for raw in raw_events(ADDRESS + PLEASE, **SCOPE)))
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


def test_while_the_copy_is_out_of_reach_events_land_and_are_kept_and_status_says_so(rig, place, restored):
    rig.land(*numbered("before"))
    catch_up(rig)
    with out_of_reach(place):
        rig.copier.beat()
        rig.land(*numbered("during"))
        one_round(rig)
        wait_until(lambda: status(rig)["copy_lag"] > 0)
        assert any(
            "The copy of shard 0" in problem and place in problem for problem in rig.status["problems"]
        )
        assert (rig.events(), kept_events(rig)) == (2, ["during"])
    rig.copier.beat()
    catch_up(rig)
    assert (status(rig)["copy_lag"], kept_events(rig)) == (0, [])
    assert not any("copy" in problem for problem in rig.status["problems"])
    assert restored(rig).events() == 2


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


@everywhere
def test_a_second_data_folder_is_refused_the_copy(rig, make_rig, place, tmp_path):
    rig.land(*numbered("a"))
    catch_up(rig)
    before = files_in(place)
    with pytest.raises(MismatchError, match=r"another data folder.*resonance restore"):
        make_rig(data_dir=tmp_path / "second")
    assert files_in(place) == before


def test_a_restore_is_refused_while_the_store_runs(rig, shell, tmp_path, monkeypatch):
    monkeypatch.setattr(claim, "SILENT_SECONDS", 60)
    rig.threads.start("claim", lambda: rig.copier.hold_claim(rig.threads.stopping))
    refused = shell.run("restore", RESONANCE_DATA_DIR=tmp_path / "second")
    assert rig.threads.finish(60)
    assert (refused.status, "still writing" in refused.err, rig.threads.failed) == (1, True, False)


@everywhere
def test_a_store_that_was_replaced_can_neither_write_the_copy_nor_start(
    rig, make_rig, shell, place, tmp_path
):
    rig.land(*numbered("a"))
    catch_up(rig)
    shell("restore", RESONANCE_DATA_DIR=tmp_path / "new")
    before = files_in(place)
    rig.land(*numbered("taken by the old store"))
    one_round(rig)
    for step in (rig.copier.beat, make_rig):
        with pytest.raises(MismatchError, match="now belongs to another data folder"):
            step()
    assert files_in(place) == before
    rig.close()
    successor = make_rig(data_dir=tmp_path / "new")
    successor.land()
    assert successor.events() == 2


def test_a_store_whose_folder_is_deleted_stops_and_leaves_the_copy_whole(rig, restored, monkeypatch):
    monkeypatch.setattr(stream, "DOUBT_SECONDS", 0)
    rig.land(*numbered("a"))
    catch_up(rig)
    shutil.rmtree(rig.settings.agents_dir)
    one_round(rig)
    with pytest.raises(MismatchError, match="has been deleted"):
        rig.copier.run(threading.Event())
    assert restored(rig).events() == 1


def test_an_agent_that_is_deleted_or_replaced_leaves_the_copy(make_rig, place, tmp_path, monkeypatch):
    monkeypatch.setattr(stream, "DOUBT_SECONDS", 0)
    rig = make_rig()
    rig.land(*numbered("a", agent="replaced"))
    backup.backup(rig.settings.agents_dir, tmp_path / "backup")
    rig.land(said(SECRET, agent="deleted"), said(SECRET, agent="replaced"))
    catch_up(rig)
    assert len(files_naming(NAME, place)) == 2
    rig.agents.close(0)
    shutil.rmtree(rig.settings.agents_dir / folder_name("deleted"))
    backup.restore(tmp_path / "backup", rig.settings.agents_dir, replace=True)
    rig.copier.scan()
    catch_up(rig)
    assert (files_naming(NAME, place), len(lineages(place))) == ([], 1)


def test_only_changes_are_sent_across_checkpoints_and_restarts(rig, make_rig, place, restored, monkeypatch):
    monkeypatch.setattr(stream, "QUIET_LOG_BYTES", 70_000)
    rig.land(*numbered(*map(str, range(200))))
    catch_up(rig)
    first, log = lineages(place), next(rig.settings.agents_dir.glob(f"*/{JOURNAL_FILE}-wal"))
    for number in range(2):
        rig.land(*numbered(f"later {number}"))
        catch_up(rig)
        assert log.stat().st_size < 70_000
        rig.close()
        rig = make_rig()
    whole, *changes = (len(file) for path, file in sorted(files_in(place).items()) if path.endswith(".ltx"))
    assert lineages(place) == first
    assert max(changes) < whole / 2, (whole, changes)
    assert restored(rig).events() == 202


def test_writes_in_the_middle_of_rounds_checkpoints_and_new_lineages_all_arrive(rig, restored, monkeypatch):
    for name, value in {"QUIET_LOG_BYTES": 100_000, "BUSY_LOG_BYTES": 100_000, "MOST_FILES": 12}.items():
        monkeypatch.setattr(stream, name, value)
    done, written = threading.Event(), {}

    def write(stores):
        while not done.wait(0.002):
            with stores.journal.write() as db:
                meta.put(db, key := f"test {len(written)}", value := str(len(written)) * 500)
            written[key] = value

    rig.land(*numbered("a"))
    with rig.agents.open("default") as stores, ThreadPoolExecutor(1) as pool:
        writing = pool.submit(write, stores)
        for _ in range(12):
            one_round(rig)
        done.set()
        writing.result()
    catch_up(rig)
    with restored(rig).agents.open("default") as stores, stores.journal.read() as db:
        assert written
        assert {key: meta.get(db, key) for key in written} == written


def test_a_checkpoint_by_another_program_loses_nothing(rig, restored):
    rig.land(*numbered("a"))
    catch_up(rig)
    rig.land(*numbered("b"))
    with closing(sqlite3.connect(rig.settings.agents_dir / folder_name("default") / JOURNAL_FILE)) as db:
        assert db.execute("PRAGMA wal_checkpoint(RESTART)").fetchone()[0] == 0
    rig.land(*numbered("c"))
    catch_up(rig)
    assert (kept_events(rig), restored(rig).events()) == ([], 3)


def test_a_journal_that_a_crash_left_empty_is_still_usable(rig):
    (make_agent_folder(rig.settings.agents_dir, "default") / JOURNAL_FILE).touch()
    rig.copier.scan()
    one_round(rig)
    rig.land(*numbered("a"))
    catch_up(rig)
    assert (rig.events(), kept_events(rig), rig.copier.state.problem) == (1, [], None)


def test_a_copy_that_is_emptied_is_filled_again(rig, place, restored):
    rig.land(*numbered("a"))
    catch_up(rig)
    shutil.rmtree(place)
    rig.copier.beat()
    catch_up(rig)
    assert restored(rig).events() == 1


@pytest.mark.parametrize("number", [0, 1])
def test_a_copy_with_a_file_missing_is_refused_and_not_restored_in_part(rig, shell, place, number):
    for name in "abc":
        rig.land(*numbered(name))
        one_round(rig)
    rig.close()
    sorted(Path(place).rglob("*.ltx"))[number].unlink()
    refused = shell.run("restore", "--replace")
    assert (refused.status, "missing" in refused.err) == (1, True)
    assert shell.json("stats")["events"] == 3


def test_a_restore_says_what_is_in_its_way(rig, shell, tmp_path):
    rig.land(*numbered("a"))
    empty = {"RESONANCE_DATA_DIR": tmp_path / "new"}
    assert "--replace" in shell.run("restore").err
    assert "set RESONANCE_COPY_TO" in shell.run("restore", RESONANCE_COPY_TO=None).err
    assert "holds no copy" in shell.run("restore", RESONANCE_COPY_TO=tmp_path / "typo", **empty).err
    assert "was written with 1" in shell.run("restore", RESONANCE_SHARDS=2, **empty).err


@on_s3
def test_a_wrong_key_is_named_as_such_and_not_quoted(settings, monkeypatch):
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "a-wrong-secret")
    with pytest.raises(UnavailableError, match=r"SignatureDoesNotMatch.*AWS_") as refusal:
        Copier(settings).begin()
    assert not any(key in str(refusal.value) for key in ("a-wrong-secret", copies.KEY_ID))


@pytest.mark.parametrize("address", ["s3://id:hunter2@bucket/a", "gs://bucket", "s3://", "{data}/copy"])
def test_a_place_that_cannot_hold_a_copy_is_refused(address, tmp_path):
    with pytest.raises(InvalidInputError, match="RESONANCE_COPY_TO") as refusal:
        load_settings(data_dir=tmp_path, copy_to=address.format(data=tmp_path))
    assert "hunter2" not in str(refusal.value)

"""The copy off the machine, with real Litestream, one round at a time."""

import shutil
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from producer.contract.errors import InvalidInputError, MismatchError, UnavailableError
from resonance_worker.copy import claim, stream
from resonance_worker.copy.copier import Copier
from resonance_worker.engine import backup
from resonance_worker.engine.folders import folder_name, make_agent_folder
from resonance_worker.jobs import keys
from resonance_worker.journal import meta
from resonance_worker.journal.database import JOURNAL_FILE
from resonance_worker.settings import load_settings
from tests.integration.service.copy.rounds import (
    NAME,
    SECRET,
    catch_up,
    everywhere,
    kept_events,
    lineages,
    on_s3,
    one_round,
    out_of_reach,
    status,
)
from tests.support import copies
from tests.support.copies import files_in, files_naming
from tests.support.queues import numbered, said
from tests.support.service import wait_until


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

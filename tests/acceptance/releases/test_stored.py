"""What a release stored, exported or queued is whole under today's code."""

import base64
import json

import httpx
import pytest
from redis import Redis

from resonance import ResonanceMemory
from tests.formats.record import AGENTS, EXCHANGES, client, event, holdings
from tests.support.cli import Shell
from tests.support.service import wait_until


@pytest.fixture
def held(release):
    return json.loads((release / "holdings.json").read_text("utf-8"))


def known(now, then):
    """`now` without the keys that have been added since. The counts in `stats` still show an extra note."""
    if isinstance(now, dict) and isinstance(then, dict):
        return {key: known(value, then[key]) for key, value in now.items() if key in then}
    return now


def assert_whole(memory, then):
    assert known(holdings(memory), then) == then


def assert_goes_on(memory):
    """A repeat and an erased event stay out, and a new mention resumes the pair's count."""
    before = memory.stats("ana")["events"]
    memory.remember_many([event(0, *EXCHANGES[0]), event(4, *EXCHANGES[4]), event(20, *EXCHANGES[0])])
    found = memory.recall("greenhouse", user="ana", after="e20")
    assert memory.stats("ana")["events"] == before + 1
    assert found["associations"]["greenhouse"][0] == ("heater", pytest.approx(0.169, abs=1e-3))


def test_an_in_process_folder_opens_whole(unpack, held, caplog):
    folder = unpack("in-process")
    assert list(folder.glob("graph.*")) and list(folder.glob("vectors-*"))
    with ResonanceMemory(folder) as memory:
        assert_whole(memory, held["in-process"])
        assert_goes_on(memory)
    Shell({})("verify", "--path", folder)
    assert [one.getMessage() for one in caplog.records if one.levelname in ("WARNING", "ERROR")] == []


@pytest.mark.parametrize("agent", AGENTS)
def test_a_services_data_folder_opens_whole(upgraded, held, agent):
    with client(agent, upgraded) as memory:
        assert_whole(memory, held["service"][agent])
        assert_goes_on(memory)
    Shell(upgraded)("verify", "--agent", agent)


def test_an_export_imports(unpack, held, upgraded):
    export = unpack("copies") / "all.jsonl"
    lines = [json.loads(line) for line in export.read_text("utf-8").splitlines()]
    # The service already has these agents, so the same lines go to new ones.
    export.write_text("".join(json.dumps(line | {"agent": f"{line['agent']} copy"}) + "\n" for line in lines))
    Shell(upgraded)("ingest", export, "--wait")
    for agent in AGENTS:
        with client(f"{agent} copy", upgraded) as memory:
            assert_whole(memory, held["service"][agent])


def test_a_users_folder_imports(unpack, held, tmp_path):
    Shell({})("ingest", unpack("copies") / "ana", "--path", tmp_path / "memory")
    with ResonanceMemory(tmp_path / "memory") as memory:
        now, then = holdings(memory)["ana"], held["service"]["garden"]["ana"]
    assert now["messages"] == then["messages"]
    assert known(now["notes"], then["notes"]) == then["notes"]


def test_a_backup_restores(unpack, held, tmp_path):
    shell = Shell({"RESONANCE_DATA_DIR": tmp_path / "data"})
    shell("restore", unpack("copies") / "backup", "--agent", "garden")
    then = held["service"]["garden"]["ana"]["stats"]
    assert known(shell.json("stats", "--agent", "garden", "--user", "ana"), then) == then
    shell("verify")


def test_queued_jobs_are_run(release, upgraded):
    def status():
        return httpx.get(f"{upgraded['RESONANCE_URL']}/v1/status").json()

    ticks = status()["counters"].get("ticks", 0)
    with Redis.from_url(upgraded["RESONANCE_REDIS_URL"]) as redis:
        for queue, job in json.loads((release / "jobs.json").read_text()).items():
            fields = {name: base64.b64decode(value) for name, value in job["fields"].items()}
            redis.hset(f"rq:job:{job['id']}", mapping=fields)
            redis.rpush(f"rq:queue:{queue}", job["id"])
    with client("queued", upgraded) as memory:
        for receipt, concept, other in [("e0", "kayak", "epoxy"), ("e1", "violin", "luthier")]:
            found = memory.recall(concept, user="ana", after=receipt)
            assert found["episodes"][0]["event_id"] == receipt
            assert other in dict(found["associations"][concept])
        assert memory.search_notes(user="ana", kinds=["preference"])[0]["content"] == "Loves kayaks"
    wait_until(lambda: status()["counters"].get("ticks", 0) > ticks)
    assert (status()["dead_letters"], status()["counters"].get("refused", 0)) == (0, 0)

"""Commands beside a running service."""

import json
import subprocess
import sys

import pytest
from redis import Redis

from producer.contract.events import accept
from producer.contract.wire import EXTRACT_QUEUE
from resonance_worker.jobs import dead_letters
from resonance_worker.jobs.settlement import Settlement
from resonance_worker.jobs.transaction import commit
from resonance_worker.service.ports import free_ports
from tests.support.cli import Shell, environment, exchange, lines, run
from tests.support.service import wait_until


@pytest.fixture
def resonance(service):
    """Only the data folder is named, so each command has to find the service's port by itself."""
    return Shell({"RESONANCE_DATA_DIR": service.data_dir})


def test_an_import_is_recallable_when_wait_returns_and_adds_nothing_twice(resonance):
    content = lines(*(exchange(f"Parcel ZX-{n} went to the depot", user=f"u{n % 3}") for n in range(90)))
    assert resonance.json("ingest", "-", "-a", "cli-bulk", "--wait", stdin=content)["events"] == 90
    assert [one["events"] for one in resonance.json("memories", "-a", "cli-bulk")["memories"]] == [30] * 3
    assert "ZX-89" in resonance("recall", "ZX-89", "-a", "cli-bulk", "-u", "u2", "-n", 1).out
    assert resonance.json("ingest", "-", "-a", "cli-bulk", stdin=content)["events"] == 0


def test_a_command_that_replaces_returns_once_the_new_version_is_recalled(resonance, tmp_path):
    page, scope = tmp_path / "returns.md", ("-a", "cli-replace")
    for days in (30, 14, 14):
        page.write_text(said := f"A refund takes {days} days.")
        for command in (("ingest", page, "--wait"), ("remember", said, "--id", "e1", "--replace")):
            user = ("-u", command[0])
            resonance(*command, *scope, *user)
            assert [one["text"] for one in resonance.json("recall", "refund", *scope, *user)["episodes"]] == [
                said
            ]


def test_what_was_forgotten_can_be_restored_from_an_export(resonance):
    resonance("ingest", "-", "-a", "cli-undo", "--wait", stdin=lines(exchange("I love rowing on the lake")))
    before, export = resonance.json("stats", "-a", "cli-undo"), resonance("export", "-a", "cli-undo").out
    assert resonance.json("forget", "-a", "cli-undo", "-u", "default")["events"] == 1
    resonance("ingest", "-", "--wait", stdin=export)
    assert resonance.json("stats", "-a", "cli-undo") == before and before["notes"] == 1


def test_backup_restore_rebuild_and_verify_work_beside_the_service(resonance, tmp_path):
    resonance("ingest", "-", "-a", "cli-kept", "--wait", stdin=lines(exchange("Otters eat clams")))
    resonance("backup", tmp_path / "backup")
    resonance("ingest", "-", "-a", "cli-kept", "--wait", stdin=lines(exchange("Clams live in mud")))
    resonance("restore", tmp_path / "backup", "-a", "cli-kept", "--replace")
    assert resonance.json("recall", "otters", "-a", "cli-kept")["degraded"] is None
    resonance("rebuild", "-a", "cli-kept", "--extract")
    assert resonance.json("stats", "-a", "cli-kept")["events"] == 1
    assert resonance.json("verify", "-a", "cli-kept")["ok"]


def test_a_service_on_another_data_folder_is_not_used_in_silence(service, tmp_path):
    other = Shell({"RESONANCE_DATA_DIR": tmp_path, "RESONANCE_PORT": service.settings.port})
    assert "has another data folder" in other("ingest", "-", "-a", "cli-own", stdin=lines(exchange("Hi"))).err
    assert other.json("stats", "-a", "cli-own")["events"] == 1
    assert (
        other.run("status", "--json", RESONANCE_REDIS_PORT=service.settings.redis_port).json["ready"] is False
    )
    named = other("stats", "-a", "cli-own", "--json", RESONANCE_URL=service.url)
    assert named.json["events"] == 0 and "whose data folder is not" in named.err


def test_with_no_folder_named_the_service_on_the_port_is_used_but_not_for_files(service, tmp_path):
    env = {"RESONANCE_DATA_DIR": None, "XDG_DATA_HOME": tmp_path, "RESONANCE_PORT": service.settings.port}
    assert run("status", "--json", env=env).json["address"] == service.url
    assert "RESONANCE_DATA_DIR" in run("backup", tmp_path / "backup", env=env).err


def test_a_machine_that_knows_only_redis_finds_the_store(service, tmp_path):
    env = {"RESONANCE_DATA_DIR": None, "XDG_DATA_HOME": tmp_path, "RESONANCE_REDIS_URL": service.redis_url}
    assert run("status", "--json", env=env).json["address"] == service.url


def test_a_url_that_does_not_answer_is_an_error_rather_than_a_reason_to_use_the_folder(resonance):
    result = resonance.run("stats", RESONANCE_URL=f"http://127.0.0.1:{free_ports(1)[0]}")
    assert result.status == 1 and "cannot be reached" in result.err


def test_dead_letters_are_listed_retried_and_dropped(resonance, service):
    with Redis.from_url(service.redis_url) as redis:
        settlement = Settlement(redis)
        for name in ("again", "never"):
            event = accept(exchange("Hello", id=name), agent="cli-dead")
            dead_letters.post(dict(event), EXTRACT_QUEUE, "It [broke] \x1b[2J", settlement)
        commit(redis, settlement.commands)
    assert "It [broke] \\u001b[2J" in resonance("dead-letters", "list", "-a", "cli-dead").out
    listed = resonance.json("dead-letters", "list", "-a", "cli-dead")["dead_letters"]
    resonance("dead-letters", "retry", next(one["id"] for one in listed if one["event_id"] == "again"))
    assert "Dropped 1 " in resonance("dead-letters", "drop", "--all", "-a", "cli-dead").out
    assert resonance.run("dead-letters", "drop", "0123456789abcdef").status == 1
    wait_until(lambda: resonance.json("stats", "-a", "cli-dead")["events"])
    assert json.loads(resonance("export", "-a", "cli-dead").out.splitlines()[1])["id"] == "again"


def test_a_recall_through_the_service_loads_no_model_or_database(service):
    script = """
import sys
from resonance_worker.cli import main
for command in ("recall", "context"):
    sys.argv = ["resonance", command, "otters", "-a", "cli-light"]
    try:
        main()
    except SystemExit as exit:
        assert not exit.code
print(*sys.modules)
"""
    ran = subprocess.run(
        [sys.executable, "-c", script],
        env=environment({}, str(service.data_dir)),
        capture_output=True,
        text=True,
        check=True,
    )
    assert not {"spacy", "onnxruntime", "kuzu", "chromadb"} & set(ran.stdout.split())

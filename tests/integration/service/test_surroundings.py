"""What other software puts around Resonance: variables, ACLs and old libraries."""

import os
import sqlite3
import subprocess
import sys
from itertools import takewhile

import pytest

from producer import Producer
from producer.contract.errors import MismatchError
from producer.options import Environment
from resonance_worker.cli.doctor import check_everything
from resonance_worker.indexes.chroma import ChromaIndex
from resonance_worker.journal.database import Journal
from resonance_worker.service.ports import free_ports
from resonance_worker.settings import load_settings
from tests.support.deployment import Deployment
from tests.support.redis_server import redis_server
from tests.support.service import service_settings


def faults(subject):
    return [
        (one.state, one.detail) for one in check_everything() if one.subject == subject and one.state != "ok"
    ]


def test_the_variables_of_kubernetes_services_are_ignored(monkeypatch):
    injected = {
        "RESONANCE_PORT": "tcp://127.0.0.1:80",
        "RESONANCE_PORT_80_TCP_ADDR": "127.0.0.1",
        "RESONANCE_SERVICE_HOST": "127.0.0.1",
        "RESONANCE_REDIS_PORT": "tcp://127.0.0.1:6379",
        "RESONANCE_STORE_PORT": "tcp://127.0.0.1:80",
    }
    for name, value in injected.items():
        monkeypatch.setenv(name, value)
    settings, addresses = load_settings(), Environment(injected).addresses(None, None, None)
    assert (settings.port, settings.redis_port) == (7380, 7379)
    assert (addresses.url, addresses.redis_url) == ("http://127.0.0.1:7380", "redis://127.0.0.1:7379/0")
    before_any_connection = takewhile(lambda one: one.subject != "data folder", check_everything())
    assert [one.state for one in before_any_connection if one.subject == "settings"] == ["ok"]


@pytest.mark.parametrize(
    ("acl", "expected"),
    [
        ("-@dangerous +info", []),
        ("-@dangerous", [("warning", "+info")]),
        ("-@scripting", [("failed", "+@scripting")]),
    ],
)
def test_doctor_tries_what_the_workers_need_of_redis(tmp_path, monkeypatch, acl, expected):
    port, store = free_ports(2)
    monkeypatch.setenv("RESONANCE_REDIS_URL", f"redis://127.0.0.1:{port}")
    monkeypatch.setenv("RESONANCE_PORT", str(store))
    monkeypatch.setenv("RESONANCE_DATA_DIR", str(tmp_path / "data"))
    with redis_server(tmp_path, port, "appendonly yes", f"user default on nopass ~* +@all {acl}"):
        found = faults("Redis")
    assert [state for state, _ in found] == [state for state, _ in expected]
    assert all(words in detail for (_, detail), (_, words) in zip(found, expected, strict=True))


def test_the_service_runs_under_the_acl_of_the_manual(tmp_path):
    (port,) = free_ports(1)
    url, acl = f"redis://127.0.0.1:{port}", "user default on nopass ~* +@all -@dangerous +info"
    with redis_server(tmp_path, port, "appendonly yes", acl):
        settings = service_settings(tmp_path / "data", redis_url=url)
        with Deployment(settings) as up, Producer(redis_url=url, url=settings.store_address) as memory:
            receipt = memory.remember_interaction("My kiln is cracked", "Get it looked at")
            assert "cracked" in memory.context("kiln", after=receipt, timeout=120, strict=True)
            assert memory.forget("default", purge=True)["events"] == 1
            assert "NOPERM" not in up.log and "no permissions" not in up.log


def test_chromas_variables_cannot_send_vectors_elsewhere(tmp_path, monkeypatch):
    monkeypatch.setenv("CHROMA_API_IMPL", "chromadb.api.fastapi.FastAPI")
    monkeypatch.setenv("CHROMA_SERVER_HOST", "127.0.0.1")
    monkeypatch.setenv("CHROMA_SERVER_HTTP_PORT", str(free_ports(1)[0]))
    ChromaIndex(tmp_path, "resonance").close()
    assert (tmp_path / "chroma.sqlite3").exists()


def test_a_variable_that_stops_chroma_from_loading_is_named(tmp_path):
    (tmp_path / ".env").write_text("CHROMA_SERVER_HTTP_PORT=\n")
    program = (
        "import pathlib, resonance_worker.indexes.chroma as c; c.ChromaIndex(pathlib.Path('v'), 'resonance')"
    )
    ran = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, env=os.environ, capture_output=True)
    assert b"Chroma refuses CHROMA_SERVER_HTTP_PORT" in ran.stderr


def test_a_sqlite_that_garbles_blobs_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 36, 0))
    with pytest.raises(MismatchError, match=r"3\.37 or newer"):
        Journal(tmp_path / "journal.sqlite")


def test_the_journal_asks_macos_to_reach_the_disk(tmp_path):
    journal = Journal(tmp_path / "journal.sqlite")
    with journal.write() as db:
        assert db.execute("PRAGMA fullfsync").fetchone() == (1,)
    journal.close()

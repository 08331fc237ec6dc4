"""Contributions, documents, merged events and pinned notes outlast moving or remaking a memory."""

import shutil
from pathlib import Path

import pytest

from resonance import ResonanceMemory
from tests.support.cli import Shell
from tests.support.sayings import say

SAMPLE = Path(__file__).parents[2] / "formats" / "export-2.jsonl"
NAMES = {"user": "dana", "shared": ["acme", "handbook"]}


def fill(memory):
    say(memory, "Our ERP is NetSuite.", user="carol", shared=["acme"], id="1", at="2026-01-05")
    say(
        memory,
        "We moved our ERP to SAP. I live in Leeds.",
        user="guest",
        shared=["acme"],
        id="1",
        at="2026-03-02",
    )
    memory.merge("guest", into="bob")
    memory.add_document(
        "# Licences\nAn ERP seat costs 40 euros.", id="prices", title="Prices", user="handbook"
    )
    memory.add_note("Never phone this customer", user="dana", pinned=True)


def check(folder):
    with ResonanceMemory(folder) as memory:
        assert memory._call("verify", {})["ok"]
        found = memory.recall("ERP", **NAMES)["episodes"]
        assert {(one["event_id"], one["author"], one["title"], one["heading"]) for one in found} == {
            ("1", "carol", None, None),
            ("1~2", "bob", None, None),
            ("prices", None, "Prices", "Licences"),
        }
        assert "Never phone" in memory.context("Hello", **NAMES)
        assert memory.search_notes(user="acme") == memory.search_notes(user="handbook") == []
        memory.forget("bob", event_id="1", purge=False)
        assert "sap" not in str(memory.recall("ERP", **NAMES)).lower()


@pytest.fixture(scope="module")
def filled(tmp_path_factory):
    with ResonanceMemory(tmp_path_factory.mktemp("filled")) as memory:
        fill(memory)
    return memory.graph_path


@pytest.mark.parametrize(
    "commands",
    [
        ["export FILE --path OLD", "ingest FILE --path NEW", "ingest FILE --path NEW"],
        ["ingest SAMPLE --path NEW"],
        ["ingest SAMPLE", "backup COPY", "restore COPY", "export FILE", "ingest FILE --path NEW"],
        ["rebuild --extract --path OLD"],
    ],
    ids=["export", "sample", "backup", "rebuild"],
)
def test_all_of_it_is_kept(filled, tmp_path, commands):
    places = {
        "OLD": tmp_path / "old",
        "NEW": tmp_path / "new",
        "FILE": tmp_path / "kept.jsonl",
        "SAMPLE": SAMPLE,
    }
    shutil.copytree(filled, places["OLD"])
    places["COPY"], shell = tmp_path / "backup", Shell({"RESONANCE_DATA_DIR": tmp_path / "data"})
    for command in commands:
        if command.startswith("restore"):
            shutil.rmtree(tmp_path / "data")
        shell(*(places.get(word, word) for word in command.split()))
    check(places[commands[-1].split()[-1]])

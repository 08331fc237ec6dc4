"""Filters on metadata, as each kind of caller gives them."""

import gzip
import sqlite3
from contextlib import closing
from datetime import date
from pathlib import Path

import pytest

from resonance import InvalidInputError, Producer, ResonanceMemory
from resonance_worker.service.ports import free_ports
from tests.support.cli import Shell
from tests.support.extractions import files_holding
from tests.support.sayings import said, texts

TICKETS = {
    "The printer jams": {"src": {"app": "mail"}, "priority": 1, "tags": ["office"], "due": date(2024, 3, 1)},
    "The printer smokes": {"src": "paper", "priority": 3, "tags": ["office", "fire"], "due": "2024-06-01"},
    "The printer hums": {"src": ["mail"], "priority": "high"},
    "The printer is fine": {},
}
JAMS, SMOKES, HUMS, FINE = TICKETS


@pytest.fixture(scope="module")
def desk(shared):
    with ResonanceMemory(shared.graph_path, user="desk") as opened:
        opened.remember_many([said(text, metadata=metadata) for text, metadata in TICKETS.items()])
        opened.remember(said("The printer is mine", metadata=TICKETS[SMOKES]), user="neighbour")
        yield opened


@pytest.mark.parametrize(
    ("wanted", "expected"),
    [
        ({"src": {"app": "mail"}}, {JAMS}),
        ({"src": ["mail"]}, {HUMS}),
        ({"src": {"$in": ["paper", "mail"]}}, {SMOKES, HUMS}),
        ({"src": {"$ne": "paper"}}, {JAMS, HUMS, FINE}),
        ({"priority": {"$gte": 1, "$lt": 3}}, {JAMS}),
        ({"priority": {"$gt": 1}}, {SMOKES}),
        ({"due": {"$lte": date(2024, 3, 1)}}, {JAMS}),
        ({"tags": {"$exists": False}}, {HUMS, FINE}),
        ({"tags": {"$contains": "office"}, "priority": {"$nin": (1, 2)}}, {SMOKES}),
        ({"$or": [{"priority": "high"}, {"tags": {"$contains": "fire"}}]}, {SMOKES, HUMS}),
        ({"src": {"$in": []}}, set()),
    ],
)
def test_values_of_mixed_types_are_filtered(desk, wanted, expected):
    assert set(texts(desk, "printer", metadata=wanted)) == expected


def test_a_block_quotes_unrelated_messages_only_if_the_filter_names_their_value(desk):
    query = "What is my favourite opera?"
    assert SMOKES in desk.context(query, metadata={"tags": {"$contains": "fire"}})
    assert desk.context(query, metadata={"src": {"$ne": "paper"}}) == desk.context(query) == ""
    block = desk.context("printer", metadata={"src": {"$ne": "paper"}})
    assert JAMS in block and SMOKES not in block


def test_an_unknown_operator_is_refused_in_the_store_and_with_no_store(desk):
    wanted = {"src": {"$regex": "^p"}}
    with pytest.raises(InvalidInputError, match=r"\$regex is not an operator"):
        desk._call("recall", {"query": "printer", "metadata": wanted})
    unused = f"http://127.0.0.1:{free_ports(1)[0]}"
    with Producer(url=unused) as client, pytest.raises(InvalidInputError, match=r"\$regex"):
        client.context("printer", metadata=wanted)


def test_a_rare_value_is_found_among_many_by_meaning_and_by_keyword(own):
    own.remember_many([said(f"Invoice {n} is overdue", metadata={"customer": n}) for n in range(60)])
    own.remember(said("My dog is called Rex", metadata={"customer": 7}))
    assert texts(own, "Is the invoice overdue?", metadata={"customer": 7})[0] == "Invoice 7 is overdue"
    assert texts(own, "pets", metadata={"customer": {"$gt": 6, "$lt": 8}})[0] == "My dog is called Rex"


def test_filters_reach_shared_memories_and_follow_a_merge(shared):
    shared.remember(said("Gate code one", metadata={"site": "north"}), user="visitor", shared=["crew"])
    shared.remember(said("Gate code two", metadata={"site": "south"}), user="member")
    wanted = {"site": {"$in": ["north"]}}
    assert texts(shared, "gate", user="member", shared=["crew"], metadata=wanted) == ["Gate code one"]
    shared.merge("visitor", into="member")
    with shared._folder.stores.journal.read() as db:
        query = "SELECT user, value FROM metadata_values JOIN memories ON id = memory WHERE key = 'site'"
        assert sorted(db.execute(query)) == [("crew", "north"), ("member", "north"), ("member", "south")]


def test_the_command_line_joins_conditions_on_one_key(tmp_path):
    with ResonanceMemory(tmp_path) as memory:
        memory.remember_many([said(f"Level {n}", metadata={"level": n}) for n in range(4)])
    resonance, asked = Shell({}), ("recall", "level", "--path", tmp_path)
    found = resonance.json(*asked, "--metadata", 'level={"$gt": 1}', "--metadata", 'level={"$lt": 3}')
    assert [episode["text"] for episode in found["episodes"]] == ["Level 2"]


def test_a_purge_leaves_no_value_in_the_index(tmp_path):
    with ResonanceMemory(tmp_path) as memory:
        memory.remember(said("Keep this", metadata={"who": "someone"}))
        memory.remember(said("Drop this", id="gone", metadata={"zanzibarkey": [{"deep": "zanzibar"}]}))
        assert files_holding(tmp_path, "zanzibar")
        memory.forget("default", event_id="gone", purge=True)
        assert not files_holding(tmp_path, "zanzibar")
        assert texts(memory, "this", metadata={"who": "someone"}) == ["Keep this"]


def test_an_older_journal_is_indexed_when_it_is_opened(tmp_path):
    path = tmp_path / "journal.sqlite"
    path.write_bytes(
        gzip.decompress((Path(__file__).parents[2] / "formats/journal-1.sqlite.gz").read_bytes())
    )
    with closing(sqlite3.connect(path)) as db, db:
        db.execute("""UPDATE events SET metadata = '{"tags":["old"]}'""")
    with ResonanceMemory(tmp_path, user="u1") as memory:
        assert texts(memory, "music", metadata={"tags": {"$contains": "old"}}) == texts(memory, "music") != []

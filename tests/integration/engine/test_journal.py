import sqlite3
from contextlib import closing
from dataclasses import replace

import pytest

from producer import MismatchError, UnavailableError
from producer.contract.times import stamp
from resonance_worker.engine.apply import apply
from resonance_worker.engine.generations import advance
from resonance_worker.engine.rebuild import rebuild, verify
from resonance_worker.engine.tick import tick
from resonance_worker.journal import memories
from tests.support.extractions import extracted, neighbours


def generation(stores, user="default"):
    with stores.journal.read() as db:
        return memories.find(db, user).generation


def test_a_newer_format_is_refused_by_name(opened, folder):
    def upgrade():
        with closing(sqlite3.connect(folder / "journal.sqlite")) as db:
            db.execute("PRAGMA user_version = 99")

    opened()
    with pytest.raises(MismatchError, match="journal format 99"):
        opened(meanwhile=upgrade)


def test_a_file_that_is_no_journal_is_refused_and_left_alone(opened, folder):
    folder.mkdir()
    (folder / "journal.sqlite").write_text("my own notes " * 100)
    with pytest.raises(MismatchError, match="resonance restore"):
        opened()
    assert (folder / "journal.sqlite").read_text() == "my own notes " * 100


def test_a_batch_that_fails_leaves_no_trace(stores):
    apply(stores, [extracted("tea milk")])
    with pytest.raises(ValueError):
        apply(stores, [extracted("tea lemon"), replace(extracted("x y", user="other"), readings=[])])
    assert neighbours(stores, "tea") == {"milk": 0.1}


def test_a_full_disk_is_an_outage_and_the_retry_lands(stores):
    batch = [extracted(f"tea n{number}") for number in range(300)]
    with stores.journal.write() as db:
        db.execute("PRAGMA max_page_count = 1")
    with pytest.raises(UnavailableError, match="free space"):
        apply(stores, batch)
    with stores.journal.write() as db:
        db.execute("PRAGMA max_page_count = 1000000")
    assert {outcome.status for outcome in apply(stores, batch)} == {"stored"}
    assert len(neighbours(stores, "tea", depth=300)) == 300


def test_a_tick_advances_active_memories_once(stores):
    apply(stores, [extracted("a b"), extracted("a b", user="idle")])
    tick(stores, slot=1, now=stamp())
    apply(stores, [extracted("a b")])
    assert [tick(stores, slot=slot, now=stamp()).advanced for slot in (1, 2, 2, 3)] == [0, 1, 0, 0]
    assert (generation(stores), generation(stores, "idle")) == (2, 1)


@pytest.mark.parametrize(("mode", "expected"), [("interval", 1), ("per_event", 3), ("manual", 0)])
def test_generations_follow_the_setting(opened, mode, expected):
    stores = opened(generations=mode)
    apply(stores, [extracted("a b") for _ in range(3)])
    tick(stores, slot=1, now=stamp())
    assert generation(stores) == expected


def test_an_advance_retried_with_its_id_counts_once(stores):
    assert [advance(stores, "default", now=0, key=key) for key in "aab"] == [1, 1, 2]


def test_imported_generations_give_the_same_graph_in_any_order(stores):
    for user, order in (("forward", (0, 5)), ("backward", (5, 0))):
        for at in order:
            apply(stores, [extracted("tea milk" if at else "tea milk lemon", user=user, generation=at)])
    assert neighbours(stores, "tea", "forward") == neighbours(stores, "tea", "backward")
    assert neighbours(stores, "tea", "forward") == pytest.approx({"milk": 0.1693147, "lemon": 0.0606531})


def test_verify_notices_wrong_edges_and_rebuild_mends_them(stores):
    apply(stores, [extracted("tea milk")])
    stores.graph.flush()
    with stores.journal.write() as db:
        db.execute("UPDATE edges SET activations = 7")
    assert len(verify(stores)) == 2
    rebuild(stores)
    assert (verify(stores), neighbours(stores, "tea")) == ([], {"milk": 0.1})


@pytest.mark.parametrize(("statement", "expected"), [("BEGIN IMMEDIATE", set()), ("COMMIT", {"milk"})])
def test_ctrl_c_leaves_a_write_whole_or_absent(opened, monkeypatch, statement, expected):
    stores = opened()
    writer = stores.journal._writer

    class Interrupted:
        def __getattr__(self, name):
            return getattr(writer, name)

        def execute(self, query, *arguments):
            cursor = writer.execute(query, *arguments)
            if query == statement:
                raise KeyboardInterrupt
            return cursor

    with monkeypatch.context() as patched, pytest.raises(KeyboardInterrupt):
        patched.setattr(stores.journal, "_writer", Interrupted())
        apply(stores, [extracted("tea milk")])
    apply(stores, [extracted("tea lemon")])
    assert set(neighbours(stores, "tea")) == set(neighbours(opened(), "tea")) == {"lemon", *expected}


def test_a_damaged_page_is_not_blamed_on_the_events(opened, folder):
    def damage():
        with closing(sqlite3.connect(folder / "journal.sqlite")) as db:
            query = "SELECT (rootpage - 1) * page_size FROM sqlite_master, pragma_page_size WHERE name = ?"
            (offset,) = db.execute(query, ["messages"]).fetchone()
        with (folder / "journal.sqlite").open("r+b") as file:
            file.seek(offset)
            file.write(b"\xff" * 64)

    opened()
    with pytest.raises(MismatchError, match="resonance restore"):
        apply(opened(meanwhile=damage), [extracted("tea milk")])

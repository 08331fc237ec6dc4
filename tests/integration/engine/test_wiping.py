"""Deleted bytes leave the journal's file without a rewrite of it."""

import random
import re
import sqlite3
import threading
from contextlib import closing

import pytest

from resonance_worker.journal import leftovers, meta
from resonance_worker.journal.database import Journal

ROWS = 5000


def fill(db):
    source = random.Random(1)
    names = [f"{source.random():.8f}name{row:05}" + "x" * source.randrange(300) for row in range(ROWS)]
    gone = source.sample(range(ROWS), 3000)
    db.execute("CREATE TABLE names (name TEXT PRIMARY KEY) WITHOUT ROWID")
    db.executemany("INSERT INTO names VALUES (?)", [(name,) for name in names])
    db.executemany("DELETE FROM names WHERE name = ?", [(names[row],) for row in gone])
    return set(range(ROWS)).difference(gone)


def on_disk(folder):
    held = b"".join(file.read_bytes() for file in folder.iterdir())
    return {int(row) for row in re.findall(rb"name(\d{5})", held)}


@pytest.fixture
def journal(tmp_path):
    with closing(Journal(tmp_path / "journal.sqlite")) as opened:
        yield opened


def test_secure_delete_alone_leaves_copies_of_deleted_rows(journal, tmp_path):
    with journal.write() as db:
        kept = fill(db)
    journal.close()
    assert on_disk(tmp_path) > kept


def test_no_copy_is_left_or_comes_back_from_the_cache(journal, tmp_path):
    with journal.write() as db:
        kept = fill(db)
    journal.wipe_deleted()
    with journal.write() as db:
        db.execute("UPDATE names SET name = rtrim(name, 'x') WHERE name LIKE '%0name%'")
        assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        assert db.execute("SELECT count(*) FROM names").fetchone() == (len(kept),)
    assert on_disk(tmp_path) == kept


def test_writes_go_on_while_the_file_is_searched(journal, tmp_path, monkeypatch):
    with journal.write() as db:
        kept = fill(db)
    search, written = leftovers.Pages.with_leftovers, []

    def write():
        with journal.write() as db:
            db.execute("INSERT INTO names VALUES (?)", (f"{random.Random(len(written)).random():.8f}late",))
        written.append(True)

    def interrupted(pages):
        for number in search(pages):
            writer = threading.Thread(target=write)
            writer.start()
            writer.join()
            yield number

    monkeypatch.setattr(leftovers.Pages, "with_leftovers", interrupted)
    journal.wipe_deleted()
    with journal.read() as db:
        assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        assert db.execute("SELECT count(*) FROM names").fetchone() == (len(kept) + len(written),)
    assert written and on_disk(tmp_path) == kept


def test_a_journal_written_without_secure_delete_is_rewritten_once(journal, tmp_path):
    journal.close()
    with closing(sqlite3.connect(tmp_path / "journal.sqlite")) as db, db:
        db.execute("PRAGMA secure_delete = OFF")
        meta.drop(db, "zeroes_deleted")
        kept = fill(db)
    statements = []
    with closing(Journal(tmp_path / "journal.sqlite")) as reopened:
        with reopened.write() as db:
            db.set_trace_callback(statements.append)
        reopened.wipe_deleted()
        assert on_disk(tmp_path) == kept
        reopened.wipe_deleted()
    assert statements.count("VACUUM") == 1

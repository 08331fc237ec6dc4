import gzip
import re
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from producer import MismatchError
from producer.contract.times import stamp
from resonance_worker.engine.backup import adopt, install
from resonance_worker.engine.folders import folder_name
from resonance_worker.engine.forget import Selection, forget
from resonance_worker.journal import memories, migrations
from resonance_worker.journal.database import Journal
from tests.support.extractions import open_stores

SAMPLES = sorted((Path(__file__).parents[2] / "formats").glob("journal-*.sqlite.gz"))
NEXT = "ALTER TABLE notes ADD COLUMN later TEXT; UPDATE notes SET later = content; -- No newline follows."
FAILING = "\nINSERT INTO no_such_table VALUES (1);"


@pytest.fixture(params=SAMPLES, ids=lambda path: path.name)
def released(request, tmp_path):
    path = tmp_path / "released" / "journal.sqlite"
    path.parent.mkdir()
    path.write_bytes(gzip.decompress(request.param.read_bytes()))
    return path


@pytest.fixture
def add_migration(monkeypatch, tmp_path):
    def add(script):
        path = tmp_path / f"{len(migrations.SCRIPTS) + 1}.sql"
        path.write_text(script)
        monkeypatch.setattr(migrations, "SCRIPTS", [*migrations.SCRIPTS, path])

    return add


def query(path, statement):
    with closing(sqlite3.connect(path)) as db:
        return db.execute(statement).fetchall()


def format_of(path):
    return query(path, "PRAGMA user_version")[0][0]


def schema(path):
    held = query(path, "SELECT name, coalesce(sql, '') FROM sqlite_master")
    return format_of(path), {name: re.sub("--.*", "", sql).split() for name, sql in held}


def contents(path):
    tables = query(path, "SELECT name FROM sqlite_master WHERE type = 'table' AND rootpage")
    return schema(path), {name: query(path, f"SELECT * FROM {name}") for (name,) in tables}


def test_scripts_are_numbered_from_one_without_a_gap():
    numbers = [int(script.name.partition("_")[0]) for script in migrations.SCRIPTS]
    assert numbers == list(range(1, migrations.latest_format() + 1))


@pytest.mark.parametrize("later", [[], [NEXT]])
def test_a_migrated_journal_has_the_schema_of_a_new_one(released, tmp_path, add_migration, later):
    for script in later:
        add_migration(script)
    for path in (released, tmp_path / "new"):
        Journal(path).close()
    assert schema(released) == schema(tmp_path / "new")
    assert format_of(released) == migrations.latest_format()


def test_a_migration_that_fails_half_way_leaves_the_journal_as_it_was(released, add_migration):
    Journal(released).close()
    before = contents(released)
    add_migration(NEXT + FAILING)
    with pytest.raises(MismatchError, match=f"upgraded from journal format {format_of(released)}"):
        Journal(released)
    assert contents(released) == before


@pytest.mark.parametrize("done", range(migrations.latest_format()))
def test_no_script_commits_part_of_its_work(tmp_path, monkeypatch, add_migration, done):
    scripts = migrations.SCRIPTS
    monkeypatch.setattr(migrations, "SCRIPTS", scripts[:done])
    Journal(path := tmp_path / "journal").close()
    before = contents(path)
    add_migration(scripts[done].read_text() + FAILING)
    with pytest.raises(MismatchError, match="no_such_table"):
        Journal(path)
    assert contents(path) == before


@pytest.mark.parametrize("way", ["open", "restore", "adopt"])
def test_every_way_in_migrates_once(released, tmp_path, add_migration, way):
    add_migration(NEXT)
    folder = released.parent if way == "open" else tmp_path / folder_name("a")
    if way == "restore":
        folder.mkdir()
        install(released, folder)
    elif way == "adopt":
        adopt(released.parent, tmp_path, "a")
    else:
        open_stores(folder).close()
    assert ("Loves jazz",) in query(folder / "journal.sqlite", "SELECT later FROM notes")
    open_stores(folder).close()
    assert format_of(folder / "journal.sqlite") == migrations.latest_format()


def test_every_table_is_known_to_hold_users_data_or_not(tmp_path):
    Journal(path := tmp_path / "journal").close()
    tables = query(path, "SELECT name FROM pragma_table_list WHERE type IN ('table', 'virtual')")
    ours = [name for (name,) in tables if not name.startswith("sqlite_")]
    assert sorted(ours) == sorted([*memories.USER_TABLES, *memories.OTHER_TABLES])


def test_erasing_every_user_empties_their_tables_and_each_takes_only_their_own(released):
    def rows(db, memory):
        return {
            table: db.execute(f"SELECT * FROM {table} WHERE {condition}", {"memory": memory.id}).fetchall()
            for table, condition in memories.USER_TABLES.items()
        }

    with closing(open_stores(released.parent)) as stores:
        with stores.journal.write() as db:
            first, other = memories.ensure(db, "newcomer"), memories.find(db, "u1")
            for memory in (first, other):
                memories.claim_advance(db, f"{memory.id}:key", stamp())
            before, everyone = rows(db, other), memories.page(db)
        forget(stores, first.user, Selection(), submitted=stamp())
        with stores.journal.read() as db:
            assert rows(db, other) == before
        for memory in everyone:
            forget(stores, memory.user, Selection(), submitted=stamp())
    assert [table for table in memories.USER_TABLES if query(released, f"SELECT * FROM {table}")] == []

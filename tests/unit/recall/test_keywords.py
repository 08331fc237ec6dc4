import sqlite3
from contextlib import closing

import pytest

from resonance_worker.journal import keywords, migrations
from resonance_worker.journal.memories import Memory
from resonance_worker.language.terms import terms
from resonance_worker.recall import lexical


@pytest.fixture
def db(tmp_path):
    with closing(sqlite3.connect(tmp_path / "index")) as opened:
        migrations.migrate(opened, 0)
        yield opened


def holders(db, memory, *wanted):
    return keywords.holding(db, [memory], wanted, 100)[0].tolist()


def test_memories_share_no_lists_or_counts(db):
    keywords.add(db, [(1, 1, "tea tea cake"), (11, 2, "tea"), (1, 3, "1tea"), (1, 4, "")])
    assert holders(db, 1, "tea") == [1]
    assert keywords.counts(db, 1, ["tea", "jam"]) == {"tea": 1}
    assert keywords.prefix_counts(db, 11, ["te", "ca"]) == {"te": 1, "ca": 0}


@pytest.mark.parametrize("text", ["c++", "c#", "3.14", "猫", "NEAR", "हिन्दी"])
def test_every_kind_of_term_is_one_token(db, text):
    keywords.add(db, [(1, 1, " ".join(terms(text))), (1, 2, "c 3 14")])
    assert holders(db, 1, *terms(text)) == [1]


def test_a_purged_term_leaves_no_trace(db, tmp_path):
    keywords.add(db, [(1, 1, "zorvan asthma"), (1, 2, "asthma")])
    db.commit()
    keywords.remove(db, [(1, 1, "zorvan asthma")])
    keywords.purge(db)
    db.commit()
    db.execute("VACUUM")
    assert keywords.counts(db, 1, ["zorvan", "asthma"]) == {"asthma": 1}
    assert holders(db, 1, "asthma") == [2]
    assert b"zorvan" not in (tmp_path / "index").read_bytes()


def test_an_old_message_with_all_of_the_common_terms_is_found_within_the_budget(db):
    keywords.add(
        db, [(1, 1, "red bicycl"), *((1, id, ("red car", "blue bicycl")[id % 2]) for id in range(2, 2000))]
    )
    memory = Memory(1, "ana", 0, 0, 0, 1999, 1999, 1999, 3998, 0)
    found = lexical.search(db, [memory], ["red", "bicycl"], postings=100)
    assert found.ranked[0] == 1
    assert len(found.ranked) <= 101

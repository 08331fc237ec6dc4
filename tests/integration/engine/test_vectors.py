import shutil
from contextlib import closing

import pytest

from producer import MismatchError
from resonance_worker.engine.apply import apply
from resonance_worker.engine.rebuild import verify
from resonance_worker.indexes import vectors
from resonance_worker.indexes.chroma import ChromaIndex
from resonance_worker.journal import meta
from tests.support.extractions import extracted, files_holding, nearest_texts, vector_of

pytestmark = pytest.mark.usefixtures("every_memory_is_large")


def fill(stores, count, user="default"):
    apply(stores, [extracted(f"{user}{number}", user=user) for number in range(count)])
    stores.vectors.flush()


def test_chroma_holds_the_vectors_and_no_text(opened, folder):
    fill(opened(), 50)
    opened().close()
    (path,) = folder.glob("vectors-*")
    index = ChromaIndex(path, "resonance")
    assert (index.count, list(index.nearest(vector_of("default7"), 1))) == (50, [8])
    index.close()
    assert b"default7" not in (path / "chroma.sqlite3").read_bytes()


def test_a_new_index_keeps_none_of_the_process_memory(stores, folder):
    fill(stores, 3)
    assert {
        byte for name in ("data_level0", "length") for byte in next(folder.rglob(f"{name}.bin")).read_bytes()
    } == {0}


def test_a_synced_index_keeps_none_either(stores, folder):
    litter = [b"zorvane" * size for size in range(1, 30_000, 31)]
    del litter
    fill(stores, 1100)
    assert files_holding(folder, "zorvane") == []


def test_search_covers_chroma_and_what_came_after(stores):
    fill(stores, 100)
    apply(stores, [extracted("late")])
    assert (nearest_texts(stores, "default42"), nearest_texts(stores, "late")) == (["default42"], ["late"])


def test_a_small_user_beside_a_large_one_finds_only_their_own(stores):
    fill(stores, 1200, "large")
    fill(stores, 5, "small")
    assert sorted(nearest_texts(stores, "large3", "small", k=10)) == [f"small{number}" for number in range(5)]


def indexed(folder):
    with closing(ChromaIndex(next(folder.glob("vectors-*")), "resonance")) as index:
        return index.count


def test_a_memory_reaches_chroma_only_when_it_outgrows_the_scan(opened, folder, monkeypatch):
    monkeypatch.setattr(vectors, "EXACT_LIMIT", 40)
    stores = opened()
    fill(stores, 30, "grows")
    fill(stores, 40, "small")
    assert (list(folder.glob("vectors-*")), stores.vectors.is_due(), verify(stores)) == ([], False, [])
    fill(stores, 50, "large")
    apply(stores, [extracted(f"later{number}", user="grows") for number in range(15)])
    assert nearest_texts(stores, "grows3", "grows") == ["grows3"]
    stores.vectors.flush()
    stores = opened()
    assert (stores.degraded, stores.vectors.behind, verify(stores)) == (None, 0, [])
    for user in ("grows", "small", "large"):
        assert nearest_texts(stores, f"{user}3", user) == [f"{user}3"]
    stores.close()
    assert indexed(folder) == 45 + 50


def test_an_index_of_small_memories_is_removed(opened, folder, monkeypatch):
    fill(opened(), 10)
    monkeypatch.setattr(vectors, "EXACT_LIMIT", 40)
    stores = opened()
    assert stores.vectors.is_due() and stores.vectors.flush()
    assert (list(folder.glob("vectors-*")), nearest_texts(stores, "default3")) == ([], ["default3"])
    assert not opened().vectors.is_due()


def test_an_index_of_all_memories_goes_on_with_the_large_ones(opened, folder, monkeypatch):
    monkeypatch.setattr(vectors, "EXACT_LIMIT", 40)
    with opened().journal.write() as db:
        meta.put(db, "vectors_of_all", True)
    stores = opened()
    fill(stores, 50, "large")
    fill(stores, 10, "small")
    with stores.journal.write() as db:
        meta.drop(db, "vectors_of_all")
    stores = opened()
    apply(stores, [extracted("late", user=user) for user in ("large", "small")])
    assert (stores.vectors.behind, verify(stores)) == (1, [])
    stores.close()
    assert indexed(folder) == 61


def truncate(name):
    return lambda path: next(path.rglob(name)).write_bytes(b"\0" * 10)


@pytest.mark.parametrize("harm", [shutil.rmtree, truncate("data_level0.bin"), truncate("chroma.sqlite3")])
def test_a_damaged_index_is_answered_from_the_journal_and_rebuilt(opened, folder, harm):
    fill(opened(), 1100)
    stores = opened(meanwhile=lambda: harm(next(folder.glob("vectors-*"))))
    assert "vector" in stores.degraded
    assert nearest_texts(stores, "default42") == ["default42"]
    assert stores.vectors.is_due() and stores.vectors.flush()
    assert (stores.degraded, verify(stores), len(list(folder.glob("vectors-*")))) == (None, [], 1)


def test_an_index_that_was_being_written_is_discarded_unopened(opened, folder):
    stores = opened()
    fill(stores, 10)
    (path,) = folder.glob("vectors-*")
    with stores.journal.write() as db:
        meta.put(db, "vectors_writing", path.name)
    assert opened().degraded
    assert not path.exists()


def test_a_sound_index_is_kept_across_reopening(opened, folder):
    for round_ in range(3):
        stores = opened()
        assert not stores.degraded
        fill(stores, 400, f"user{round_}")
        if not round_:
            (path,) = folder.glob("vectors-*")
    assert (verify(opened()), list(folder.glob("vectors-*"))) == ([], [path])


def test_the_old_index_answers_while_its_replacement_is_built(stores):
    fill(stores, 50)
    stores.vectors.replace()
    assert not stores.vectors.flush(seconds=0)
    assert (stores.degraded, nearest_texts(stores, "default9")) == (None, ["default9"])
    assert stores.vectors.flush()


def test_verify_notices_an_index_that_disagrees_with_the_journal(stores):
    fill(stores, 10)
    with stores.journal.write() as db:
        db.execute(
            "UPDATE passages SET vector = ? WHERE id = 3", [vector_of("other").astype("<f2").tobytes()]
        )
    assert verify(stores) == ["Chroma lacks 1 of the journal's vectors. Run `resonance rebuild`."]


def test_another_embedder_is_refused_by_name(stores):
    fill(stores, 1)
    with pytest.raises(MismatchError, match=r"test \(16 dimensions\).*other.*resonance rebuild --extract"):
        stores.check_embedder("other")
    with pytest.raises(MismatchError):
        stores.check_embedder("test", 32)

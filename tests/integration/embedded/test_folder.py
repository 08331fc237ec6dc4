from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from resonance_worker.embedded import folder
from resonance_worker.embedded.folder import Folder
from resonance_worker.engine.apply import apply
from tests.support.extractions import extracted, nearest_texts, open_stores


def test_retention_reaches_a_memory_that_is_never_open_for_long(tmp_path):
    with closing(Folder(tmp_path, lambda path: open_stores(path, retention_days=30))) as held:
        apply(held.stores, [extracted("old words", at="2020-01-01"), extracted("new words")])
    with closing(open_stores(tmp_path)) as stores:
        assert nearest_texts(stores, "x", k=5) == ["new words"]


def test_a_forked_child_does_not_wait_for_a_lock_that_its_parent_held(tmp_path, monkeypatch):
    parent = folder.os.getpid()
    with ThreadPoolExecutor(1) as pool, folder._registry_lock((parent, tmp_path.resolve())):
        monkeypatch.setattr(folder.os, "getpid", lambda: parent + 1)
        with closing(pool.submit(Folder, tmp_path, open_stores).result(20)) as held:
            assert held.stores.intact

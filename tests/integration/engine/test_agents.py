import stat
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from producer import FolderLockedError, InvalidInputError, MismatchError
from resonance_worker.engine import upkeep
from resonance_worker.engine.agents import Agents, folder_name
from resonance_worker.engine.apply import apply
from resonance_worker.engine.backup import adopt, backup, restore
from resonance_worker.engine.folders import make_agent_folder
from resonance_worker.engine.manifest import check_manifest
from resonance_worker.engine.rebuild import verify
from resonance_worker.journal.lock import FolderLock
from resonance_worker.settings import load_settings
from tests.support.extractions import extracted, nearest_texts, neighbours, open_stores
from tests.support.reference import read_graph
from tests.support.service import wait_until

NAMES = ["a:b", "../x", "jo@x.example", "Ünï", "Ana", "ana", ".", "x" * 256]


@pytest.fixture
def settings(tmp_path):
    return load_settings(data_dir=tmp_path / "data", max_open_agents=2)


@pytest.fixture
def agents(settings):
    running = Agents(settings)
    running.start()
    yield running
    running.close(0)


def tell(agents, agent, text, **fields):
    with agents.open(agent, create=True) as stores:
        apply(stores, [extracted(text, **fields)])


def ask(agents, agent, user="default"):
    with agents.open(agent) as stores:
        return set(neighbours(stores, "tea", user))


def is_free(folder):
    try:
        FolderLock(folder).release()
    except FolderLockedError:
        return False
    return True


def test_any_name_works_and_stays_apart(agents, settings):
    for number, name in enumerate(NAMES):
        tell(agents, name, f"tea agent{number}")
        tell(agents, "shared", f"tea user{number}", user=name)
    for number, name in enumerate(NAMES):
        assert (ask(agents, name), ask(agents, "shared", name)) == ({f"agent{number}"}, {f"user{number}"})
    assert agents.names() == sorted([*NAMES, "shared"])
    assert {path.parent for path in settings.data_dir.rglob("journal.sqlite")} == set(
        settings.agents_dir.iterdir()
    )


def test_an_unknown_agent_is_empty_and_gets_no_folder(agents, settings):
    assert ask(agents, "nobody") == set()
    assert not settings.data_dir.exists()


def test_folders_are_private(agents, settings):
    tell(agents, "a", "tea milk")
    paths = [settings.data_dir, *settings.data_dir.rglob("*")]
    assert [path for path in paths if stat.S_IMODE(path.stat().st_mode) & 0o077] == []


def test_only_so_many_agents_stay_open_and_none_loses_a_write(agents, settings):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda number: tell(agents, f"a{number % 6}", f"tea n{number}"), range(60)))
    wait_until(lambda: sum(map(is_free, settings.agents_dir.iterdir())) >= 4)
    assert [len(ask(agents, f"a{number}")) for number in range(6)] == [10] * 6


def test_a_sweep_over_all_agents_leaves_the_busy_ones_open(agents):
    for name in "abcde":
        tell(agents, name, "tea milk")
    with agents.open("a") as before:
        pass
    for name in agents.names():
        with agents.open(name, sweep=True):
            pass
    with agents.open("a") as after:
        assert after is before


def test_an_idle_agent_is_flushed_and_closed(tmp_path):
    settings = load_settings(data_dir=tmp_path, idle_seconds=0.01)
    with closing(Agents(settings)) as agents:
        agents.start()
        tell(agents, "a", "tea milk")
        folder = settings.agents_dir / folder_name("a")
        wait_until(lambda: is_free(folder))
        assert read_graph(folder) == {"default": {("milk", "tea"): (1, 0)}}


def test_a_live_agent_can_be_backed_up_and_restored(agents, settings, tmp_path):
    tell(agents, "a:b", "tea milk")
    with agents.open("a:b") as stores:
        assert verify(stores) == []
    assert backup(settings.agents_dir, tmp_path / "copy") == 1
    tell(agents, "a:b", "tea lemon")
    with pytest.raises(InvalidInputError, match="--replace"):
        restore(tmp_path / "copy", settings.agents_dir)
    assert restore(tmp_path / "copy", settings.agents_dir, replace=True) == 1
    assert ask(agents, "a:b") == {"milk"}
    with agents.open("a:b") as stores:
        wait_until(lambda: not stores.degraded)
        assert (verify(stores), nearest_texts(stores, "x", k=5)) == ([], ["tea milk"])


def test_adoption_moves_the_memory_with_its_parameters(agents, settings, tmp_path):
    with closing(open_stores(tmp_path / "mine")) as stores:
        stores.configure({"decay_rate": 0.5})
        apply(stores, [extracted("tea milk")])
        verify(stores)
    adopt(tmp_path / "mine", settings.agents_dir, "a")
    assert (ask(agents, "a"), (tmp_path / "mine").exists()) == ({"milk"}, False)
    with agents.open("a") as stores:
        assert stores.parameters.decay_rate == 0.5


@pytest.mark.parametrize("way", ["adopt", "restore"])
@pytest.mark.usefixtures("every_memory_is_large")
def test_a_planned_rebuild_is_not_called_damage_but_later_damage_is(tmp_path, caplog, way):
    mine, root = make_agent_folder(tmp_path / "mine", "a"), tmp_path / "agents"
    with closing(open_stores(mine)) as stores:
        apply(stores, [extracted("tea milk")])
        verify(stores)
    if way == "adopt":
        adopt(mine, root, "a")
    else:
        restore(mine.parent, root)
    folder = root / folder_name("a")
    open_stores(folder).close()
    with closing(open_stores(folder)) as stores:
        assert set(neighbours(stores, "tea")) == {"milk"}
        upkeep.flush(stores)
        assert (verify(stores), nearest_texts(stores, "x", k=5)) == ([], ["tea milk"])
    assert "missing or damaged" not in caplog.text

    (folder / "graph.kuzu").unlink()
    next(folder.glob("vectors-*/chroma.sqlite3")).unlink()
    open_stores(folder).close()
    assert caplog.text.count("missing or damaged") == 2


@pytest.mark.parametrize(
    ("change", "message"),
    [({"embedder": "acme/big"}, "MiniLM.*acme/big.*rebuild --extract"), ({"shards": 2}, "resonance reshard")],
)
def test_a_store_refuses_to_start_on_a_folder_made_otherwise(agents, settings, change, message):
    check_manifest(settings)
    tell(agents, "a", "tea milk")
    with pytest.raises(MismatchError, match=message):
        check_manifest(load_settings(data_dir=settings.data_dir, **change))

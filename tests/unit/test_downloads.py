import asyncio
from concurrent.futures import ThreadPoolExecutor

import pytest

from producer.contract.errors import InvalidInputError, UnavailableError
from resonance_worker.downloads import fetch_conda_program, fetch_once, fetch_spacy_model, has_spacy_model


class Package:
    def __init__(self):
        self.fetches = 0

    async def __call__(self, target, scratch):
        self.fetches += 1
        target.mkdir()
        await asyncio.sleep(0)
        (target / "file").write_text("whole")


def test_callers_that_race_fetch_once_and_all_see_the_whole(tmp_path):
    package, folder = Package(), tmp_path / "cache" / "part"

    def read(_):
        fetch_once(folder, package, advice="")
        return (folder / "file").read_text()

    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(read, range(4))) == ["whole"] * 4
    assert package.fetches == 1


def test_fetching_works_inside_a_running_event_loop(tmp_path):
    async def start_up():
        fetch_once(tmp_path / "part", Package(), advice="")

    asyncio.run(start_up())
    assert (tmp_path / "part" / "file").exists()


@pytest.mark.parametrize("stalls", [False, True])
def test_a_fetch_that_breaks_or_stalls_leaves_nothing_and_says_what_to_do(tmp_path, stalls):
    async def unfinished(target, scratch):
        target.mkdir()
        if stalls:
            await asyncio.Event().wait()
        raise OSError("connection reset")

    with pytest.raises(UnavailableError, match="Install it yourself"):
        fetch_once(tmp_path / "part", unfinished, advice="Install it yourself.", timeout=0.05)
    assert [path for path in tmp_path.iterdir() if path.is_dir()] == []


def test_what_a_killed_fetch_left_is_cleared(tmp_path):
    (tmp_path / ".part.partial" / "result" / "half").mkdir(parents=True)
    fetch_once(tmp_path / "part", Package(), advice="")
    assert [path.name for path in (tmp_path / "part").iterdir()] == ["file"]


def test_a_program_on_the_path_is_preferred(tmp_path, monkeypatch):
    (tmp_path / "redis-server").touch(mode=0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert (
        fetch_conda_program("redis-server", "redis-server", tmp_path / "cache") == tmp_path / "redis-server"
    )
    assert not (tmp_path / "cache").exists()


def test_an_installed_model_is_preferred(tmp_path, monkeypatch):
    (tmp_path / "xx_core_own_sm").mkdir()
    for name in ("__init__.py", "meta.json"):
        (tmp_path / "xx_core_own_sm" / name).touch()
    monkeypatch.syspath_prepend(tmp_path)
    assert fetch_spacy_model("xx_core_own_sm", tmp_path / "cache") == "xx_core_own_sm"


@pytest.mark.parametrize("name", ["json", "../nowhere", "~nobody-here/model", "en core", "x" * 1000])
def test_a_name_that_is_no_model_is_neither_imported_nor_fetched(tmp_path, name):
    with pytest.raises(InvalidInputError, match="en_core_web_sm"):
        fetch_spacy_model(name, tmp_path)
    assert not has_spacy_model(name[:50], tmp_path)

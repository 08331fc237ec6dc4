"""Getting the parts that pip cannot install: spaCy's models and a Redis server, from conda-forge.

What the user already has comes first, then the cache folder, and only then the network.
"""

import asyncio
import fcntl
import importlib.util
import logging
import re
import shutil
import time
from collections.abc import Awaitable, Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from importlib.metadata import version
from pathlib import Path

from producer.errors import InvalidInputError, UnavailableError

CHANNEL = "conda-forge"
DEADLINE_SECONDS = 600.0
_SPACY_MODEL_NAME = re.compile(r"[a-z]{2,3}(_[a-z0-9]+){3}")

Fetch = Callable[[Path, Path], Awaitable[None]]
"""Fills the first folder, and may use the second for scratch files."""

logger = logging.getLogger(__name__)


def fetch_conda_program(package: str, program: str, cache_dir: Path) -> Path:
    """The path of `program`: the one on PATH, or else the one in conda-forge's `package`."""
    if found := shutil.which(program):
        return Path(found)
    prefix = cache_dir / "programs" / package
    advice = f"Check the network, or install {program} yourself and put it on PATH."
    fetch_once(prefix, partial(_install, package, prefix), advice=advice)
    return prefix / "bin" / program


def fetch_spacy_model(model: str, cache_dir: Path) -> str | Path:
    """What to give `spacy.load` for `model`: "blank:xx", an installed package, a folder or a download."""
    if model.startswith("blank:") or (model.isidentifier() and importlib.util.find_spec(model)):
        return model
    if (Path(model).expanduser() / "config.cfg").is_file():
        return Path(model).expanduser()
    if not _SPACY_MODEL_NAME.fullmatch(model):
        raise InvalidInputError(
            f"spacy_model {model!r} was not found. Give a name such as en_core_web_sm, "
            'the folder of a saved pipeline, or a language such as "blank:de".'
        )
    series = ".".join(version("spacy").split(".")[:2])
    folder = cache_dir / "spacy" / f"{model}-{series}"
    advice = f"Check the name and the network, or run `python -m spacy download {model}`."
    fetch_once(folder, partial(_unpack_model, model, series), advice=advice)
    return folder


def fetch_once(folder: Path, fetch: Fetch, *, advice: str, timeout: float = DEADLINE_SECONDS) -> None:
    """Make sure that `folder` exists. It appears whole or not at all, however many processes ask."""
    if folder.is_dir():
        return
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with _locked(folder.with_name(f".{folder.name}.lock"), timeout):
            if not folder.is_dir():
                _fetch_into_place(folder, fetch, timeout)
    except Exception as error:
        reason = str(error).strip().rstrip(".") or type(error).__name__
        raise UnavailableError(f"Could not fetch {folder.name}: {reason}. {advice}") from error


def _fetch_into_place(folder: Path, fetch: Fetch, timeout: float) -> None:
    logger.info("Fetching %s from %s into %s. This happens once.", folder.name, CHANNEL, folder.parent)
    scratch = folder.with_name(f".{folder.name}.partial")
    shutil.rmtree(scratch, ignore_errors=True)  # A killed process may have left one.
    scratch.mkdir()

    async def fetch_in_time() -> None:
        await asyncio.wait_for(fetch(scratch / "result", scratch), timeout)

    try:
        # The caller's thread may be running an event loop already, and loops do not nest.
        with ThreadPoolExecutor(1, "resonance-download") as thread:
            thread.submit(lambda: asyncio.run(fetch_in_time())).result()
        (scratch / "result").rename(folder)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


@contextmanager
def _locked(path: Path, timeout: float) -> Iterator[None]:
    deadline = time.monotonic() + timeout
    with path.open("a") as file:
        while True:
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            except BlockingIOError:
                if time.monotonic() > deadline:
                    raise TimeoutError("another process is still fetching it") from None
                time.sleep(0.1)
        yield


async def _install(package: str, prefix: Path, target: Path, scratch: Path) -> None:
    import rattler

    records = await rattler.solve(
        [CHANNEL],
        [package],
        gateway=rattler.Gateway(cache_dir=scratch / "index"),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(
        records,
        target,
        cache_dir=scratch / "packages",
        alternative_target_prefix=prefix,  # Paths written into the files must name their final place.
        execute_link_scripts=False,
        show_progress=False,
    )


async def _unpack_model(model: str, series: str, target: Path, scratch: Path) -> None:
    import rattler
    from rattler.package_streaming import download_and_extract

    gateway = rattler.Gateway(cache_dir=scratch / "index")
    found = await gateway.query([CHANNEL], ["noarch"], [f"spacy-model-{model} {series}.*"], recursive=False)
    records = [record for source in found for record in source]
    if not records:
        raise LookupError(f"{CHANNEL} has no such model for spaCy {series}")
    newest = max(records, key=lambda record: (record.version, record.build_number))
    await download_and_extract(
        rattler.Client.default_client(), newest.url, scratch / "package", newest.sha256
    )
    next((scratch / "package").glob(f"site-packages/{model}/*/config.cfg")).parent.rename(target)

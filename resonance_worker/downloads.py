"""Getting the parts that pip cannot install: spaCy's models, Redis and Litestream, from conda-forge.

What the user already has comes first, then the cache folder, and only then the network.
"""

import asyncio
import importlib.util
import logging
import os
import re
import shutil
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from importlib.metadata import version
from pathlib import Path

from filelock import FileLock

from producer.contract.errors import InvalidInputError, UnavailableError

CHANNEL = "conda-forge"
DEADLINE_SECONDS = 600.0
_SPACY_MODEL_NAME = re.compile(r"[a-z]{2,3}(_[a-z0-9]+){3}")

Fetch = Callable[[Path, Path], Awaitable[None]]
"""Fills the first folder, and may use the second for scratch files."""

logger = logging.getLogger(__name__)


def fetch_conda_program(
    package: str, program: str, cache_dir: Path, *, use_path: bool = True, version: str | None = None
) -> Path:
    """The path of `program`: the one on PATH if `use_path`, or else the one in conda-forge's `package`."""
    if use_path and (found := shutil.which(program)):
        return Path(found)
    prefix = _program_folder(package, version, cache_dir)
    advice = f"Check the network, or install {program} yourself and put it on PATH."
    wanted = f"{package} =={version}" if version else package
    fetch_once(prefix, partial(_install, wanted, prefix), advice=advice)
    return prefix / "bin" / program


def fetch_spacy_model(model: str, cache_dir: Path) -> str | Path:
    """What to give `spacy.load` for `model`: "blank:xx", an installed package, a folder or a download."""
    if own := _own_model(model):
        return own
    if not _SPACY_MODEL_NAME.fullmatch(model):
        raise InvalidInputError(
            f"spacy_model {model!r} was not found. Give a name such as en_core_web_sm, "
            'the folder of a saved pipeline, or a language such as "blank:de".'
        )
    folder = _model_folder(model, cache_dir)
    advice = f"Check the name and the network, or run `python -m spacy download {model}`."
    fetch_once(folder, partial(_unpack_model, model, _spacy_series()), advice=advice)
    return folder


def has_conda_program(
    package: str, program: str, cache_dir: Path, *, use_path: bool = True, version: str | None = None
) -> bool:
    """Whether `fetch_conda_program` would need no network."""
    return bool(use_path and shutil.which(program)) or _program_folder(package, version, cache_dir).is_dir()


def has_spacy_model(model: str, cache_dir: Path) -> bool:
    """Whether `fetch_spacy_model` would need no network."""
    return bool(_own_model(model)) or _model_folder(model, cache_dir).is_dir()


def fetch_once(folder: Path, fetch: Fetch, *, advice: str, timeout: float = DEADLINE_SECONDS) -> None:
    """Make sure that `folder` exists. It appears whole or not at all, however many processes ask."""
    if folder.is_dir():
        return
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.with_name(f".{folder.name}.lock"), timeout):
            if not folder.is_dir():
                _fetch_into_place(folder, fetch, timeout)
    except Exception as error:
        reason = str(error).strip().rstrip(".") or type(error).__name__
        raise UnavailableError(f"Could not fetch {folder.name}: {reason}. {advice}") from error


def _own_model(model: str) -> str | Path | None:
    if model.startswith("blank:") or (model.isidentifier() and _is_model_package(model)):
        return model
    folder = Path(os.path.expanduser(model))  # noqa: PTH111 (Path.expanduser raises for an unknown user)
    return folder if os.path.isfile(folder / "config.cfg") else None  # noqa: PTH113 (and this for a long name)


def _is_model_package(name: str) -> bool:
    """spaCy imports any package that it is told to load, and an agent's parameters can name one."""
    spec = None if name == "__main__" else importlib.util.find_spec(name)
    return bool(spec and spec.origin and Path(spec.origin).with_name("meta.json").is_file())


def _program_folder(package: str, version: str | None, cache_dir: Path) -> Path:
    return cache_dir / "programs" / (f"{package}-{version}" if version else package)


def _model_folder(model: str, cache_dir: Path) -> Path:
    return cache_dir / "spacy" / f"{model}-{_spacy_series()}"


def _spacy_series() -> str:
    return ".".join(version("spacy").split(".")[:2])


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

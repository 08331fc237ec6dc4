"""The checks of `resonance doctor`. One that does not pass says how to mend it."""

import importlib.metadata
import os
import platform
import re
import shutil
import stat
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path
from typing import Literal, NamedTuple

from packaging.requirements import Requirement
from redis import Redis, RedisError, ResponseError
from redis.exceptions import NoPermissionError

from producer.contract.arguments import is_service_link
from producer.contract.errors import ResonanceError
from producer.contract.redis_connection import connect, explain, redact
from resonance_worker.cli.options import DISTRIBUTION
from resonance_worker.cli.output import describe
from resonance_worker.cli.service_link import ServiceLink, find_service
from resonance_worker.settings import PREFIX, Settings, load_settings

LITTLE_SPACE = 1 << 30
OLDEST_REDIS = (6, 2)
# Read by the command itself, or by `Producer`.
_OTHER_VARIABLES = {"TRACEBACK", "SPOOL_DIR"}


class Check(NamedTuple):
    subject: str
    state: Literal["ok", "warning", "failed"]
    detail: str


def check_everything() -> Iterator[Check]:
    yield from _guarded("versions", _versions)
    try:
        settings = load_settings()
    except ResonanceError as error:
        yield Check("settings", "failed", f"{error}. Correct or unset it.")
        return
    checks = {
        "settings": _settings,
        "data folder": _folder,
        "parts": _parts,
        "Redis": _redis,
        "service": _service,
    }
    for subject, check in checks.items():
        yield from _guarded(subject, check, settings)


def _guarded(subject: str, check: Callable[..., Iterator[Check]], *arguments: object) -> Iterator[Check]:
    """Checks import what they need themselves, so that a broken package fails only those that use it."""
    try:
        yield from check(*arguments)
    except ImportError as error:
        yield Check(subject, "failed", f"{error.name} cannot be imported. Install Resonance again.")
    except (ResonanceError, OSError) as error:
        yield Check(subject, "failed", describe(error))


def _versions() -> Iterator[Check]:
    import sqlite3

    from resonance_worker.journal.database import check_sqlite

    ours = importlib.metadata.version(DISTRIBUTION)
    yield Check(
        "versions",
        "ok",
        f"Resonance {ours}, Python {platform.python_version()}, SQLite {sqlite3.sqlite_version}",
    )
    with closing(sqlite3.connect(":memory:")) as db:
        searches = ("ENABLE_FTS5",) in db.execute("PRAGMA compile_options").fetchall()
    if not searches:
        yield Check("versions", "failed", "SQLite lacks FTS5. Use another build of Python.")
    for requirement in map(Requirement, importlib.metadata.requires(DISTRIBUTION) or ()):
        if requirement.marker is None and (fault := _fault_of(requirement)):
            yield Check(
                "versions", "failed", f"{requirement.name} is {fault}. Run: pip install '{requirement}'"
            )
    check_sqlite()


def _fault_of(requirement: Requirement) -> str | None:
    try:
        found = importlib.metadata.version(requirement.name)
    except importlib.metadata.PackageNotFoundError:
        return "missing"
    return None if requirement.specifier.contains(found, prereleases=True) else f"at {found}"


def _settings(settings: Settings) -> Iterator[Check]:
    from resonance_worker.api.access import check_exposure

    check_exposure(settings)
    known = {name.upper() for name in Settings.model_fields} | _OTHER_VARIABLES
    given = sorted(name for name in os.environ if name.startswith(PREFIX) and not _is_from_kubernetes(name))
    yield Check(
        "settings",
        "ok",
        f"From the environment: {', '.join(given)}" if given else "All are at their defaults",
    )
    for name in given:
        if name.removeprefix(PREFIX) not in known:
            yield Check(
                "settings", "warning", f"{name} is not a setting, and has no effect. Check its spelling."
            )


def _is_from_kubernetes(name: str) -> bool:
    return bool(re.search(r"_SERVICE_(?:HOST|PORT)|_PORT_\d+_TCP", name)) or is_service_link(os.environ[name])


def _folder(settings: Settings) -> Iterator[Check]:
    folder = settings.data_dir
    nearest = next(path for path in (folder, *folder.parents) if path.exists())
    if not nearest.is_dir() or not os.access(nearest, os.W_OK | os.X_OK):
        yield Check("data folder", "failed", f"{nearest} is not a writable folder. Set RESONANCE_DATA_DIR.")
        return
    free = shutil.disk_usage(nearest).free
    made = "" if nearest == folder else ", to be made on first use"
    yield Check("data folder", "ok", f"{folder}{made}, with {free / 2**30:.1f} GiB free")
    if free < LITTLE_SPACE:
        yield Check(
            "data folder", "warning", "Events wait when the disk is full. Make room, or move the folder."
        )
    for shared in filter(_is_shared, [*folder.glob("shard-*"), *folder.glob("redis")]):
        yield Check("data folder", "warning", f"Other users can enter {shared}. Run: chmod 700 '{shared}'")
    _check_contents(settings)


def _is_shared(folder: Path) -> bool:
    return bool(folder.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO))


def _check_contents(settings: Settings) -> None:
    from resonance_worker.cli.folder_link import shards
    from resonance_worker.engine.folders import agent_folders
    from resonance_worker.engine.manifest import check_manifest, read_manifest
    from resonance_worker.indexes.graph_file import check_engine
    from resonance_worker.service.reshard import check_layout

    check_engine(settings.graph_engine)
    check_layout(settings)
    for shard in shards(settings):
        if read_manifest(shard.shard_dir) and agent_folders(
            shard.agents_dir
        ):  # Otherwise it would write one.
            check_manifest(shard)


def _parts(settings: Settings) -> Iterator[Check]:
    for download in downloads_needed(settings):
        if download.at_hand():
            yield Check("parts", "ok", f"Has {download.name}")
        else:
            yield Check(
                "parts",
                "warning",
                f"Lacks {download.name}. Run `resonance setup`, or it comes on first use.",
            )


def _redis(settings: Settings) -> Iterator[Check]:
    if not settings.redis_url:
        yield Check("Redis", "ok", "`resonance up` runs a private one")
        return
    address = redact(settings.redis_address)
    try:
        with closing(connect(settings.redis_address, timeout=3)) as redis:
            yield from _examined(redis, address)
    except RedisError as error:
        yield Check("Redis", "failed", f"{explain(error)} RESONANCE_REDIS_URL is {address}.")


def _examined(redis: Redis, address: str) -> Iterator[Check]:
    from resonance_worker.jobs.redis_fitness import examine
    from resonance_worker.jobs.transaction import commit

    try:
        server = redis.info()
    except ResponseError:
        server = {}
    version = str(server.get("redis_version", ""))
    if server.get("cluster_enabled") or (version and tuple(map(int, version.split(".")[:2])) < OLDEST_REDIS):
        yield Check("Redis", "failed", "Use Redis 6.2 or newer, or Valkey, and not as a cluster.")
        return
    try:
        commit(redis, [])
    except NoPermissionError:
        yield Check("Redis", "failed", "Workers cannot run their scripts. Give its user +@scripting and ~*.")
        return
    yield Check("Redis", "ok", f"Version {version or 'unknown'} at {address}")
    yield from (Check("Redis", "warning", warning) for warning in examine(redis).warnings)


def _service(settings: Settings) -> Iterator[Check]:
    from resonance_worker.service.ports import listen

    if service := find_service(settings, quiet=True):
        with closing(service):
            yield from _running(service)
        return
    listen(settings.host, settings.port, variable="RESONANCE_PORT").close()
    if not settings.redis_url:
        listen("127.0.0.1", settings.redis_port, variable="RESONANCE_REDIS_PORT").close()
    yield Check("service", "ok", "Not running, and its ports are free. `resonance up` starts it")


def _running(service: ServiceLink) -> Iterator[Check]:
    status = service.get("status")
    if status["ready"]:
        yield Check("service", "ok", f"Ready at {service.address}")
    for problem in status["problems"]:
        yield Check("service", "warning" if status["ready"] else "failed", problem)
    if service.version != importlib.metadata.version(DISTRIBUTION):
        yield Check("service", "warning", f"It runs version {service.version}. Restart it, or upgrade here.")


class Download(NamedTuple):
    """A part that pip does not install. `fetch` also loads a model, so that damage shows now."""

    name: str
    at_hand: Callable[[], bool]
    fetch: Callable[[], object]


def downloads_needed(settings: Settings) -> Iterator[Download]:
    from resonance_worker.downloads import has_conda_program, has_spacy_model
    from resonance_worker.language.local_embedder import is_at_hand
    from resonance_worker.language.reader import Language
    from resonance_worker.service.private_redis import find_server

    cache, language = settings.cache_dir, Language.from_settings(settings)
    yield Download(
        f"the spaCy model {settings.spacy_model}",
        lambda: has_spacy_model(settings.spacy_model, cache),
        lambda: language.concepts("A first sentence.", settings.parameters.lexicon),
    )
    if not settings.embedder_url:
        yield Download(
            f"the embedder {settings.embedder}",
            lambda: is_at_hand(settings.embedder),
            lambda: language.dimensions,
        )
    if not settings.redis_url:
        yield Download(
            "a Redis server",
            lambda: (
                bool(shutil.which("valkey-server"))
                or has_conda_program("redis-server", "redis-server", cache)
            ),
            lambda: find_server(cache),
        )
    if settings.copy_to:
        from resonance_worker.copy.litestream import find_litestream, has_litestream

        yield Download("Litestream", lambda: has_litestream(cache), lambda: find_litestream(cache))

"""Changing the number of shards, by moving agents' folders to their new owners."""

import shutil
import time
from contextlib import ExitStack, suppress
from pathlib import Path

from redis import Redis, RedisError

from producer.contract.errors import InvalidInputError, MismatchError, UnavailableError
from producer.contract.redis_connection import connect, explain
from resonance_worker.engine.folders import CLAIM_FILE, agent_folders
from resonance_worker.engine.manifest import Manifest, read_manifest, save_manifest
from resonance_worker.jobs.members import REDIS_SECONDS, Members
from resonance_worker.jobs.shards import set_shard_count, shard_of
from resonance_worker.journal.files import make_private_folder, sync, write_whole
from resonance_worker.journal.lock import FolderLock
from resonance_worker.service import folder_lock
from resonance_worker.settings import Settings

MOST_SHARDS = 1024
UNFINISHED = "resharding"

Move = tuple[Path, Path]


def check_layout(settings: Settings) -> None:
    """Refuse to serve from a data folder that is half moved, or laid out for another number of shards."""
    marker = settings.data_dir / UNFINISHED
    if marker.exists():
        raise MismatchError(
            f"A reshard was interrupted. Finish it: `resonance reshard {marker.read_text()}`."
        )
    for manifest in _manifests(settings):
        if manifest.shards != settings.shards:
            raise MismatchError(
                f"RESONANCE_SHARDS is {settings.shards}, but {settings.data_dir} was written with "
                f"{manifest.shards}. Set it back, or stop the stores and run "
                f"`resonance reshard {settings.shards}`."
            )


def reshard(settings: Settings, shards: int) -> int:
    """Returns how many agents moved. If it is interrupted, run it again.

    Queued events stay where they are: a store sends on those of an agent that it no longer owns.
    """
    if not 1 <= shards <= MOST_SHARDS:
        raise InvalidInputError(f"The number of shards must be from 1 to {MOST_SHARDS}.")
    try:
        with ExitStack() as locks:
            for store in _present(settings):
                locks.enter_context(folder_lock.own(store.shard_dir))
            redis = _outside_redis(settings)
            if redis:
                _check_no_store_runs(redis)
            moved = _rearrange(settings, shards)
            if redis:
                set_shard_count(redis, shards)
            return moved
    except RedisError as error:
        raise UnavailableError(explain(error)) from None


def _outside_redis(settings: Settings) -> Redis | None:
    """The private Redis is left alone: `resonance up` tells it the number when it starts."""
    redis = connect(settings.redis_address, timeout=REDIS_SECONDS)
    if settings.redis_url:
        return redis
    with suppress(RedisError):
        return redis if not (settings.data_dir / "redis").exists() and redis.ping() else None
    return None


def _check_no_store_runs(redis: Redis) -> None:
    for member in Members(redis).alive():
        if member.role == "store":
            raise UnavailableError(
                f"The store of shard {member.shard} is running on {member.host}. Stop every store first."
            )


def _rearrange(settings: Settings, shards: int) -> int:
    marker, moves = settings.data_dir / UNFINISHED, _moves(settings, shards)
    outdated = [manifest for manifest in _manifests(settings) if manifest.shards != shards]
    if not marker.exists():
        if not outdated and not moves:
            return 0
        _check_all_present(settings, max((manifest.shards for manifest in outdated), default=0))
    write_whole(marker, str(shards))
    for source, destination in moves:
        _move(source, destination)
    _lay_out(settings, shards)
    marker.unlink()
    return len(moves)


def _moves(settings: Settings, shards: int) -> list[Move]:
    moves: dict[Path, Path] = {}
    for store in _present(settings):
        for agent, source in agent_folders(store.agents_dir).items():
            destination = _of(settings, shard_of(agent, shards)).agents_dir / source.name
            if destination == source:
                continue
            if destination.exists() or destination in moves:
                raise MismatchError(f"Agent {agent!r} has two folders. Move {source} or the other one away.")
            # A copy is not atomic, and a damaged vector index can be a sparse file of terabytes.
            if source.stat().st_dev != settings.data_dir.stat().st_dev:
                raise MismatchError(f"{source} must be on the same file system as {settings.data_dir}.")
            moves[destination] = source
    return [(source, destination) for destination, source in moves.items()]


def _check_all_present(settings: Settings, count: int) -> None:
    for shard in range(count):
        if not (folder := _of(settings, shard).shard_dir).is_dir():
            raise MismatchError(
                f"{folder} is missing. Bring every shard's folder here first, or make an empty one "
                "if that shard's store has never run."
            )


def _move(source: Path, destination: Path) -> None:
    lock = FolderLock(source, wait=5)
    try:
        make_private_folder(destination.parent)
        source.rename(destination)
        sync(source.parent)
        sync(destination.parent)
    finally:
        lock.release()


def _lay_out(settings: Settings, shards: int) -> None:
    for model in _manifests(settings)[:1]:
        for shard in range(shards):
            folder = _of(settings, shard).shard_dir
            make_private_folder(folder)
            save_manifest(folder, (read_manifest(folder) or model)._replace(shards=shards))
    for store in _present(settings):
        if store.shard >= shards:
            _retire(store)


def _retire(store: Settings) -> None:
    """Anything left among the agents is not ours to delete, so such a folder is only set aside."""
    if any(path.name != CLAIM_FILE for path in store.agents_dir.glob("*")):
        store.shard_dir.rename(store.shard_dir.with_name(f"retired-{store.shard}-{time.time_ns()}"))
    else:
        shutil.rmtree(store.shard_dir)


def _present(settings: Settings) -> list[Settings]:
    numbers = (folder.name.removeprefix("shard-") for folder in settings.data_dir.glob("shard-*"))
    return [_of(settings, shard) for shard in sorted(int(number) for number in numbers if number.isdecimal())]


def _manifests(settings: Settings) -> list[Manifest]:
    return [manifest for store in _present(settings) if (manifest := read_manifest(store.shard_dir))]


def _of(settings: Settings, shard: int) -> Settings:
    return settings.model_copy(update={"shard": shard})

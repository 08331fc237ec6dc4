"""What a shard's folder was written with, so that a store refuses to start with something else."""

import json
from pathlib import Path
from typing import NamedTuple

from producer.contract.errors import MismatchError
from resonance_worker.engine.folders import agent_folders
from resonance_worker.indexes.graph_file import check_engine
from resonance_worker.journal.files import make_private_folder, write_whole
from resonance_worker.language.reader import Language
from resonance_worker.settings import Settings

MANIFEST_FILE = "store.json"
_FORMAT = 1


class Manifest(NamedTuple):
    shards: int
    embedder: str


def read_manifest(shard_dir: Path) -> Manifest | None:
    path = shard_dir / MANIFEST_FILE
    return parse_manifest(path.read_bytes(), str(path)) if path.exists() else None


def parse_manifest(content: bytes, path: str) -> Manifest:
    held = json.loads(content)
    if held["format"] > _FORMAT:
        raise MismatchError(
            f"{path} has format {held['format']}, newer than this release's {_FORMAT}. Upgrade."
        )
    return Manifest(held["shards"], held["embedder"])


def save_manifest(shard_dir: Path, manifest: Manifest) -> None:
    make_private_folder(shard_dir)
    write_whole(shard_dir / MANIFEST_FILE, json.dumps({"format": _FORMAT, **manifest._asdict()}))


def _wanted(settings: Settings) -> Manifest:
    return Manifest(settings.shards, Language.from_settings(settings).embedder_name)


def write_manifest(settings: Settings) -> None:
    save_manifest(settings.shard_dir, _wanted(settings))


def check_manifest(settings: Settings) -> None:
    """A folder that has no manifest is given one."""
    check_engine(settings.graph_engine)
    held, wanted = read_manifest(settings.shard_dir), _wanted(settings)
    if held == wanted:
        return
    if held and held.shards != settings.shards:
        raise MismatchError(
            f"{settings.shard_dir} is one of {held.shards} shards, but RESONANCE_SHARDS is "
            f"{settings.shards}. Set it back, or stop the stores and run "
            f"`resonance reshard {settings.shards}`."
        )
    if held and agent_folders(settings.agents_dir):
        raise MismatchError(
            f"{settings.shard_dir} holds vectors made by {held.embedder}, but RESONANCE_EMBEDDER is "
            f"{wanted.embedder}. Set it back, or run `resonance rebuild --extract`."
        )
    write_manifest(settings)

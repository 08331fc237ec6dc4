"""Bringing a shard back from its copy."""

import logging
import shutil
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from producer.contract.errors import NotFoundError, ResonanceError
from resonance_worker.copy import claim
from resonance_worker.copy.destination import Destination
from resonance_worker.copy.lineages import AGENTS, Lineages
from resonance_worker.copy.litestream import Litestream, find_litestream
from resonance_worker.engine.backup import detach
from resonance_worker.engine.folders import NAME_FILE
from resonance_worker.engine.manifest import save_manifest
from resonance_worker.journal.database import JOURNAL_FILE
from resonance_worker.journal.files import make_private_folder, sync, write_whole
from resonance_worker.settings import Settings

logger = logging.getLogger(__name__)

_AT_ONCE = 4


def restore_shard(settings: Settings) -> int:
    """How many agents came back. They replace the shard's own, whose lock the caller holds, all at once.

    The copy is claimed before it is read, so that nothing that its last store confirmed can be missed.
    """
    destination = Destination(settings)
    manifest = claim.check_shards(settings, destination)
    if manifest is None:
        raise NotFoundError(f"{destination.address} holds no copy. Check RESONANCE_COPY_TO.")
    litestream = Litestream(find_litestream(settings.cache_dir))
    draft, replaced = settings.shard_dir / "restoring", settings.shard_dir / "replaced"
    for leftover in (draft, replaced):
        shutil.rmtree(leftover, ignore_errors=True)
    try:
        claim.take(destination, draft)
        with ThreadPoolExecutor(_AT_ONCE) as pool:
            fetch = partial(_fetch, destination, litestream, draft)
            restored = sum(pool.map(fetch, destination.children(AGENTS)))
        save_manifest(settings.shard_dir, manifest)
        if settings.agents_dir.exists():
            settings.agents_dir.rename(replaced)
        draft.rename(settings.agents_dir)
        sync(settings.shard_dir)
        shutil.rmtree(replaced, ignore_errors=True)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
    return restored


def _fetch(destination: Destination, litestream: Litestream, root: Path, name: str) -> bool:
    """False for an agent whose deletion, or whose first sending, was cut short."""
    lineages, folder = Lineages(destination, name), root / name
    try:
        if not (name_file := lineages.name_file()):
            return False
        if not (lineage := lineages.newest()):
            logger.warning("%s never reached the copy. Only what Redis kept of it comes back.", name)
            return False
        make_private_folder(folder)
        litestream.restore(lineages.replica(lineage), folder / JOURNAL_FILE)
        (folder / JOURNAL_FILE).chmod(0o600)
        detach(folder / JOURNAL_FILE)
    except ResonanceError as error:
        raise type(error)(
            f"Nothing was restored, because of {destination.address}/{AGENTS}/{name}. {error} "
            "Try again, or move that folder out of the copy to restore the other agents."
        ) from None
    write_whole(folder / NAME_FILE, name_file.decode())
    return True

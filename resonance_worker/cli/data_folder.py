"""Work on the data folder as a whole, across its shards."""

from collections.abc import Iterator
from contextlib import ExitStack, closing
from pathlib import Path

from producer.contract.arguments import check_id
from producer.contract.errors import InvalidInputError, MismatchError, NotFoundError
from resonance_worker.cli.folder_link import FolderLink, shard_owning, shards
from resonance_worker.cli.memory import each_agent, run
from resonance_worker.cli.service_link import find_service
from resonance_worker.copy.restore import restore_shard
from resonance_worker.engine import backup
from resonance_worker.engine.backup import adopt
from resonance_worker.engine.folders import agent_folders
from resonance_worker.engine.manifest import check_manifest, read_manifest, write_manifest
from resonance_worker.jobs.shards import shard_of
from resonance_worker.language.reader import Language
from resonance_worker.service import folder_lock
from resonance_worker.service.reshard import check_layout
from resonance_worker.settings import Settings, load_settings

STORE_SECONDS = 5


def back_up(destination: Path) -> int:
    settings = _local_settings()
    roots = [root for root in sorted(settings.data_dir.glob("shard-*/agents")) if agent_folders(root)]
    if not roots:
        raise NotFoundError(f"{settings.data_dir} holds no agent. Check RESONANCE_DATA_DIR.")
    return sum(backup.backup(root, destination) for root in roots)


def restore_agents(source: Path, agent: str | None, *, replace: bool) -> int:
    settings = _local_settings()
    check_layout(settings)
    names = set(agent_folders(source))
    if agent is not None and agent not in names:
        raise NotFoundError(f"{source} holds no agent {agent!r}.")
    names = {agent} if agent else names
    present = sorted(
        name for shard in shards(settings) for name in names & agent_folders(shard.agents_dir).keys()
    )
    if present and not replace:  # Before any shard is touched, so that a refusal changes nothing.
        raise InvalidInputError(
            f"The agent {present[0]!r} exists already. Add --replace to discard what it holds."
        )
    for shard in shards(settings):
        theirs = {name for name in names if shard_of(name, settings.shards) == shard.shard}
        backup.restore(source, shard.agents_dir, replace=replace, only=theirs)
    _make_indexes(settings, names)
    return len(names)


def restore_shards(shard: int | None, *, replace: bool) -> Iterator[tuple[int, int]]:
    """Each shard as it is done, with its number of agents. Unless one is named, all that have none here."""
    settings = load_settings(shard=shard)
    if not settings.copy_to:
        raise InvalidInputError("Name a folder that `resonance backup` wrote, or set RESONANCE_COPY_TO.")
    check_layout(settings)
    chosen = [settings] if "shard" in settings.model_fields_set else shards(settings)
    wanted = [one for one in chosen if replace or not agent_folders(one.agents_dir)]
    if not wanted:
        raise InvalidInputError(
            f"{chosen[0].shard_dir} holds agents already. Add --replace to discard what they hold."
        )
    for one in wanted:
        # A supervisor may be restarting the store, which soon refuses an empty folder.
        with folder_lock.own(one.shard_dir, wait=STORE_SECONDS):
            yield one.shard, restore_shard(one)


def adopt_memory(path: Path, agent: str) -> None:
    settings = shard_owning(_local_settings(), check_id(agent, "--agent"))
    check_layout(settings)
    check_manifest(settings)
    adopt(
        path.expanduser(), settings.agents_dir, agent, embedder=Language.from_settings(settings).embedder_name
    )
    _make_indexes(settings, {agent})


def _make_indexes(settings: Settings, agents: set[str]) -> None:
    """Only journals are copied."""
    service = find_service(settings, quiet=True)
    with closing(service if service and service.owns_data_folder else FolderLink(settings)) as link:
        for agent in sorted(agents):
            run(link, agent, "rebuild")


def _local_settings() -> Settings:
    """These commands work on files, so they must not seem to have reached a service that has others."""
    settings = load_settings()
    if "data_dir" not in settings.model_fields_set and (service := find_service(settings)):
        with closing(service):
            if not service.owns_data_folder:
                raise InvalidInputError(
                    f"The service at {service.address} does not keep its data in {settings.data_dir}. "
                    "Run this on its machine, with RESONANCE_DATA_DIR set as it is for the service."
                )
    return settings


def rebuild_agents(agent: str | None, path: Path | None, *, extract: bool) -> Iterator[tuple[str, int]]:
    """Each agent as it is done, with the number of events that were read again."""
    changing = _changing_embedder(load_settings()) if extract and not path else []
    if changing and agent:
        raise InvalidInputError("A change of embedder concerns every agent. Leave out --agent.")
    with ExitStack() as stack:
        for shard in changing:  # No store may start until every agent is done.
            stack.enter_context(folder_lock.own(shard.shard_dir))
        for name, call in each_agent(agent, path, must_exist=bool(agent)):
            yield name, call("rebuild", extract=extract)["extracted"]
        for shard in changing:
            write_manifest(shard)


def _changing_embedder(settings: Settings) -> list[Settings]:
    wanted = Language.from_settings(settings).embedder_name
    manifests = ((shard, read_manifest(shard.shard_dir)) for shard in shards(settings))
    changing = [shard for shard, manifest in manifests if manifest and manifest.embedder != wanted]
    if changing and (service := find_service(settings, quiet=True)):
        service.close()
        raise MismatchError(f"The running service has another embedder than {wanted}. Stop it, then rebuild.")
    return changing

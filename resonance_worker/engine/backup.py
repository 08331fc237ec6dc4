"""Copying agents out and in, and adopting an in-process memory.

Only journals are copied, since the indexes are rebuilt from them.
"""

import contextlib
from contextlib import closing
from pathlib import Path

from producer.contract.errors import InvalidInputError, NotFoundError
from resonance_worker.agent_stores import AgentStores
from resonance_worker.engine.folders import agent_folders, copy_lock, folder_name, make_agent_folder
from resonance_worker.indexes.chroma import VectorHome
from resonance_worker.journal import meta
from resonance_worker.journal.database import JOURNAL_FILE, Journal, copy_journal
from resonance_worker.journal.files import move_into_place
from resonance_worker.journal.lock import LOCK_FILE, FolderLock
from resonance_worker.rules.parameters import Parameters

_WAIT_SECONDS = 60.0
DRAFT = f"{JOURNAL_FILE}.new"


def _with_journals(root: Path) -> dict[str, Path]:
    return {
        agent: folder for agent, folder in agent_folders(root).items() if (folder / JOURNAL_FILE).exists()
    }


def backup(root: Path, destination: Path) -> int:
    """How many agents were copied. Each copy is of one moment, whatever a store is writing."""
    agents = _with_journals(root)
    if any((destination / folder.name / JOURNAL_FILE).exists() for folder in agents.values()):
        raise InvalidInputError(f"{destination} holds an earlier backup. Choose a new folder.")
    for agent, folder in agents.items():
        copy = make_agent_folder(destination, agent)
        copy_journal(folder / JOURNAL_FILE, copy / DRAFT)
        move_into_place(copy / DRAFT, copy / JOURNAL_FILE)
    return len(agents)


def restore(source: Path, root: Path, *, replace: bool = False, only: set[str] | None = None) -> int:
    """How many agents were restored. A running store lets go of each in turn, while its events wait."""
    agents = _with_journals(source)
    if not agents:
        raise NotFoundError(f"{source} holds no backup. Name a folder that `resonance backup` wrote.")
    agents = {agent: folder for agent, folder in agents.items() if only is None or agent in only}
    present = [agent for agent in agents if (root / folder_name(agent) / JOURNAL_FILE).exists()]
    if present and not replace:
        raise InvalidInputError(
            f"{len(present)} of the backup's agents exist already, such as {present[0]!r}. "
            "Add --replace to discard what they hold now."
        )
    for agent, folder in agents.items():
        install(folder / JOURNAL_FILE, make_agent_folder(root, agent), replace=replace)
    return len(agents)


def install(journal: Path, folder: Path, *, replace: bool = False) -> None:
    """Make a copy of `journal` the folder's own."""
    lock = FolderLock(folder, wait=_WAIT_SECONDS, ask=True)
    try:
        if not replace and (folder / JOURNAL_FILE).exists():
            raise InvalidInputError(f"An agent has just been made in {folder}, and was left as it is.")
        copy_journal(journal, folder / DRAFT)
        detach(folder / DRAFT)
        with copy_lock(folder):
            # The old journal's log must not be replayed onto the new file.
            for suffix in ("-wal", "-shm"):
                (folder / f"{JOURNAL_FILE}{suffix}").unlink(missing_ok=True)
            move_into_place(folder / DRAFT, folder / JOURNAL_FILE)
        VectorHome.of(folder, None, "").clear()
        for graph in ("graph.kuzu", "graph.ladybug"):
            (folder / graph).unlink(missing_ok=True)
    finally:
        (folder / DRAFT).unlink(missing_ok=True)
        lock.release()


def detach(path: Path) -> None:
    """Bring a copy to the latest format, and record that it comes without its indexes."""
    with closing(Journal(path)) as journal:
        if not journal.is_sound():
            raise InvalidInputError("A journal in the copy is damaged, and its agent was left as it was.")
        with journal.write() as db:
            meta.drop(db, "chroma")
            for index in ("graph", "vectors"):
                if record := meta.get(db, index):
                    meta.put(db, index, record | {"left_behind": True})


def adopt(path: Path, root: Path, agent: str, *, embedder: str | None = None) -> None:
    """The original goes only once the copy is whole. Other files in its folder stay."""
    if not (path / JOURNAL_FILE).exists():
        raise NotFoundError(f"{path} holds no memory. Name the folder that was given as graph_path.")
    if (root / folder_name(agent) / JOURNAL_FILE).exists():
        raise InvalidInputError(
            f"The agent {agent!r} exists already. Choose another name, or merge the two with "
            "`resonance export --path` and `resonance ingest`."
        )
    with contextlib.closing(AgentStores(path, Parameters())) as stores:
        if embedder:
            stores.check_embedder(embedder)
        install(path / JOURNAL_FILE, make_agent_folder(root, agent))
        stores.vectors.delete()
        for name in (
            JOURNAL_FILE,
            f"{JOURNAL_FILE}-wal",
            f"{JOURNAL_FILE}-shm",
            "graph.kuzu",
            "graph.ladybug",
        ):
            (path / name).unlink(missing_ok=True)
    (path / LOCK_FILE).unlink(missing_ok=True)
    with contextlib.suppress(OSError):
        path.rmdir()

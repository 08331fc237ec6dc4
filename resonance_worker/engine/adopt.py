"""Moving an in-process memory into a service's data folder."""

import contextlib
from pathlib import Path

from producer.contract.errors import InvalidInputError, NotFoundError
from resonance_worker.agent_stores import AgentStores
from resonance_worker.engine.backup import install
from resonance_worker.engine.folders import folder_name, make_agent_folder
from resonance_worker.journal.database import JOURNAL_FILE
from resonance_worker.journal.lock import LOCK_FILE
from resonance_worker.rules.parameters import Parameters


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

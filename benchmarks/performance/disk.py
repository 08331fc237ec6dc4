"""Disk per event, beside that of a vector for every passage, kept in both the journal and Chroma."""

import tempfile
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

import numpy as np

from benchmarks.every_passage import copy_with_every_passage
from resonance_worker.agent_stores import AgentStores
from resonance_worker.engine import upkeep
from resonance_worker.journal import meta
from resonance_worker.journal.database import JOURNAL_FILE, Journal
from resonance_worker.language.embedding import Embeddings, unit_rows
from resonance_worker.rules.parameters import Parameters


def kilobytes(folder: Path) -> float:
    """The journal's log is left out, since it does not grow with the memory."""
    files = (
        path for path in folder.rglob("*") if path.is_file() and not path.name.endswith(("-wal", "-shm"))
    )
    return sum(path.stat().st_size for path in files) / 1000


def kilobytes_stored_twice(folder: Path, dimensions: int) -> float:
    """The vectors are random, which takes the same room and no model's time."""
    source = np.random.default_rng(0)

    def embed(texts: Sequence[str]) -> Embeddings:
        return unit_rows(source.standard_normal((len(texts), dimensions)), len(texts))

    with tempfile.TemporaryDirectory() as scratch:
        copy = Path(scratch)
        copy_with_every_passage(folder, copy, embed)
        with closing(Journal(copy / JOURNAL_FILE)) as journal, journal.write() as db:
            meta.put(db, "vectors_of_all", True)
        with closing(AgentStores(copy, Parameters())) as stores:
            upkeep.flush(stores)
        return kilobytes(copy)

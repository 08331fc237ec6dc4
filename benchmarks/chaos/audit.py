"""Comparing a stopped service's files with what was sent. It reads them itself, not through the store."""

import json
import sqlite3
from collections import Counter
from collections.abc import Collection, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchmarks.chaos.story import Key
from resonance_worker.engine.folders import agent_folders
from resonance_worker.indexes.chroma import ChromaIndex
from tests.support.reference import read_graph, replay_journal

_MESSAGES = """SELECT memories.user, events.key, messages.key FROM messages
               JOIN events ON events.id = messages.event JOIN memories ON memories.id = messages.memory"""


@dataclass
class Audit:
    messages: int = 0
    lost: int = 0
    doubled: int = 0
    returned: int = 0
    """Stored, although an erasure covered them."""
    wrong: Sequence[Key] = ()
    """The messages that were lost or returned."""
    vectors: int = 0
    unreachable: int = 0
    edges: int = 0
    faded: int = 0
    wrong_edges: int = 0
    generations: int = 0


def audit(agents_dir: Path, expected: Collection[Key], *, decay_rate: float) -> Audit:
    found, stored = Audit(), Counter[Key]()
    for agent, folder in agent_folders(agents_dir).items():
        with closing(sqlite3.connect(f"{(folder / 'journal.sqlite').as_uri()}?mode=ro", uri=True)) as db:
            stored.update(Key(agent, *row) for row in db.execute(_MESSAGES))
            _audit_vectors(db, folder, found)
        _audit_graph(folder, decay_rate, found)
    found.messages, found.doubled = len(stored), stored.total() - len(stored)
    found.lost, found.returned = len(set(expected) - set(stored)), len(set(stored) - set(expected))
    found.wrong = sorted(set(expected) ^ set(stored))
    return found


def _audit_graph(folder: Path, decay_rate: float, found: Audit) -> None:
    graph = read_graph(folder)
    for user, reference in replay_journal(folder, decay_rate=decay_rate).items():
        live = reference.live()
        found.edges += len(live)
        found.faded += len(reference.counts()) - len(live)
        found.wrong_edges += len({pair for pair, _ in live.items() ^ graph[user].items()})
        found.generations = max(found.generations, reference.generation)


def _audit_vectors(db: sqlite3.Connection, folder: Path, found: Audit) -> None:
    """Reachable means that a search finds it. A damaged index can still count right and return it by id."""
    passages = db.execute("SELECT id, vector FROM passages").fetchall()
    if not passages:
        return
    meta = {key: json.loads(value) for key, value in db.execute("SELECT key, value FROM meta")}
    assert "vectors_writing" not in meta, "the store stopped in a flush, and that index is not safe to open"
    with closing(ChromaIndex(folder / meta["vectors"]["name"], meta["vectors"]["collection"])) as index:
        for passage, blob in passages:
            vector = np.frombuffer(blob, "<f2").astype(np.float32)
            found.unreachable += not any(passage in index.nearest(vector, k) for k in (10, 1000))
    found.vectors += len(passages)

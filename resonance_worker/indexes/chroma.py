"""One Chroma collection in its own folder. It gets ids and vectors only, since it never erases text."""

import hashlib
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any, cast

import numpy as np

from resonance_worker.journal.files import checksum
from resonance_worker.journal.passages import Block, Matrix

_VALID_NAME = re.compile(r"[a-zA-Z][a-zA-Z0-9_-]{1,200}[a-zA-Z0-9]")
_SMALL_FILE = 1 << 16


class ChromaIndex:
    def __init__(self, folder: Path, collection: str) -> None:
        import chromadb
        from chromadb.config import Settings

        # Without `_env_file=None`, Chroma would take settings from a `.env` in the working directory.
        settings = Settings(anonymized_telemetry=False, _env_file=None)
        self._folder = folder
        self._client = cast(Any, chromadb.PersistentClient(folder, settings))
        try:
            self._collection: Any = self._client.get_or_create_collection(
                _acceptable(collection),
                embedding_function=None,
                configuration={
                    "hnsw": {"space": "cosine", "ef_construction": 64, "ef_search": 100, "num_threads": 1}
                },
            )
            self.count: int = self._collection.count()
            self._scrub()
        except BaseException:
            self._client.close()
            raise

    def add(self, block: Block) -> None:
        self._collection.upsert(
            ids=[str(one) for one in block.ids],
            embeddings=block.vectors,
            metadatas=[{"memory": memory} for memory in block.memories],
        )
        self.count += len(block.ids)
        self._scrub()

    def _scrub(self) -> None:
        # Until its first sync, Chroma fills these files from uninitialised memory, which can hold any text
        # that the process has handled. It reads nothing back from them.
        for file in (*self._folder.glob("*/data_level0.bin"), *self._folder.glob("*/length.bin")):
            if not file.with_name("index_metadata.pickle").exists():
                with file.open("r+b") as unused:
                    unused.write(bytes(file.stat().st_size))

    def nearest(self, vector: Matrix, k: int, *, memory: int | None = None) -> dict[int, float]:
        """Similarity by passage id. Naming a memory makes the search about ten times slower."""
        where = None if memory is None else {"memory": memory}
        found = self._collection.query(vector[None], n_results=k, where=where, include=["distances"])
        return {int(one): 1 - far for one, far in zip(found["ids"][0], found["distances"][0], strict=True)}

    def vectors(self, ids: Iterable[int]) -> dict[int, Matrix]:
        found = self._collection.get(ids=[str(one) for one in ids], include=["embeddings"])
        return dict(zip(map(int, found["ids"]), np.asarray(found["embeddings"], np.float32), strict=True))

    def close(self) -> None:
        self._client.close()


def fingerprint(folder: Path) -> list[list[Any]] | None:
    """Enough of an index's files to notice damage without opening it, which can fill the disk or crash."""
    try:
        with (folder / "chroma.sqlite3").open("rb") as database:
            if database.read(15) != b"SQLite format 3":
                return None
        sizes = [(file, file.stat().st_size) for file in sorted(folder.glob("*/*"))]
        return [[file.name, size, checksum(file) if size < _SMALL_FILE else 0] for file, size in sizes]
    except OSError:
        return None


def _acceptable(name: str) -> str:
    return name if _VALID_NAME.fullmatch(name) else f"c{hashlib.sha256(name.encode()).hexdigest()[:16]}"

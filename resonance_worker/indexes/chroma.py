"""An agent's Chroma folders, each one collection. They get no text, since Chroma never erases it."""

import hashlib
import re
import secrets
import shutil
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import ValidationError

from producer.contract.errors import MismatchError
from resonance_worker.journal.files import checksum, make_private_folder
from resonance_worker.journal.passages import Matrix, VectorBatch

_VALID_NAME = re.compile(r"[a-zA-Z][a-zA-Z0-9_-]{1,200}[a-zA-Z0-9]")
_SMALL_FILE = 1 << 16
_PREFIX = "vectors-"


class ChromaIndex:
    def __init__(self, folder: Path, collection: str) -> None:
        self._folder = folder
        self._client = _local_client(folder)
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

    def add(self, block: VectorBatch) -> None:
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


def _local_client(folder: Path) -> Any:
    try:
        from chromadb import PersistentClient
        from chromadb.config import Settings
    except ValidationError as error:
        names = ", ".join(str(problem["loc"][0]).upper() for problem in error.errors())
        raise MismatchError(
            f"Chroma refuses {names}, from the environment or a .env file here. Correct or remove it."
        ) from None
    # Unlike the constructor, this reads no CHROMA_* variable, which could send the vectors to a server.
    return PersistentClient(folder, Settings.model_construct(anonymized_telemetry=False))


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


@dataclass(frozen=True)
class VectorHome:
    """The parent of one agent's Chroma folders."""

    parent: Path
    prefix: str
    collection: str

    @classmethod
    def of(cls, folder: Path, parent: Path | None, collection: str) -> "VectorHome":
        if parent is None:
            return cls(folder, _PREFIX, collection)
        # Memories may share a parent, and a copied memory shares everything but its path.
        return cls(parent, f"{_PREFIX}{hashlib.sha256(bytes(folder)).hexdigest()[:16]}-", collection)

    @property
    def is_chosen(self) -> bool:
        """Whether the caller named the parent."""
        return self.prefix != _PREFIX

    def new_name(self) -> str:
        return self.prefix + secrets.token_hex(6)

    def owns(self, name: str) -> bool:
        return re.fullmatch(f"{self.prefix}[0-9a-f]{{12}}", name) is not None

    def clear(self, *, keep: str | None = None) -> None:
        for path in self.parent.glob(f"{self.prefix}*"):
            if self.owns(path.name) and path.name != keep:
                shutil.rmtree(path, ignore_errors=True)


@dataclass
class VectorFolder:
    """Holds every passage up to the id `through`, and those of some memories up to their ids in `further`."""

    home: VectorHome
    name: str
    through: int = 0
    further: dict[int, int] = field(default_factory=dict)
    index: ChromaIndex | None = None

    @classmethod
    def resumed(cls, home: VectorHome, record: dict[str, Any]) -> "VectorFolder | None":
        """None unless the files are as they were left."""
        folder = cls(home, record["name"], record["through"], dict(record.get("further", ())))
        intact = home.owns(folder.name) and record["files"] is not None and folder.record() == record
        return folder if intact else None

    def record(self) -> dict[str, Any]:
        files = fingerprint(self.home.parent / self.name)
        return {
            "name": self.name,
            "through": self.through,
            "collection": self.home.collection,
            "files": files,
            **({"further": [list(pair) for pair in self.further.items()]} if self.further else {}),
        }

    def reach(self, memory: int | None) -> int:
        """The id up to which it holds the passages of one memory, or of all."""
        return max(self.through, self.further.get(memory or 0, 0))

    def add(self, memory: int | None, block: VectorBatch) -> None:
        self.open().add(block)
        if memory:
            self.further[memory] = block.ids[-1]
        else:
            self.through = block.ids[-1]

    def open(self) -> ChromaIndex:
        if self.index is None:
            make_private_folder(self.home.parent / self.name)
            self.index = ChromaIndex(self.home.parent / self.name, self.home.collection)
        return self.index

    def close(self) -> None:
        index, self.index = self.index, None
        if index:
            index.close()

    def discard(self) -> None:
        self.close()
        shutil.rmtree(self.home.parent / self.name, ignore_errors=True)

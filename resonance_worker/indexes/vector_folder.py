"""Where an agent's Chroma folders are, and how far one of them has followed the journal."""

import hashlib
import re
import secrets
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from resonance_worker.indexes.chroma import ChromaIndex, fingerprint
from resonance_worker.journal.files import make_private_folder


@dataclass(frozen=True)
class VectorHome:
    """The parent of one agent's Chroma folders."""

    parent: Path
    prefix: str
    collection: str

    @classmethod
    def of(cls, folder: Path, parent: Path | None, collection: str) -> "VectorHome":
        if parent is None:
            return cls(folder, "vectors-", collection)
        # Memories may share a parent, and a copied memory shares everything but its path.
        return cls(parent, f"vectors-{hashlib.sha256(bytes(folder)).hexdigest()[:16]}-", collection)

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
    """Holds every passage up to the id `through`."""

    home: VectorHome
    name: str
    through: int = 0
    index: ChromaIndex | None = None

    @classmethod
    def resumed(cls, home: VectorHome, record: dict[str, Any]) -> "VectorFolder | None":
        """None unless the files are as they were left."""
        folder = cls(home, record["name"], record["through"])
        intact = home.owns(folder.name) and record["files"] is not None and folder.record() == record
        return folder if intact else None

    def record(self) -> dict[str, Any]:
        files = fingerprint(self.home.parent / self.name)
        return {
            "name": self.name,
            "through": self.through,
            "collection": self.home.collection,
            "files": files,
        }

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

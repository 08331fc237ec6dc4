"""Where a shard's copy is, in a folder or on S3, and what it holds.

shard-N/store.json                       the shard's manifest
shard-N/claims/EPOCH                     a token. The data folder that has the newest one writes the copy
shard-N/heartbeat                        changes while that folder's store runs
shard-N/agents/FOLDER/agent.json         the agent's name
shard-N/agents/FOLDER/LINEAGE/…/*.ltx    Litestream's files: the whole journal, then its changes
"""

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from pathlib import Path
from typing import Any

from obstore.exceptions import AlreadyExistsError, BaseError
from obstore.store import LocalStore, S3Store

from producer.contract.errors import UnavailableError
from resonance_worker.journal.files import make_private_folder
from resonance_worker.settings import S3, Settings

REQUEST_SECONDS = 10


class Destination:
    """Paths are relative to the shard's part of the copy."""

    def __init__(self, settings: Settings) -> None:
        assert settings.copy_to
        self.address = f"{settings.copy_to}/shard-{settings.shard}"
        self._bucket, _, self._prefix = self.address.removeprefix(S3).partition("/")
        self._endpoint = os.environ.get("AWS_ENDPOINT_URL_S3") or os.environ.get("AWS_ENDPOINT_URL")
        self._region = os.environ.get("AWS_REGION") or os.environ.get("AWS_DEFAULT_REGION") or "us-east-1"
        with self._reaching():
            self._store = self._s3() if self._bucket else LocalStore()

    def _s3(self) -> S3Store:
        config: Any = {"region": self._region} | ({"endpoint": self._endpoint} if self._endpoint else {})
        timeout = timedelta(seconds=REQUEST_SECONDS)
        return S3Store(
            self._bucket,
            config=config,
            client_options={"allow_http": True, "timeout": timeout},
            retry_config={"max_retries": 2, "retry_timeout": timeout},
        )

    def replica(self, path: str) -> dict[str, object]:
        """How Litestream's configuration names a path."""
        if not self._bucket:
            return {"type": "file", "path": f"{self.address}/{path}"}
        own_server = {"endpoint": self._endpoint, "force-path-style": True} if self._endpoint else {}
        place = {"bucket": self._bucket, "path": self._key(path), "region": self._region}
        return {"type": "s3", **place, **own_server}

    def read(self, path: str) -> bytes | None:
        with self._reaching(), suppress(FileNotFoundError):
            return bytes(self._store.get(self._key(path)).bytes())
        return None

    def write(self, path: str, content: bytes, *, replace: bool = True) -> bool:
        """False if it exists and may not be replaced. Of several writers, one alone then succeeds."""
        with self._reaching(), suppress(AlreadyExistsError):
            if not self._bucket:
                make_private_folder(Path(self.address, path).parent)
            self._store.put(self._key(path), content, mode="overwrite" if replace else "create")
            return True
        return False

    def children(self, path: str) -> list[str]:
        """The names of the files and folders in it, sorted."""
        with self._reaching():
            found = self._store.list_with_delimiter(self._key(path))
        paths = [*found["common_prefixes"], *(one["path"] for one in found["objects"])]
        return sorted(path.rpartition("/")[2] for path in paths)

    def files(self, path: str) -> list[str]:
        """The names of the files at any depth in it, sorted."""
        with self._reaching():
            found = self._store.list(self._key(path)).collect()
        return sorted(one["path"].rpartition("/")[2] for one in found)

    def delete(self, path: str) -> None:
        """A file."""
        with self._reaching(), suppress(FileNotFoundError):
            self._store.delete(self._key(path))

    def delete_folder(self, path: str) -> None:
        with self._reaching():
            if not self._bucket:
                with suppress(FileNotFoundError):
                    shutil.rmtree(Path(self.address, path))
                return
            for page in self._store.list(self._key(path), chunk_size=1000):
                self._store.delete([one["path"] for one in page])

    def _key(self, path: str) -> str:
        return f"{self._prefix}/{path}"

    @contextmanager
    def _reaching(self) -> Iterator[None]:
        try:
            yield
        except (BaseError, OSError) as error:
            advice = "the bucket and the AWS_* variables" if self._bucket else "the folder and its free space"
            raise UnavailableError(
                f"The copy at {self.address} cannot be used ({_reason(error)}). Check {advice}."
            ) from None


def _reason(error: Exception) -> str:
    """A server's whole answer can quote the access key."""
    if isinstance(error, OSError) and error.strerror:
        return error.strerror
    if code := re.search(r"<Code>(\w+)</Code>", str(error)):
        return code[1]
    return re.split(r"[<\n]", str(error))[0].rpartition(" - ")[2].strip(" :.")

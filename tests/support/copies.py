"""Places for a copy off the machine: a real S3 server on loopback, and reading what a copy holds."""

import json
import os
import re
import secrets
from collections.abc import Iterator
from contextlib import suppress
from datetime import timedelta
from pathlib import Path

import lz4.frame
import pytest
from obstore.exceptions import BaseError
from obstore.store import S3Store

from resonance_worker.downloads import fetch_conda_program
from resonance_worker.service.ports import free_ports
from resonance_worker.service.processes import ProcessGroup
from resonance_worker.settings import S3, load_model_settings
from tests.support.service import wait_until

BUCKET = "memories"
KEY_ID, SECRET = "the-tests-key-id", "the-tests-secret-key"
_LZ4_FRAME = re.compile(re.escape(b"\x04\x22\x4d\x18"))


def find_seaweedfs() -> Path:
    return fetch_conda_program("seaweedfs", "weed", load_model_settings().cache_dir, use_path=False)


def bucket_at(endpoint: str) -> S3Store:
    return S3Store(
        BUCKET,
        endpoint=endpoint,
        region="us-east-1",
        access_key_id=KEY_ID,
        secret_access_key=SECRET,
        client_options={"allow_http": True, "timeout": timedelta(seconds=10)},
        retry_config={"max_retries": 0},
    )


@pytest.fixture(scope="session")
def s3_server(tmp_path_factory: pytest.TempPathFactory) -> Iterator[str]:
    """The endpoint of a SeaweedFS."""
    folder = tmp_path_factory.mktemp("s3")
    services = [
        f"{name}.port{kind}" for name in ("s3", "master", "volume", "filer") for kind in ("", ".grpc")
    ]
    ports = dict(zip(services, free_ports(len(services)), strict=True))
    keys = {"accessKey": KEY_ID, "secretKey": SECRET}
    identity = {"name": "tests", "credentials": [keys], "actions": ["Admin", "Read", "List", "Write"]}
    (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
    options = {
        **ports,
        "dir": folder,
        "ip": "127.0.0.1",
        "ip.bind": "127.0.0.1",
        "master.telemetry": "false",
        "master.peers": "none",
        "master.volumeSizeLimitMB": 64,
        "volume.max": 32,
        "volume.minFreeSpace": "100MiB",
        "s3": "true",
        "s3.config": folder / "s3.json",
        "s3.port.iceberg": 0,
    }
    command = [str(find_seaweedfs()), "server", *(f"-{name}={value}" for name, value in options.items())]
    endpoint = f"http://127.0.0.1:{ports['s3.port']}"
    with ProcessGroup() as group, (folder / "log").open("w") as log:
        server = group.start(command, output=log)
        wait_until(lambda: server.poll() is not None or _takes_files(endpoint), every=0.2)
        assert server.poll() is None, (folder / "log").read_text()
        yield endpoint


@pytest.fixture
def s3_place(s3_server: str, monkeypatch: pytest.MonkeyPatch) -> str:
    """An empty place there. Every S3 client of this process and its children knows no other server or key."""
    for name in [name for name in os.environ if name.startswith(("AWS_", "LITESTREAM_"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("AWS_ENDPOINT_URL", s3_server)
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", KEY_ID)
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", SECRET)
    monkeypatch.setenv("AWS_REGION", "us-east-1")
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("AWS_CONFIG_FILE", os.devnull)
    monkeypatch.setenv("AWS_SHARED_CREDENTIALS_FILE", os.devnull)
    return f"{S3}{BUCKET}/{secrets.token_hex(4)}"


def _takes_files(endpoint: str) -> bool:
    """The first write makes the bucket, and a server that has just started stalls over the next."""
    with suppress(BaseError, OSError):
        return all(bucket_at(endpoint).put(f"ready/{number}", b"yes") for number in range(3))
    return False


def files_in(place: str | Path) -> dict[str, bytes]:
    """Every file of a folder, or under an address on `s3_server`."""
    if not str(place).startswith(S3):
        return {str(path): path.read_bytes() for path in Path(place).rglob("*") if path.is_file()}
    bucket = bucket_at(os.environ["AWS_ENDPOINT_URL"])
    found = bucket.list(str(place).removeprefix(f"{S3}{BUCKET}/")).collect()
    return {one["path"]: bytes(bucket.get(one["path"]).bytes()) for one in found}


def files_naming(name: str, place: str | Path) -> list[str]:
    return [
        path
        for path, content in files_in(place).items()
        if any(name.lower().encode() in part.lower() for part in (content, _pages(path, content)))
    ]


def _pages(path: str, content: bytes) -> bytes:
    """Litestream compresses each page, so a plain search of its files would prove nothing."""
    if ".ltx" not in path:
        return b""
    pages = [lz4.frame.decompress(content[frame.start() :]) for frame in _LZ4_FRAME.finditer(content)]
    assert pages, f"{path} is compressed in an unknown way"
    return b"".join(pages)

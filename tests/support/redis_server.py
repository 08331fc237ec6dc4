"""Real Redis servers with options of a test's choosing, which it may stop and start again."""

import socket
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from resonance_worker.service.private_redis import find_server
from resonance_worker.settings import load_model_settings
from tests.support.service import wait_until


@contextmanager
def redis_server(folder: Path, port: int, *config: str, sentinel: bool = False) -> Iterator[None]:
    """`config` holds lines of redis.conf. The server is killed, not stopped, at the end."""
    file = folder / f"redis-{port}.conf"
    own = [] if sentinel else ['save ""', "repl-diskless-sync-delay 0", f"dbfilename {port}.rdb"]
    file.write_text("\n".join([f"port {port}", "bind 127.0.0.1", f'dir "{folder}"', *own, *config, ""]))
    command = [find_server(load_model_settings().cache_dir), file, *(["--sentinel"] if sentinel else [])]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        try:
            wait_until(lambda: process.poll() is not None or listens(port))
            assert process.poll() is None, f"Redis refused {file}"
            yield
        finally:
            process.kill()


@contextmanager
def no_redis() -> Iterator[str]:
    """The URL of a port that refuses connections, held so that nothing else can take it."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"redis://127.0.0.1:{held.getsockname()[1]}"


def listens(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0

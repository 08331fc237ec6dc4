"""Running Litestream, once for each round of an agent's changes.

As a daemon it would poll every idle journal, hold the read lock that a purge must be rid of, and checkpoint
whenever it likes. Run once, it goes on from the place in the journal's log that its local files record.
"""

import json
import shutil
import sqlite3
import subprocess
import threading
from collections.abc import Mapping, Sequence
from contextlib import closing, suppress
from pathlib import Path

from producer.contract.errors import UnavailableError
from resonance_worker.downloads import fetch_conda_program, has_conda_program

VERSION = "0.5.10"
"""No other will do: the copy relies on how far one run reads, and on how it goes on after a checkpoint."""
LOCAL_FILES = "ltx/0"

_SECONDS = 60
_SLOWEST_BYTES_A_SECOND = 500_000
_RESTORE_SECONDS = 24 * 3600
_NUDGE = "INSERT INTO _litestream_seq VALUES (1, 1) ON CONFLICT (id) DO UPDATE SET seq = seq + 1"
_NO_CHECKPOINT = {"checkpoint-interval": "0s", "min-checkpoint-page-count": 2**31 - 1, "truncate-page-n": 0}


def find_litestream(cache_dir: Path) -> Path:
    """The user's own if it is of that version, or else conda-forge's build, which is fetched once."""
    return _installed() or fetch_conda_program(
        "litestream", "litestream", cache_dir, use_path=False, version=VERSION
    )


def has_litestream(cache_dir: Path) -> bool:
    return bool(_installed()) or has_conda_program(
        "litestream", "litestream", cache_dir, use_path=False, version=VERSION
    )


def file_number(name: str) -> int:
    """Files count from 1, which holds the whole journal."""
    return int(name[:16], 16)


def _installed() -> Path | None:
    if program := shutil.which("litestream"):
        with suppress(OSError, subprocess.SubprocessError):
            said = subprocess.run([program, "version"], capture_output=True, text=True, timeout=_SECONDS)
            if said.stdout.strip().removeprefix("v") == VERSION:
                return Path(program)
    return None


class Litestream:
    """`state` is the folder of its local files, and `lock` a descriptor that it keeps open while it runs."""

    def __init__(self, program: Path) -> None:
        self._program = program
        self._running: set[subprocess.Popen[str]] = set()
        self._stopped = threading.Event()

    def replicate(self, journal: Path, state: Path, replica: Mapping[str, object], *, lock: int) -> None:
        """When this returns, the replica has every transaction that was committed before the call."""
        self._replicate(journal, state, {"replica": replica, "busy-timeout": "30s"}, lock)

    def checkpoint(self, journal: Path, state: Path, *, lock: int) -> None:
        """Move what the log holds into `state`, and empty it. A write meanwhile would be missed unnoticed."""
        # A run that finds nothing new before its checkpoint takes the whole journal again after it.
        with closing(sqlite3.connect(journal, isolation_level=None)) as db:
            db.executescript(f"PRAGMA wal_autocheckpoint = 0; {_NUDGE}")
        # With its own folder for a replica it has nothing to send, so writers never wait for the network.
        nowhere = {"type": "file", "path": str(state)}
        options = {"replica": nowhere, "busy-timeout": "200ms", "truncate-page-n": 16}
        self._replicate(journal, state, options, lock)

    def restore(self, replica: Mapping[str, object], journal: Path) -> None:
        self._run(["restore"], {"path": str(journal), "replica": replica}, _RESTORE_SECONDS, [str(journal)])

    def stop(self) -> None:
        """End the runs under way, and refuse more. Each can be repeated."""
        self._stopped.set()
        for process in list(self._running):
            process.kill()

    def _replicate(self, journal: Path, state: Path, options: Mapping[str, object], lock: int) -> None:
        database = {"path": str(journal), "meta-path": str(state), **_NO_CHECKPOINT, **options}
        size = sum(path.stat().st_size for path in journal.parent.glob(f"{journal.name}*"))
        self._run(["replicate", "-once"], database, _SECONDS + size / _SLOWEST_BYTES_A_SECOND, [], [lock])

    def _run(
        self,
        command: Sequence[str],
        database: Mapping[str, object],
        seconds: float,
        arguments: Sequence[str],
        descriptors: Sequence[int] = (),
    ) -> None:
        config = {
            "logging": {"level": "error", "type": "json", "stderr": True},
            "shutdown-sync-timeout": "0s",
            "dbs": [database],
        }
        with subprocess.Popen(
            [self._program, *command, "-no-expand-env", "-config", "/dev/stdin", *arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            pass_fds=descriptors,
            encoding="utf-8",
            errors="replace",
        ) as process:
            self._running.add(process)
            try:
                if self._stopped.is_set():
                    raise UnavailableError("The store is shutting down.")
                output, _ = process.communicate(json.dumps(config, ensure_ascii=False), seconds)
            except subprocess.TimeoutExpired:
                raise UnavailableError(f"Litestream did not finish in {seconds:.0f} seconds.") from None
            finally:
                process.kill()
                self._running.discard(process)
        if process.returncode:
            raise UnavailableError(f"Litestream failed: {_reason(output, process.returncode)}.")


def _reason(output: str, status: int) -> str:
    last = output.strip().rpartition("\n")[2]
    with suppress(ValueError, LookupError, TypeError):
        last = str(json.loads(last)["error"])
    return last.rstrip(".") or f"exit status {status}"

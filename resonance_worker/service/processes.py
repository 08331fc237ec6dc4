"""Child processes that are given our settings, and cannot outlive their parent."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Iterable, Mapping, Sequence
from typing import IO, Any, Self

from pydantic import SecretStr

from resonance_worker.settings import PREFIX, Settings

Process = subprocess.Popen[bytes]

# The kernel closes the parent's end of the pipe however the parent dies, and `read` then returns.
_WATCHDOG = ("/bin/sh", "-c", "read _; kill -KILL 0", "resonance-watchdog")


class ProcessGroup:
    """Starts children in a process group of their own, which a watchdog kills when this process goes.

    Being apart from the terminal's group, they do not see Ctrl-C, so their parent can stop them in order.
    """

    def __init__(self) -> None:
        self._watchdog = _start_watchdog(0)
        self._id = self._watchdog.pid
        self._children: list[Process] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def start(
        self, command: Sequence[str], *, env: Mapping[str, str] | None = None, output: IO[Any] | None = None
    ) -> Process:
        self.keep_watchdog()
        child = subprocess.Popen(
            command, env=env, stdin=subprocess.DEVNULL, stdout=output, stderr=output, process_group=self._id
        )
        self._children = [*(other for other in self._children if other.returncode is None), child]
        return child

    def keep_watchdog(self) -> None:
        """Replace the watchdog if something has killed it."""
        if self._watchdog.poll() is None:
            return
        self._watchdog.communicate()
        try:
            self._watchdog = _start_watchdog(self._id)
        except PermissionError:  # Every child has gone too, and the group with them.
            self._watchdog = _start_watchdog(0)
            self._id = self._watchdog.pid

    def close(self) -> None:
        stop(self._children, grace=0)
        self._watchdog.communicate()


def _start_watchdog(group: int) -> Process:
    return subprocess.Popen(
        _WATCHDOG,
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        process_group=group,
    )


def stop(processes: Iterable[Process], *, grace: float) -> None:
    """Ask them all to stop, and kill those that are still there after `grace` seconds."""
    processes = list(processes)
    for process in processes:
        process.terminate()
    deadline = time.monotonic() + grace
    for process in processes:
        try:
            process.wait(max(0, deadline - time.monotonic()))
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()


def role_command(role: str) -> list[str]:
    # -P keeps a `producer.py` in the working directory from being imported in place of ours.
    return [sys.executable, "-P", "-m", "resonance_worker.service", role]


def environment(settings: Settings) -> dict[str, str]:
    """This process's environment, changed so that a child reads exactly `settings` from it.

    Secrets go this way because any user of the machine can read a command line.
    """
    values = settings.model_dump(include=settings.model_fields_set | {"data_dir", "cache_dir"})
    ours = {f"{PREFIX}{name.upper()}" for name in Settings.model_fields}
    inherited = {name: value for name, value in os.environ.items() if name.upper() not in ours}
    return inherited | {
        f"{PREFIX}{name.upper()}": _text(value) for name, value in values.items() if value is not None
    }


def _text(value: Any) -> str:
    if isinstance(value, tuple | list | dict):
        return json.dumps(value, default=SecretStr.get_secret_value)
    return value.get_secret_value() if isinstance(value, SecretStr) else str(value)

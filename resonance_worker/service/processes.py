"""Child processes that cannot outlive their parent."""

import subprocess
import time
from collections.abc import Iterable, Mapping, Sequence
from typing import IO, Any, Self

Process = subprocess.Popen[bytes]

# The kernel closes the parent's end of the pipe however the parent dies, and `read` then returns.
_TETHER = ("/bin/sh", "-c", "read _; kill -KILL 0", "resonance-tether")


class ProcessGroup:
    """Starts children in a process group of their own, which a tether kills when this process goes.

    Being apart from the terminal's group, they do not see Ctrl-C, so their parent can stop them in order.
    """

    def __init__(self) -> None:
        self._tether = _start_tether(0)
        self._id = self._tether.pid
        self._children: list[Process] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def start(
        self, command: Sequence[str], *, env: Mapping[str, str] | None = None, output: IO[Any] | None = None
    ) -> Process:
        self.keep_tethered()
        child = subprocess.Popen(
            command, env=env, stdin=subprocess.DEVNULL, stdout=output, stderr=output, process_group=self._id
        )
        self._children = [*(other for other in self._children if other.returncode is None), child]
        return child

    def keep_tethered(self) -> None:
        """Replace the tether if something has killed it."""
        if self._tether.poll() is None:
            return
        self._tether.communicate()
        try:
            self._tether = _start_tether(self._id)
        except PermissionError:  # Every child has gone too, and the group with them.
            self._tether = _start_tether(0)
            self._id = self._tether.pid

    def close(self) -> None:
        stop(self._children, grace=0)
        self._tether.communicate()


def _start_tether(group: int) -> Process:
    return subprocess.Popen(
        _TETHER,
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

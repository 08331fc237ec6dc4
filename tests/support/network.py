"""Hosts for one test: network namespaces joined by a bridge. They have no route to anything else.

Use it from a process that has a network namespace of its own. Nothing is named, so nothing is left behind.
"""

import os
import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from resonance_worker.service.processes import Process, ProcessGroup
from tests.support.service import wait_until

HUB = "10.77.0.1"


def _ip(*words: str, inside: Sequence[str] = ()) -> None:
    subprocess.run([*inside, "ip", *words], check=True)


@dataclass(frozen=True)
class Host:
    address: str
    cable: str
    enter: Sequence[str]
    group: ProcessGroup

    def start(self, command: Sequence[str], env: Mapping[str, str]) -> Process:
        return self.group.start([*self.enter, *command], env=env)

    def cut(self) -> None:
        """Packets vanish, with no error to either side."""
        _ip("link", "set", self.cable, "nomaster")

    def heal(self) -> None:
        _ip("link", "set", self.cable, "master", "hub", "up")


class Network:
    def __init__(self, group: ProcessGroup) -> None:
        assert subprocess.check_output(["ip", "route"]) == b"", "this must not run on a real network"
        self._group = group
        self._hosts = 1
        _ip("link", "set", "lo", "up")
        _ip("link", "add", "hub", "type", "bridge")
        _ip("link", "set", "hub", "address", "02:00:00:00:00:01", "up")
        _ip("address", "add", f"{HUB}/24", "dev", "hub")

    def host(self) -> Host:
        self._hosts += 1
        keeper = self._group.start(["unshare", "--net", "sleep", "infinity"])
        namespace = Path(f"/proc/{keeper.pid}/ns/net")
        wait_until(lambda: namespace.readlink() != Path(f"/proc/{os.getpid()}/ns/net").readlink())
        host = Host(
            f"10.77.0.{self._hosts}", f"cable{self._hosts}", ["nsenter", f"--net={namespace}"], self._group
        )
        _ip("link", "add", host.cable, "type", "veth", "peer", "name", "eth0", "netns", str(keeper.pid))
        _ip("address", "add", f"{host.address}/24", "dev", "eth0", inside=host.enter)
        for device in ("lo", "eth0"):
            _ip("link", "set", device, "up", inside=host.enter)
        host.heal()
        return host

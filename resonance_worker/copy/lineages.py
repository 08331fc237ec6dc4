"""An agent's part of the copy. A lineage is one whole journal, with the changes that followed it.

Only the newest is needed. A name begins with its writer's epoch, so that a store that has been replaced can
neither supersede nor delete what its successor sent.
"""

import re
import secrets
from contextlib import suppress

from producer.contract.errors import MismatchError, UnavailableError
from resonance_worker.copy.destination import Destination
from resonance_worker.copy.litestream import file_number
from resonance_worker.engine.folders import NAME_FILE

AGENTS = "agents"
_NAME = re.compile(r"\d{6}-\d{9}-[0-9a-f]{8}")


class Lineages:
    def __init__(self, destination: Destination, folder_name: str) -> None:
        self._destination = destination
        self._path = f"{AGENTS}/{folder_name}"

    def names(self) -> list[str]:
        """The oldest first."""
        return list(filter(_NAME.fullmatch, self._destination.children(self._path)))

    def replica(self, name: str) -> dict[str, object]:
        return self._destination.replica(f"{self._path}/{name}")

    def begin(self, epoch: int, name_file: bytes) -> str:
        """A name that sorts after all others, and that no other copy of this agent has used."""
        self._destination.write(f"{self._path}/{NAME_FILE}", name_file)
        number = max((int(name.split("-")[1]) for name in self.names()), default=0) + 1
        return f"{epoch:06}-{number:09}-{secrets.token_hex(4)}"

    def name_file(self) -> bytes | None:
        return self._destination.read(f"{self._path}/{NAME_FILE}")

    def newest(self) -> str | None:
        """Of those that have a file. Restoring only up to a missing one would lose the rest in silence."""
        for name in reversed(self.names()):
            files = self._destination.files(f"{self._path}/{name}")
            if numbers := [file_number(file) for file in files if file.endswith(".ltx")]:
                if numbers[-1] != len(numbers):
                    raise MismatchError(f"Files of {name} are missing.")
                return name
        return None

    def can_restore(self, name: str) -> bool:
        with suppress(MismatchError):
            return self.newest() == name
        return False

    def delete_before(self, newest: str) -> None:
        if not self.can_restore(newest):
            raise UnavailableError("The copy does not list what Litestream has just sent.")
        for name in self.names():
            if name < newest:
                self._destination.delete_folder(f"{self._path}/{name}")

    def delete_all(self, epoch: int) -> None:
        """The name goes first, so that no restore takes what is half deleted."""
        if all(name < f"{epoch + 1:06}" for name in self.names()):
            self._destination.delete(f"{self._path}/{NAME_FILE}")
            self._destination.delete_folder(self._path)

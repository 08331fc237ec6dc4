"""Which data folder writes a shard's copy. A restore takes the claim, and the last holder's store stops."""

import secrets
import time
from pathlib import Path

from producer.contract.errors import MismatchError, UnavailableError
from resonance_worker.copy.destination import Destination
from resonance_worker.engine.folders import CLAIM_FILE
from resonance_worker.engine.manifest import MANIFEST_FILE, Manifest, parse_manifest
from resonance_worker.journal.files import make_private_folder, write_whole
from resonance_worker.settings import Settings

BEAT_SECONDS = 3.0
SILENT_SECONDS = 10.0

_HEARTBEAT = "heartbeat"


class Claim:
    """Its token lies among the agents' folders, so that a store that has lost them has lost the claim too.

    Such a store would otherwise replace the copy with nothing.
    """

    def __init__(self, settings: Settings, destination: Destination) -> None:
        self._settings, self._destination = settings, destination
        self._file = settings.agents_dir / CLAIM_FILE
        self._token = self._file.read_bytes() if self._file.exists() else None
        self.epoch = 0
        """Rises with every restore. It is 0 until the copy has been reached."""

    @property
    def was_made(self) -> bool:
        return self._token is not None

    def renew(self) -> bool:
        """Claim a copy that nobody has, or make sure of ours. True if it may lack what we sent it."""
        self.check_folder()
        epoch, token = _newest(self._destination)
        if token is not None and token != self._token:
            raise self._refusal()
        if token is not None and epoch == self.epoch:
            return False
        check_shards(self._settings, self._destination)
        if token is None:
            self._token = self._token or _new_token(self._file)
            epoch = _add(self._destination, 1, self._token)
        self._destination.write(MANIFEST_FILE, (self._settings.shard_dir / MANIFEST_FILE).read_bytes())
        self.epoch = epoch
        return True

    def check(self) -> None:
        """Whatever was sent before this returned is seen by any restore."""
        if not self.epoch:
            self.renew()
        self.check_folder()
        if self._destination.read(_path(self.epoch + 1)) is not None:
            raise self._refusal()

    def check_folder(self) -> None:
        if self._token is not None and not self._file.exists():
            raise MismatchError(
                f"{self._file.parent} has been deleted. Bring it back with `resonance restore --replace`."
            )

    def beat(self) -> None:
        self._destination.write(_HEARTBEAT, secrets.token_hex(8).encode())

    def leave(self) -> None:
        """Spare a restore its wait."""
        self.check()
        self._destination.delete(_HEARTBEAT)

    def _refusal(self) -> MismatchError:
        address = self._destination.address
        if self._token is None:
            return MismatchError(
                f"{address} holds the copy of another data folder. Bring it here with `resonance restore`, "
                "or set RESONANCE_COPY_TO to an empty place."
            )
        return MismatchError(
            f"{address} now belongs to another data folder, so {self._settings.shard_dir} is out of date. "
            "To serve the shard here again, stop the other store and run `resonance restore --replace`."
        )


def check_shards(settings: Settings, destination: Destination) -> Manifest | None:
    """The copy's manifest, if it has one."""
    content = destination.read(MANIFEST_FILE)
    manifest = parse_manifest(content, f"{destination.address}/{MANIFEST_FILE}") if content else None
    if manifest and manifest.shards != settings.shards:
        raise MismatchError(
            f"RESONANCE_SHARDS is {settings.shards}, but {destination.address} was written with "
            f"{manifest.shards}. Set it back. After a reshard, set RESONANCE_COPY_TO to an empty place."
        )
    return manifest


def take(destination: Destination, agents_dir: Path) -> None:
    """Claim the copy for `agents_dir`, unless its store is still running."""
    epoch, _ = _newest(destination)
    heard, deadline = destination.read(_HEARTBEAT), time.monotonic() + SILENT_SECONDS
    while heard is not None and time.monotonic() < deadline:
        time.sleep(BEAT_SECONDS / 6)
        if (latest := destination.read(_HEARTBEAT)) not in (heard, None):
            raise UnavailableError(f"A store is still writing {destination.address}. Stop it first.")
        heard = latest
    _add(destination, epoch + 1, _new_token(agents_dir / CLAIM_FILE))
    destination.delete(_HEARTBEAT)


def _newest(destination: Destination) -> tuple[int, bytes | None]:
    epoch = max((int(name) for name in destination.children("claims") if name.isdecimal()), default=0)
    return epoch, destination.read(_path(epoch)) if epoch else None


def _add(destination: Destination, epoch: int, token: bytes) -> int:
    # It may be ours already, if the answer to a first attempt was lost.
    if not destination.write(_path(epoch), token, replace=False) and destination.read(_path(epoch)) != token:
        raise MismatchError(f"Another data folder has just claimed {destination.address}.")
    return epoch


def _new_token(file: Path) -> bytes:
    make_private_folder(file.parent)
    write_whole(file, secrets.token_hex(16))
    return file.read_bytes()


def _path(epoch: int) -> str:
    return f"claims/{epoch:06}"

"""Changing the number of shards, by moving agents' folders to their new owners."""

from producer.errors import MismatchError
from resonance_worker.settings import Settings

UNFINISHED = "resharding"


def check_layout(settings: Settings) -> None:
    """Refuse to serve from folders that are half moved."""
    marker = settings.data_dir / UNFINISHED
    if marker.exists():
        raise MismatchError(
            f"A reshard was interrupted. Finish it: `resonance reshard {marker.read_text()}`."
        )

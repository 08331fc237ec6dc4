"""A time of day that jumps, for this process and those that it starts. The machine's own is left alone."""

import mmap
import os
import shutil
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

JUMP_SECONDS = 6 * 3600
LASTS_SECONDS = 5
_SOURCE = Path(__file__).with_name("wrong_clock.c")


def can_jump() -> bool:
    return sys.platform == "linux" and shutil.which("cc") is not None


class JumpingClock:
    def __init__(self, wrong_by: memoryview) -> None:
        self._wrong_by = wrong_by
        self._correction: threading.Timer | None = None

    def jump(self, seconds: int) -> None:
        """Returns at once, and the clock is corrected a few seconds later."""
        self.wait_until_right()
        self._wrong_by[0] = seconds
        self._correction = threading.Timer(LASTS_SECONDS, self._wrong_by.__setitem__, (0, 0))
        self._correction.start()

    def wait_until_right(self) -> None:
        if self._correction:
            self._correction.join()


@contextmanager
def jumping_clock(folder: Path) -> Iterator[JumpingClock]:
    """Processes started inside the block, Redis too, get it from a preloaded library."""
    library, setting = folder / "wrong_clock.so", folder / "wrong_clock"
    subprocess.run(["cc", "-shared", "-fPIC", "-O2", "-o", library, _SOURCE, "-ldl"], check=True)
    setting.write_bytes(bytes(8))
    with setting.open("r+b") as file:
        wrong_by, true_time = memoryview(mmap.mmap(file.fileno(), 8)).cast("q"), time.time_ns
    with (
        patch.dict(os.environ, LD_PRELOAD=str(library), CHAOS_CLOCK=str(setting)),
        patch("time.time_ns", lambda: true_time() + wrong_by[0] * 10**9),
    ):
        yield JumpingClock(wrong_by)

"""A background thread that does a round of work a few times a second."""

import logging
import threading
from collections.abc import Callable

from resonance_worker.engine.upkeep import describe

logger = logging.getLogger(__name__)

_PAUSE_SECONDS = 0.25


class Rounds:
    def __init__(self, work: Callable[[], bool]) -> None:
        """`work` returns True to be called again without a pause."""
        self._work = work
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, name="resonance-upkeep", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def _run(self) -> None:
        pause = _PAUSE_SECONDS
        while not self._stopping.wait(pause):
            try:
                pause = 0 if self._work() else _PAUSE_SECONDS
            except Exception as error:
                logger.error("Upkeep failed with %s", describe(error))
                pause = 20 * _PAUSE_SECONDS

    def stop(self) -> None:
        """Waits for the round under way, unless it is the caller."""
        self._stopping.set()
        if self._thread.is_alive() and self._thread is not threading.current_thread():
            self._thread.join()

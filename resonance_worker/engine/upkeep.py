"""Bringing an agent's indexes up to its journal, and the thread that does so in the background."""

import logging
import threading
from collections.abc import Callable

from producer.contract import times
from producer.contract.errors import ResonanceError
from resonance_worker.agent_stores import AgentStores
from resonance_worker.journal import erasures

logger = logging.getLogger(__name__)

_PAUSE_SECONDS = 0.25
_STEP_SECONDS = 1.0
# What an agent may leave unflushed when it makes room for another, since opening it reads that again.
_EDGES_LEFT = 5000
_VECTORS_LEFT = 1024


def step(stores: AgentStores) -> bool:
    """Do a bounded amount of what is due. True if more is waiting."""
    if stores.points.is_due():
        stores.points.flush(stores.journal)
    if stores.graph.is_due():
        stores.graph.flush()
    is_behind = stores.vectors.is_due() and not stores.vectors.flush(_STEP_SECONDS)
    date_purges(stores)
    return is_behind


def flush(stores: AgentStores, seconds: float = float("inf")) -> bool:
    """False if the vector index needs longer than `seconds`."""
    stores.points.flush(stores.journal)
    stores.graph.flush()
    is_done = stores.vectors.flush(seconds)
    date_purges(stores)
    return is_done


def date_purges(stores: AgentStores) -> None:
    """An erasure counts as purged once the vector index that held its vectors has been replaced too."""
    with stores.journal.read() as db:
        is_due = not stores.vectors.urgent and erasures.awaits_date(db)
    if is_due:
        with stores.journal.write() as db:
            if not stores.vectors.urgent:
                erasures.date_purged(db, times.steady())


def make_way(stores: AgentStores) -> None:
    """Before a hurried close: flush only what would make the next opening slow, or is owed."""
    stores.points.flush(stores.journal)
    if stores.graph.urgent or stores.graph.behind > _EDGES_LEFT:
        stores.graph.flush()
    if stores.vectors.urgent or stores.vectors.behind > _VECTORS_LEFT:
        stores.vectors.flush(_STEP_SECONDS)


def describe(error: Exception) -> str:
    """For a log. A database's own message may quote a concept, so only its kind is given."""
    return repr(error) if isinstance(error, ResonanceError | OSError) else type(error).__name__


class UpkeepThread:
    """Does a round of work a few times a second."""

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

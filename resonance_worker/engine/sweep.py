"""Finding the messages that mention a phrase, without holding up writes for the length of the search."""

from sqlite3 import Connection

from resonance_worker.journal import memories, messages
from resonance_worker.journal.database import Journal
from resonance_worker.rules.erasure import mentions

_PAGE = 500


class Sweep:
    """Message ids only rise and text never changes, so a search can go on from where it stopped."""

    def __init__(self, phrases: frozenset[str]) -> None:
        self._phrases = phrases
        self._found: set[int] = set()
        self._after = 0

    def run_ahead(self, journal: Journal, user: str) -> None:
        """In short snapshots, before the transaction that erases."""
        while self._phrases:
            with journal.read() as db:
                memory = memories.find(db, user)
                if memory is None or self._search(db, memory.id, _PAGE) < _PAGE:
                    return

    def finish(self, db: Connection, memory: int) -> set[int]:
        """Inside that transaction: the rows of all messages that mention a phrase."""
        self._search(db, memory, -1)
        return set(messages.existing(db, self._found))

    def _search(self, db: Connection, memory: int, limit: int) -> int:
        searched = 0
        for row, text in messages.texts(db, memory, after=self._after, limit=limit):
            if mentions(text, self._phrases):
                self._found.add(row)
            self._after, searched = row, searched + 1
        return searched

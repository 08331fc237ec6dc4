"""What an erasure would do. It is really done and then rolled back, so the two cannot differ."""

from sqlite3 import Connection
from typing import NamedTuple

from resonance_worker.agent_stores import AgentStores
from resonance_worker.engine import forget
from resonance_worker.engine.selection import PhraseSearch, Selection, own_targets
from resonance_worker.journal import episodes, memories
from resonance_worker.journal.episodes import MessageRow
from resonance_worker.journal.erasures import Erased
from resonance_worker.notes import rows
from resonance_worker.rules.notes import StoredNote

SAMPLE = 5


class Preview(NamedTuple):
    """`sample` holds the latest messages that would go, and `restored` the notes that would hold again."""

    erased: Erased
    sample: list[MessageRow]
    restored: list[StoredNote]


class _RolledBackError(Exception):
    def __init__(self, preview: Preview) -> None:
        self.preview = preview


def preview(stores: AgentStores, user: str, selection: Selection) -> Preview:
    search = PhraseSearch(selection.phrases)
    search.run_ahead(stores.journal, user)
    try:
        with stores.journal.write() as db:
            raise _RolledBackError(_tried(stores, db, user, selection, search))
    except _RolledBackError as rolled_back:
        return rolled_back.preview


def _tried(
    stores: AgentStores, db: Connection, user: str, selection: Selection, search: PhraseSearch
) -> Preview:
    sample, history = [], []
    if memory := memories.find(db, user):
        said = own_targets(db, memory.id, selection, search).messages
        sample = episodes.exchanges(db, sorted(said)[-4 * SAMPLE :], 0)[-SAMPLE:]
        history = [note.id for note in rows.of_memory(db, memory.id) if not note.current]
    erased, _ = forget.erase(stores, db, user, selection, search)
    return Preview(erased, sample, [note for note in rows.by_ids(db, history) if note.current])

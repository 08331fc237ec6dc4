"""Doing what a worker left of a long event, a step at a time.

The text is read from the journal, and a step's result is written with its progress. So a kill repeats no
effect, and what has been erased meanwhile is simply not there.
"""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from sqlite3 import Connection

from producer.contract import times
from producer.contract.events import Event
from producer.contract.messages import Message
from resonance_worker.agent_stores import AgentStores
from resonance_worker.engine.forget import erase
from resonance_worker.engine.selection import PhraseSearch, Selection
from resonance_worker.engine.storing import concept_ids
from resonance_worker.journal import erasures, events, messages, unfinished
from resonance_worker.journal.events import StoredEvent
from resonance_worker.journal.tombstones import Tombstones
from resonance_worker.journal.unfinished import Unfinished
from resonance_worker.language.embedding import TextRefusedError
from resonance_worker.language.gists import Gist, gists
from resonance_worker.language.reader import Language
from resonance_worker.notes import recording
from resonance_worker.rules import effort
from resonance_worker.rules.records import Extraction, Passage, Rest

logger = logging.getLogger(__name__)

_MOST_MESSAGES = 64
_PLACES_EACH = 256
"""More than the findings that one step can have, so that they stay in the order of their messages."""


@dataclass
class _Work:
    """On one message in one step. `start` is where the next step will go on."""

    was: Unfinished
    message: Message
    gists: list[Gist]
    start: int | None


def remaining(stores: AgentStores) -> int:
    with stores.journal.read() as db:
        return unfinished.count(db)


def finish(stores: AgentStores, language: Language) -> None:
    while step(stores, language):
        pass


def step(stores: AgentStores, language: Language) -> bool:
    """Work on one event for about a turn. False if nothing was left to do."""
    with stores.journal.read() as db:
        if not (waiting := unfinished.of_one_event(db, _MOST_MESSAGES)):
            return False
        (stored,) = events.with_text(db, after=waiting[0].event - 1, limit=1)
    stores.check_embedder(language.embedder_name)
    planned = list(_plan(stored, waiting))
    vectors = _vectors(language, [gist.text for work in planned for gist in work.gists])
    unread = [work for work in planned if work.was.unread]
    part: Event = {**stored.event, "messages": [work.message for work in unread]}
    read = language.extractor(stores.parameters.lexicon).read(part) if unread else None
    with stores.journal.write() as db:
        stores.check_embedder(language.embedder_name)
        if _is_unchanged(db, stored, planned):
            _write_vectors(db, planned, vectors)
            if read:
                _write_reading(stores, db, stored, unread, read)
    return True


def _plan(stored: StoredEvent, waiting: Sequence[Unfinished]) -> Iterator[_Work]:
    said, share = dict(zip(stored.message_rows, stored.event["messages"], strict=True)), effort.TURN
    for one in waiting:
        work = _Work(one, said[one.message], [], None)
        for gist in () if one.start is None else gists(work.message, stored.event.get("title"), one.start):
            if share <= 0:
                work.start = gist.start
                break
            share -= effort.embedding(len(gist.text))
            work.gists += [gist] if gist.text else []
        yield work
        share -= effort.tagging(len(work.message["content"])) * one.unread
        if share <= 0:
            return


def _vectors(language: Language, texts: Sequence[str]) -> dict[str, bytes]:
    """By text. One that the embedder refuses has none, or it would hold up all that follow it."""
    try:
        rows = language.embed(texts).astype("<f2")
    except TextRefusedError:
        if len(texts) > 1:
            return {text: vector for one in texts for text, vector in _vectors(language, [one]).items()}
        logger.warning("The embedder refused a passage of a long message. Only keywords will find it.")
        return {}
    return {text: row.tobytes() for text, row in zip(texts, rows, strict=True)}


def _is_unchanged(db: Connection, stored: StoredEvent, planned: Sequence[_Work]) -> bool:
    """While the models ran, a message may have been erased, merged, renamed or finished by another."""
    return unfinished.still_are(db, [work.was for work in planned]) and events.keys_of(db, [stored.row]) == {
        stored.row: stored.event["id"]
    }


def _write_vectors(db: Connection, planned: Sequence[_Work], vectors: dict[str, bytes]) -> None:
    for work in planned:
        made = [
            Passage(gist.start, gist.end, vectors[gist.text]) for gist in work.gists if gist.text in vectors
        ]
        messages.add_passages(db, work.was.memory, work.was.message, made)
        unfinished.put(db, work.was.memory, {work.was.message: Rest(work.start, unread=False)})


def _write_reading(
    stores: AgentStores, db: Connection, stored: StoredEvent, unread: Sequence[_Work], read: Extraction
) -> None:
    ids = concept_ids(db, stored.memory, [read])
    found = {work.was.message: reading.concepts for work, reading in zip(unread, read.readings, strict=True)}
    messages.set_concepts(db, {row: [ids[name] for name in names] for row, names in found.items()})
    if recording.speaks_for_user(stored.event):
        first = _PLACES_EACH * unread[0].was.position
        recording.record(db, stored.memory, read, again=True, first_position=first)
    _erase_forgotten(stores, db, read)


def _erase_forgotten(stores: AgentStores, db: Connection, read: Extraction) -> None:
    """A `forget` of a concept could not know that an unread message has it in another form."""
    event = read.event
    tombstones, submitted = Tombstones(db, event["user"]), times.parse_time(event["submitted"])
    for message, reading in zip(event["messages"], read.readings, strict=True):
        if tombstones.covers_text(submitted, reading.concepts):
            selection = Selection(event_id=event["id"], message_id=message["id"])
            erased, _ = erase(stores, db, event["user"], selection, PhraseSearch(frozenset()))
            erasures.add(db, "concept", event["user"], erased, at=times.steady())

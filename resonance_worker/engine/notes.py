"""Where the rest of the engine meets notes: applying an event, erasing, ticking and flushing."""

import hashlib
import json
from collections.abc import Callable, Collection, Sequence
from sqlite3 import Connection
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from producer.contract.events import Event
from producer.contract.times import parse_time
from resonance_worker.journal import marks
from resonance_worker.language.terms import terms
from resonance_worker.notes import note_rows, note_statements, note_summaries, note_upkeep
from resonance_worker.notes.note_decay import decay
from resonance_worker.rules.note_kinds import gist, usual_importance, usual_tags
from resonance_worker.rules.notes import KEEP_POINTS, Statement, StoredNote
from resonance_worker.rules.records import Extraction, Finding

if TYPE_CHECKING:
    from resonance_worker.agent_stores import AgentStores
    from resonance_worker.language.llm import Llm

REEMBED_BATCH = 64
MOST_TAGS = 16


def record(
    db: Connection,
    memory_id: int,
    event_row_id: int,
    extraction: Extraction,
    message_row_ids: Sequence[int],
    *,
    again: bool = False,
) -> None:
    """Turn an event's findings into notes. With `again`, they take the place of those found before."""
    if not extraction.findings and not again:
        return
    event = extraction.event
    settled = marks.settled_in(db, memory_id, event["id"])
    touched: set[int] = set()
    # A message that retention has emptied cannot be read again, so its notes stay as they are.
    for message in event["messages"] if again else ():
        if message["content"] and message["id"] not in settled:
            touched |= note_statements.withdraw_message(db, memory_id, event["id"], message["id"])
    for position, finding in enumerate(extraction.findings if _has_one_speaker(event) else ()):
        statement = _statement(event, finding, position)
        if statement.key not in settled:
            tags = _tags(finding, extraction.readings[finding.message].concepts)
            note = _note_for(db, memory_id, finding, statement, tags)
            note_statements.add(db, note, [statement])
            touched.add(note.id)
    note_upkeep.refresh(db, touched)


def erase(
    db: Connection,
    memory_id: int,
    *,
    messages: Collection[int] = (),
    event_id: str | None = None,
    note_id: str | None = None,
    mentions: Callable[[str], bool] | None = None,
    session: str | None = None,
    everything: bool = False,
) -> int:
    """Erase notes, with all else that came from `messages`, and return how many notes went.

    The messages' rows must still be in the journal.
    """
    if everything:
        return note_rows.delete_memory(db, memory_id)
    erased = _erase_messages(db, memory_id, messages) if messages else 0
    if event_id is not None:
        marks.delete_event(db, memory_id, event_id)
        erased += note_upkeep.refresh(db, note_statements.withdraw_event(db, memory_id, event_id))
    if session is not None:
        erased += note_upkeep.refresh(db, note_statements.withdraw_session(db, memory_id, session))
    if mentions is not None:
        marks.delete_tags_that(db, memory_id, mentions)
        notes = note_rows.of_memory(db, memory_id)
        erased += _dismiss(db, [note for note in notes if any(map(mentions, note.texts()))])
    if note_id is not None and (note := note_rows.by_key(db, memory_id, note_id)):
        erased += _dismiss(db, [note])
    return erased


def count(db: Connection, memory_id: int) -> int:
    """Current notes, without the scheduler's summaries."""
    return note_rows.count(db, memory_id)


def tick(stores: "AgentStores", now: int, llm: "Llm | None" = None) -> None:
    """Call it outside any transaction, since a summary may wait for the LLM."""
    flush(stores)
    decay(stores, now)
    note_summaries.summarise(stores, now, llm)


def reembed(db: Connection, embed: Callable[[Sequence[str]], NDArray[np.float32]]) -> None:
    after = 0
    while batch := note_rows.after_row(db, after, limit=REEMBED_BATCH):
        vectors = embed([gist(note.kind, note.category, note.content) for note in batch])
        for note, vector in zip(batch, vectors.astype("<f2"), strict=True):
            note_rows.set_vector(db, note.id, vector.tobytes())
        after = batch[-1].id


def kept_messages(db: Connection, memory_id: int) -> set[int]:
    """The rows of messages that have been recalled often enough for retention to spare them."""
    return marks.messages_with_points(db, memory_id, KEEP_POINTS)


def flush(stores: "AgentStores") -> None:
    """Write the points that recall has awarded."""
    points = stores.points
    if points.waiting:
        with stores.journal.write() as db:
            messages, notes = points.take()
            marks.award_messages(db, messages)
            marks.award_notes(db, notes)


def _has_one_speaker(event: Event) -> bool:
    """Where several people speak as the user, there is no telling whose tastes are the user's."""
    return len({message["name"] for message in event["messages"] if message["role"] == "user"} - {None}) <= 1


def _statement(event: Event, finding: Finding, position: int) -> Statement:
    message = event["messages"][finding.message]["id"]
    at, submitted = parse_time(event["at"]), parse_time(event["submitted"])
    return Statement(event["id"], message, event["session"], at, submitted, position)


def _tags(finding: Finding, concepts: Sequence[str]) -> list[str]:
    """What it is about or, for a reminder, those concepts of its message that it mentions."""
    if tags := usual_tags(finding.category, finding.details):
        return tags
    said = set(terms(finding.content))
    stems = {concept: terms(concept.replace("_", " ")) for concept in concepts}
    return [concept for concept, words in stems.items() if words and said.issuperset(words)][:MOST_TAGS]


def _note_for(
    db: Connection, memory: int, finding: Finding, statement: Statement, tags: list[str]
) -> StoredNote:
    """The note that already says this, or else a new one."""
    # The id follows from the source, so that extracting again, or in another store, gives the same one.
    source = json.dumps([statement.event, statement.key, finding.kind, finding.content, finding.details])
    note = StoredNote(
        memory,
        hashlib.sha256(source.encode()).hexdigest()[:32],
        finding.kind,
        finding.content,
        statement.at,
        statement.submitted,
        origin="message",
        category=finding.category,
        importance=usual_importance(finding.kind, finding.category, finding.details),
        tags=tags,
        details=dict(finding.details),
    )
    if known := next(iter(note_upkeep.twins(db, note)), None) or note_rows.by_key(db, memory, note.key):
        return known
    note_upkeep.write(db, note, finding.vector)
    return note


def _erase_messages(db: Connection, memory: int, rows: Collection[int]) -> int:
    names = marks.names(db, rows)
    touched: set[int] = set()
    for name in names:
        touched |= note_statements.withdraw_message(db, memory, name.event, name.message)
    marks.delete_messages(db, memory, names)
    marks.delete_inherited_tags(db, memory, {name.session for name in names})
    return note_upkeep.refresh(db, touched) + note_summaries.retract(db, memory, {name.day for name in names})


def _dismiss(db: Connection, notes: Collection[StoredNote]) -> int:
    """Remove notes so that reading their messages again does not bring them back."""
    for note in notes:
        marks.settle_sources(db, note.id)
    return note_upkeep.remove(db, notes)

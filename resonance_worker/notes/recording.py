"""Keeping notes in step with messages: recording what was found in them, and erasing with them."""

import hashlib
import json
from collections.abc import Callable, Collection, Sequence
from sqlite3 import Connection

from producer.contract.events import Event
from producer.contract.times import parse_time
from resonance_worker.journal import marks
from resonance_worker.language.embedding import Embed
from resonance_worker.language.terms import terms
from resonance_worker.notes import rows, statements, summaries
from resonance_worker.rules.note_kinds import gist, usual_importance, usual_tags
from resonance_worker.rules.notes import Statement, StoredNote
from resonance_worker.rules.records import Extraction, Finding

REEMBED_BATCH = 64
MOST_TAGS = 16


def record(
    db: Connection, memory: int, extraction: Extraction, *, again: bool = False, first_position: int = 0
) -> None:
    """Turn an event's findings into notes. With `again`, they take the place of those found before."""
    if not extraction.findings and not again:
        return
    event = extraction.event
    settled = marks.settled_in(db, memory, event["id"])
    touched: set[int] = set()
    # A message that retention has emptied cannot be read again, so its notes stay as they are.
    for message in event["messages"] if again else ():
        if message["content"] and message["id"] not in settled:
            touched |= statements.withdraw_message(db, memory, event["id"], message["id"])
    for position, finding in enumerate(extraction.findings if speaks_for_user(event) else (), first_position):
        statement = _statement(event, finding, position)
        if statement.key not in settled:
            tags = _tags(finding, extraction.readings[finding.message].concepts)
            note = _note_for(db, memory, finding, statement, tags)
            statements.add(db, note, [statement])
            touched.add(note.id)
    statements.refresh(db, touched)


def erase(
    db: Connection,
    memory: int,
    *,
    messages: Collection[marks.MessageName] = (),
    event_id: str | None = None,
    session: str | None = None,
    note_id: str | None = None,
    mentions: Callable[[str], bool] | None = None,
) -> int:
    """Erase the notes that are selected, or that rest only on what is, and return how many went."""
    touched: set[int] = set()
    for name in messages:
        touched |= statements.withdraw_message(db, memory, name.event, name.message)
    if event_id is not None:
        touched |= statements.withdraw_event(db, memory, event_id)
    if session is not None:
        touched |= statements.withdraw_session(db, memory, session)
    erased = statements.refresh(db, touched) + summaries.retract(db, memory, {name.day for name in messages})
    if mentions is not None:
        erased += _dismiss(
            db, memory, [note for note in rows.of_memory(db, memory) if any(map(mentions, note.texts()))]
        )
    if note_id is not None and (note := rows.by_key(db, memory, note_id)):
        erased += _dismiss(db, memory, [note])
    return erased


def has_older(db: Connection, memory: int, before: int) -> bool:
    return statements.any_older(db, memory, before) or bool(summaries.older_than(db, memory, before))


def erase_older(db: Connection, memory: int, before: int) -> int:
    """Erase what was derived from old messages that are not here, as an import can bring it without them."""
    unsupported = statements.refresh(db, statements.withdraw_older(db, memory, before))
    return unsupported + statements.remove(db, summaries.older_than(db, memory, before))


def reembed(db: Connection, embed: Embed) -> None:
    after = 0
    while batch := rows.after_row(db, after, limit=REEMBED_BATCH):
        vectors = embed([gist(note) for note in batch])
        for note, vector in zip(batch, vectors.astype("<f2"), strict=True):
            rows.set_vector(db, note.id, vector.tobytes())
        after = batch[-1].id


def speaks_for_user(event: Event) -> bool:
    """A contribution is another user's. Where several speak, there is no telling whose tastes are whose."""
    speakers = {message["name"] for message in event["messages"] if message["role"] == "user"} - {None}
    return "author" not in event and len(speakers) <= 1


def _statement(event: Event, finding: Finding, position: int) -> Statement:
    message = event["messages"][finding.message]["id"]
    at, submitted = parse_time(event["at"]), parse_time(event["submitted"])
    return Statement(event["id"], message, event["session"], at, submitted, position)


def _tags(finding: Finding, concepts: Sequence[str]) -> list[str]:
    """What its details name or, failing that, those concepts of its message that it mentions."""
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
    if known := next(iter(statements.twins(db, note)), None) or rows.by_key(db, memory, note.key):
        return known
    rows.write(db, note, finding.vector)
    return note


def _dismiss(db: Connection, memory: int, notes: Collection[StoredNote]) -> int:
    """Remove notes so that neither reading their messages again nor summarising them brings them back."""
    days: set[int] = set()
    for note in notes:
        statements.settle_sources(db, note.id)
        days |= marks.withhold(db, note.id)
    return statements.remove(db, notes) + summaries.retract(db, memory, days)

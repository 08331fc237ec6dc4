"""How a note came to say what it does: each time that its subject was stated, edited or retired."""

from collections.abc import Iterator
from sqlite3 import Connection
from typing import Literal, NamedTuple

from producer.contract.times import parse_time
from resonance_worker.notes import rows, statements
from resonance_worker.rules.note_kinds import claim_of, kind_named
from resonance_worker.rules.notes import CORRECTED_AT, REPLACED_BY, Statement, StoredNote

Happening = Literal["said", "saved", "summarised", "edited", "retired"]


class Step(NamedTuple):
    """`content` is what `note` said from then on, or None where an edit has replaced a caller's words."""

    at: int
    what: Happening
    note: StoredNote
    content: str | None
    statement: Statement | None = None


def timeline(db: Connection, note: StoredNote) -> list[Step]:
    """Latest first, with the notes that it replaced or that replaced it."""
    if note.corrected_to:
        note = rows.by_key(db, note.memory, note.corrected_to) or note
    steps = [step for one in _on_same_subject(db, note) for step in _steps(db, one)]
    return sorted(steps, key=_order)[::-1]


def edited_at(db: Connection, note: StoredNote) -> int | None:
    """When a caller last changed its words. Completing, pinning or tagging it does not count."""
    return max([note.reworded, note.corrected, *map(_replaced_at, rows.former_versions(db, [note]))]) or None


def _order(step: Step) -> tuple[int, int, int]:
    said = step.statement
    return (step.at, said.submitted, said.position) if said else (step.at, step.at, 0)


def _on_same_subject(db: Connection, note: StoredNote) -> list[StoredNote]:
    if kind_named(note.kind).displaces:
        return _chain(note, [one for one in rows.of_kind(db, note.memory, note.kind) if not one.corrected_to])
    claim = claim_of(note)
    return (claim and rows.on_subject(db, note.memory, claim.subject)) or [note]


def _chain(note: StoredNote, of_kind: list[StoredNote]) -> list[StoredNote]:
    """The notes whose replacements lead to the same one as this note's do."""
    successors = {one.key: str(one.details.get(REPLACED_BY, "")) for one in of_kind}

    def last(key: str) -> str:
        seen = {key}
        while (later := successors.get(key, "")) and later not in seen:
            seen.add(key := later)
        return key

    end = last(note.key)
    return [one for one in of_kind if last(one.key) == end] or [note]


def _steps(db: Connection, note: StoredNote) -> Iterator[Step]:
    formers = sorted(rows.former_versions(db, [note]), key=_replaced_at)
    # Of the versions that rest on a message, the first is the one that it stated.
    stated = {said[:2]: one.content for one in reversed(formers) for said in statements.of_note(db, one.id)}
    edited = edited_at(db, note)
    for said in statements.of_note(db, note.id):
        as_now = None if edited and said.submitted < edited else note.content
        yield Step(said.at, "said" if said.event else "saved", note, stated.get(said[:2], as_now), said)
    if note.origin == "scheduler":
        yield Step(note.submitted, "summarised", note, None if edited else note.content)
    edits = dict(zip(map(_replaced_at, formers), [*formers, note][1:], strict=True))
    for at, version in (edits | ({edited: note} if edited else {})).items():
        yield Step(at, "edited", note, version.content)
    if note.retired:
        yield Step(note.retired, "retired", note, note.content)


def _replaced_at(former: StoredNote) -> int:
    return parse_time(former.details.get(CORRECTED_AT) or former.public()["at"])

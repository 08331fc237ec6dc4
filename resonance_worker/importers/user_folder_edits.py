"""Turning what a person has written in a user's folder into records for `notes/restore`."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from typing import Any

from producer.contract.errors import InvalidInputError
from producer.contract.times import format_time, now
from resonance_worker.notes.views import preferences_by_category, profile_of
from resonance_worker.rules.note_kinds import STANCES, usual_importance, usual_tags, wording

Record = dict[str, Any]

_SPELLINGS = {
    "content": ("content", "summary", "mood", "text", "note"),
    "at": ("timestamp", "at", "created", "date"),
    "tags": ("tags", "topics"),
    "category": ("category",),
    "importance": ("importance",),
    "context": ("context",),
}
_DETAILS = {
    "due_date": "due",
    "priority": "priority",
    "completed": "completed",
    "date": "date",
    "intensity": "intensity",
}


def as_record(entry: Record, kind: str, *, saved: int) -> Record:
    """An exported record as it is, and a plain entry, such as a `MemoryEntry`'s dict, as a new note."""
    if "type" in entry and "statements" in entry:
        return entry
    given = {name: next(filter(None, map(entry.get, names)), None) for name, names in _SPELLINGS.items()}
    details = {
        name: entry[spelling] for spelling, name in _DETAILS.items() if entry.get(spelling) is not None
    }
    fields = {name: value for name, value in given.items() if value is not None}
    return {
        "type": "note",
        "id": _id(kind, entry),
        "kind": kind,
        "at": _time(saved),
        **fields,
        "details": details,
    }


def reconciled(
    history: list[Record], plain: Mapping[str, Record], saved: int
) -> tuple[list[Record], list[Record]]:
    """The marks and notes that give the values in `plain`: the profile and the preferences, by kind."""
    try:
        wanted = {_key(*entry): entry for kind, values in plain.items() for entry in _entries(kind, values)}
        shown = [(note, key) for note in history if note["kind"] in plain and (key := _shown_as(note))]
        removed = [note for note, key in shown if key not in wanted]
        # With a value gone and no other in its place, an older one would become current again.
        gone = [
            note for note in history if any(note is one or _preceded(note, one, plain) for one in removed)
        ]
        known = {key for _, key in shown}
        added = [_note(*entry, saved) for key, entry in wanted.items() if key not in known]
        return [mark for note in gone for mark in _settled(note)], [
            n for n in history if n not in gone
        ] + added
    except (KeyError, TypeError, AttributeError):
        raise InvalidInputError(
            "A file in profile/ does not have the shape that `resonance export` gives it."
        ) from None


def _entries(kind: str, values: Record) -> Iterator[tuple[str, str, Record]]:
    for category, held in values.items():
        if kind == "profile":
            several = {"many": True} if isinstance(held, list) else {}
            yield from (
                (kind, category, {"value": value, **several})
                for value in (held if several else [held])
                if value not in (None, "")
            )
            continue
        for stance, items in held.items():
            if stance not in STANCES or not isinstance(items, list):
                raise InvalidInputError(
                    f"In preferences.json, each category has lists named {', '.join(STANCES)}."
                )
            yield from ((kind, category, {"item": item, "stance": stance}) for item in items)


def _key(kind: str, category: str, details: Record) -> str:
    return json.dumps([kind, category, details.get("value"), details.get("item"), details.get("stance")])


def _shown_as(note: Record) -> str | None:
    values = profile_of([note]) if note["kind"] == "profile" else preferences_by_category([note])
    return next((_key(*entry) for entry in _entries(note["kind"], values)), None)


def _preceded(note: Record, removed: Record, plain: Mapping[str, Record]) -> bool:
    if note["kind"] != removed["kind"] or note["current"]:
        return False
    if note["kind"] == "profile":
        return bool(note["category"] == removed["category"] and not plain["profile"].get(note["category"]))
    return str(note["details"].get("item")).casefold() == str(removed["details"]["item"]).casefold()


def _settled(note: Record) -> Iterator[Record]:
    """Marks that keep extraction from finding a removed value again in the chats."""
    for one in note["statements"]:
        if one["event_id"]:
            yield {"type": "mark", "event_id": one["event_id"], "message_id": one["id"], "settled": True}


def _note(kind: str, category: str, details: Record, saved: int) -> Record:
    return {
        "type": "note",
        "id": _id(kind, [category, details]),
        "kind": kind,
        "content": wording(kind, category, details),
        "category": category,
        "importance": usual_importance(kind, category, details),
        "tags": usual_tags(category, details),
        "details": details,
        "at": _time(saved),
    }


def _time(saved: int) -> str:
    """An entry without a time of its own dates from when its file was saved."""
    return format_time(min(saved, now()))


def _id(kind: str, entry: object) -> str:
    return hashlib.sha256(json.dumps([kind, entry], sort_keys=True).encode()).hexdigest()[:32]

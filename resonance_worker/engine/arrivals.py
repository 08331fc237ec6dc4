"""An extraction as another memory gets it: contributed, merged, or in the place of an earlier version."""

from collections.abc import Sequence
from dataclasses import replace

import orjson

from producer.contract.events import Author
from producer.contract.times import format_time
from resonance_worker.engine.time_zones import with_dates_reread
from resonance_worker.journal.contributions import message_key
from resonance_worker.journal.events import HeldEvent
from resonance_worker.rules.records import Extraction


def readdressed(extraction: Extraction, user: str, key: str) -> Extraction:
    event, old = extraction.event.copy(), extraction.event["id"]
    event["user"], event["id"] = user, key
    event["messages"] = [{**one, "id": message_key(one["id"], old, key)} for one in event["messages"]]
    return replace(extraction, event=event)


def contributed(extraction: Extraction, shared: str) -> Extraction:
    """It counts at the shared memory's own generation, and makes no notes there."""
    event = extraction.event.copy()
    event["author"], event["user"] = Author(user=event["user"], id=event["id"]), shared
    event.pop("generation", None)
    return replace(extraction, event=event, findings=[])


def in_place_of(extraction: Extraction, old: HeldEvent, shared: Sequence[str]) -> Extraction:
    """A correction keeps what it does not state, or it would outrank what was said after the original."""
    event = extraction.event.copy()
    event["shared"] = list(dict.fromkeys([*shared, *event.get("shared", ())]))
    if "title" in event:
        return replace(extraction, event=event)
    event["session"] = event["session"] or old.session
    event["metadata"] = event["metadata"] or orjson.loads(old.metadata)
    event.setdefault("generation", old.generation)
    if event["at"] == event["submitted"]:
        event["at"] = format_time(old.at)
    if old.time_zone:
        event.setdefault("time_zone", old.time_zone)
    return with_dates_reread(replace(extraction, event=event))

"""Giving a user's events to shared memories, each of which holds rows of its own for them."""

from collections.abc import Sequence
from sqlite3 import Connection

from producer.contract.events import Event
from producer.contract.times import parse_time
from resonance_worker.agent_stores import AgentStores
from resonance_worker.engine import arrivals
from resonance_worker.engine.admission import Admission
from resonance_worker.engine.storing import store
from resonance_worker.journal import contributions, memories, merges
from resonance_worker.rules.records import Extraction


def share(stores: AgentStores, db: Connection, stored: Sequence[Extraction]) -> None:
    """For events that their user's own memory has just taken, so that a repeat shares nothing."""
    given: dict[str, list[Extraction]] = {}
    for extraction in stored:
        for name in _shared_with(db, extraction.event):
            contribution = arrivals.contributed(extraction, name)
            if not is_held(db, contribution.event):
                given.setdefault(name, []).append(contribution)
    for name, theirs in given.items():
        contribute(stores, db, name, theirs)


def _shared_with(db: Connection, event: Event) -> list[str]:
    """A shared memory may have been merged since it was named."""
    named = event.get("shared", ())
    found = ((name, merges.taking(db, name, parse_time(event["submitted"]))) for name in named)
    present = dict.fromkeys(merge.into if merge else name for name, merge in found)
    return [name for name in present if name is not None and name != event["user"]]


def is_held(db: Connection, contribution: Event) -> bool:
    author = contribution["author"]
    held = contributions.of_author(db, author["user"], [author["id"]])
    return any(one.user == contribution["user"] for one in held)


def contribute(
    stores: AgentStores, db: Connection, name: str, given: Sequence[Extraction]
) -> list[Extraction]:
    """Store what the shared memory's own erasures leave of these. Two authors may have used one id."""
    admitted = list(filter(None, map(Admission(stores, db, name).surviving, given)))
    if not admitted:
        return []
    memory = memories.ensure(db, name)
    by_key: dict[str, Extraction] = {}
    for extraction in admitted:
        key = contributions.free_key(db, extraction.event["id"], memory.id, besides=by_key)
        by_key[key] = arrivals.readdressed(extraction, name, key)
    return store(stores, db, name, list(by_key.values()))

"""Storing extracted events: any number of deliveries, one effect."""

from collections import Counter
from collections.abc import Mapping, Sequence
from sqlite3 import Connection
from typing import Literal, NamedTuple

from producer.contract.events import Event
from producer.contract.exchange_ids import is_from_history
from producer.contract.times import parse_time
from resonance_worker.agent_stores import AgentStores
from resonance_worker.engine import arrivals, sharing
from resonance_worker.engine.admission import Admission, is_covered
from resonance_worker.engine.forget import erase_events
from resonance_worker.engine.storing import store
from resonance_worker.journal import clock_settings, contributions, events, memories, merges, messages
from resonance_worker.journal.events import HeldEvent
from resonance_worker.journal.merges import Merge
from resonance_worker.journal.tombstones import Tombstones
from resonance_worker.rules.records import Extraction


class Outcome(NamedTuple):
    status: Literal["stored", "repeat", "erased"]
    concepts: int = 0
    pairs: int = 0


def apply(stores: AgentStores, extractions: Sequence[Extraction]) -> list[Outcome]:
    """One transaction: when this returns, all of them are on disk."""
    # An event's second copy goes in its user's second round, and so finds the first in the journal.
    rounds: dict[tuple[str, int], dict[int, Extraction]] = {}
    copies: Counter[tuple[str, str]] = Counter()
    outcomes: dict[int, Outcome] = {}
    with stores.journal.write() as db:
        _check_embedder(stores, db, extractions)
        clock_settings.note(db)
        for place, extraction in enumerate(extractions):
            event = extraction.event
            if "author" in event:
                outcomes[place] = _apply_contribution(stores, db, extraction)
            elif merge := merges.taking(db, event["user"], parse_time(event["submitted"])):
                outcomes[place] = _apply_merged(stores, db, extraction, merge)
            else:
                copies[event["user"], event["id"]] += 1
                rounds.setdefault((event["user"], copies[event["user"], event["id"]]), {})[place] = extraction
        for (user, _), theirs in rounds.items():
            outcomes |= _apply_for(stores, db, user, theirs)
    stores.notify()
    return [outcomes[place] for place in range(len(extractions))]


def is_erased(stores: AgentStores, event: Event) -> bool:
    """Whether a `forget` covers any of an event that has not been extracted."""
    with stores.journal.read() as db:
        merge = merges.taking(db, event["user"], parse_time(event["submitted"]))
        if merge and (
            merge.into is None or is_covered(Tombstones(db, merge.into), event, joined=merge.joined)
        ):
            return True
        if (author := event.get("author")) and is_covered(Tombstones(db, author["user"]), event):
            return True
        return is_covered(Tombstones(db, event["user"]), event)


def _check_embedder(stores: AgentStores, db: Connection, extractions: Sequence[Extraction]) -> None:
    passages = (
        (one, passage) for one in extractions for reading in one.readings for passage in reading.passages
    )
    for name, dimensions in {(one.embedder, len(passage.vector) // 2) for one, passage in passages}:
        stores.check_embedder(name, dimensions)
        stores.record_embedder(db, name, dimensions)


def _apply_for(
    stores: AgentStores,
    db: Connection,
    user: str,
    extractions: Mapping[int, Extraction],
    *,
    sent_as: str | None = None,
    joined: int | None = None,
) -> dict[int, Outcome]:
    """For events whose ids all differ."""
    admission, held = (
        Admission(stores, db, user, joined=joined),
        _held(db, user, [one.event for one in extractions.values()]),
    )
    outcomes, fresh, outdated = {}, [], []
    for place, extraction in extractions.items():
        old = held.get(extraction.event["id"])
        replaced = old if old and _supersedes(extraction.event, old) else None
        surviving, is_stored = admission.admit(extraction, is_stored=old is not replaced)
        outcomes[place] = Outcome("repeat", len(extraction.concepts)) if is_stored else _outcome(surviving)
        if surviving and replaced:
            shared = [one.user for one in contributions.of_author(db, user, [replaced.key])]
            fresh.append(arrivals.in_place_of(surviving, replaced, shared))
            outdated.append(replaced.row)
        elif surviving and not is_stored:
            fresh.append(surviving)
    if outdated:
        erase_events(stores, db, memories.ensure(db, user), outdated)
    if fresh:
        sharing.share(stores, db, store(stores, db, user, fresh, sent_as=sent_as))
    return outcomes


def _outcome(surviving: Extraction | None) -> Outcome:
    return (
        Outcome("stored", len(surviving.concepts), len(surviving.pairs)) if surviving else Outcome("erased")
    )


def _supersedes(event: Event, old: HeldEvent) -> bool:
    """Only a later version does, so the order and the number of deliveries make no difference."""
    return "replace" in event and parse_time(event["submitted"]) > old.submitted


def _held(db: Connection, user: str, arriving: Sequence[Event]) -> dict[str, HeldEvent]:
    """The stored versions of these events. Another event that came from elsewhere gives up its id."""
    if (memory := memories.find(db, user)) is None:
        return {}
    by_key = {event["id"]: event for event in arriving}
    held = events.held(db, memory.id, by_key)
    for key, old in list(held.items()):
        if old.sent_as is not None and not _is_same(db, by_key[key], old):
            contributions.rename(
                db, memory.id, key, contributions.free_key(db, key, memory.id, besides=by_key)
            )
            del held[key]
    return held


def _is_same(db: Connection, event: Event, old: HeldEvent) -> bool:
    """A caller may send a merged event again under its new owner, or may number each user's events from 1."""
    if old.author is not None:
        return False
    texts = {"", *(message["content"] for message in event["messages"])}
    return "replace" in event or texts.issuperset(messages.texts_in(db, [old.row]).values())


def _apply_contribution(stores: AgentStores, db: Connection, extraction: Extraction) -> Outcome:
    """From an export of a shared memory."""
    event = extraction.event
    if sharing.is_held(db, event):
        return Outcome("repeat", len(extraction.concepts))
    author = event["author"]
    original = arrivals.readdressed(extraction, author["user"], author["id"])
    surviving = Admission(stores, db, author["user"]).surviving(original)
    given = [arrivals.readdressed(surviving, event["user"], event["id"])] if surviving else []
    return _outcome(next(iter(sharing.contribute(stores, db, event["user"], given)), None))


def _apply_merged(stores: AgentStores, db: Connection, extraction: Extraction, merge: Merge) -> Outcome:
    """For an event that was on its way when its user was merged."""
    event = extraction.event
    surviving, _ = Admission(stores, db, event["user"]).admit(extraction, is_stored=False)
    if surviving is None or merge.into is None:
        return Outcome("erased")
    tombstones, into = Tombstones(db, event["user"]), memories.ensure(db, merge.into)
    if tombstones.has("moved", event["id"], parse_time(event["submitted"])):
        key = contributions.merged_as(db, into.id, event["id"]) if "replace" in event else None
        if key is None:
            return Outcome("repeat", len(extraction.concepts))
    else:
        tombstones.add("moved", [event["id"]], merge.until)
        key = event["id"] if is_from_history(event) else contributions.free_key(db, event["id"], into.id)
    moved = arrivals.readdressed(surviving, into.user, key)
    return _apply_for(stores, db, into.user, {0: moved}, sent_as=event["id"], joined=merge.joined)[0]

"""What erasures leave of an event that arrives after them.

Any event yields to an erasure that came after it was submitted. An exchange of a history also yields to an
earlier one, since histories are sent again and again, unless its history shows that it was said once more.
"""

from sqlite3 import Connection

from producer.contract import times
from producer.contract.events import Event
from producer.contract.exchange_ids import (
    first_id,
    growing_ids,
    is_from_history,
    occurrence_in,
    repetition_of,
)
from producer.contract.times import parse_time
from resonance_worker.agent_stores import AgentStores
from resonance_worker.engine.forget import erase_events
from resonance_worker.journal import erasures, events, memories, messages
from resonance_worker.journal.tombstones import Tombstones
from resonance_worker.rules.erasure import without_messages
from resonance_worker.rules.records import Extraction

_MOST_OVERTAKEN = 3600 * times.SECOND
"""An original that seems older may be from a clock that was set back, and must not take what is stored."""


class Admission:
    """For one user's events, in the transaction that stores them. A merge made them theirs at `joined`."""

    def __init__(self, stores: AgentStores, db: Connection, user: str, *, joined: int | None = None) -> None:
        self._stores, self._db, self._user, self._joined = stores, db, user, joined
        self._tombstones = Tombstones(db, user)
        self._memory = memories.find(db, user)

    def admit(self, extraction: Extraction, *, is_stored: bool) -> tuple[Extraction | None, bool]:
        """What may be stored of it, and whether the event that has its id is still stored."""
        surviving, is_stored = self._admit(extraction, is_stored=is_stored)
        if surviving and not is_stored and "formerly" in extraction.event:
            return self._new_since_former(extraction.event, surviving)
        return surviving, is_stored

    def _new_since_former(self, event: Event, surviving: Extraction) -> tuple[Extraction | None, bool]:
        """An earlier version may have stored or erased this exchange under another id."""
        former = event["formerly"]
        is_erased = any(self._tombstones.ever("event", key) for key in former)
        held = [
            position
            for key, positions in former.items()
            if self._stored_messages(key)
            for position in positions
        ]
        if not is_erased and (new := _without_those(event, held, surviving)):
            return new, False
        # Whoever waits for this id learns that it will not come.
        self._drop(event)
        return None, not is_erased

    def _admit(self, extraction: Extraction, *, is_stored: bool) -> tuple[Extraction | None, bool]:
        event = extraction.event
        is_anew = self._is_said_anew(event)
        if not self._tombstones.exist:
            return extraction, is_stored
        if is_stored and not (is_from_history(event) and self._displaces(extraction, is_anew=is_anew)):
            return None, True
        surviving = self.surviving(extraction, is_anew=is_anew)
        if surviving and not is_anew and is_from_history(event):
            surviving = self._not_erased_before(event, surviving)
        if surviving is None:
            self._drop(event)
        return surviving, False

    def _drop(self, event: Event) -> None:
        submitted = parse_time(event["submitted"])
        self._tombstones.add_events({event["id"]: submitted}, submitted)

    def _is_said_anew(self, event: Event) -> bool:
        """True once for each repetition, so that a history which ends in one can be sent again too."""
        name = repetition_of(event)
        if name is None or self._tombstones.ever("repetition", name):
            return False
        self._tombstones.add("repetition", [name], 0)
        return True

    def surviving(self, extraction: Extraction, *, is_anew: bool = False) -> Extraction | None:
        event, tombstones = extraction.event, self._tombstones
        submitted = self._joined or parse_time(event["submitted"])
        # Each copy that is dropped renews the event's tombstone, and one may overtake what was said anew.
        if tombstones.covers(submitted, session=event["session"], event=None if is_anew else event["id"]) or (
            is_anew and tombstones.has("named event", event["id"], submitted)
        ):
            return None
        said = zip(event["messages"], extraction.readings, strict=True)
        erased = [
            position
            for position, (message, reading) in enumerate(said)
            if tombstones.covers_text(submitted, [message["content"], *reading.concepts])
            or tombstones.covers_message(submitted, event["id"], message["id"])
        ]
        paired = (one for pair in event.get("pairs", ()) for one in pair)
        if not erased and not tombstones.covers_text(submitted, paired):
            return extraction
        return _without(extraction, erased)

    def _not_erased_before(self, event: Event, surviving: Extraction) -> Extraction | None:
        if any(self._tombstones.ever("event", key) for key in (event["id"], first_id(event["id"]))):
            return None
        return _without_those(event, self._erased_opening(event), surviving)

    def _erased_opening(self, event: Event) -> list[int]:
        """It had other ids before it was complete and when it first occurred, which may have been erased."""
        earlier = list(enumerate(growing_ids(event["messages"][:-1], event["session"]), 1))
        if (first := first_id(event["id"])) != event["id"]:
            earlier.append((len(event["messages"]), first))
        for length, key in reversed(earlier):
            if kept := self._stored_messages(key):
                places = {one.removeprefix(f"{key}:").partition(":")[0] for one in kept}
                return [position for position in range(length) if str(position) not in places]
            if self._tombstones.ever("event", key):
                return list(range(length))
        return []

    def _displaces(self, extraction: Extraction, *, is_anew: bool) -> bool:
        """Erase the stored copy of an exchange, if this one shows that it holds too little or too much."""
        surviving = self.surviving(extraction, is_anew=is_anew)
        if self._memory is None or (surviving is extraction and not is_anew):
            return False
        key, memory = extraction.event["id"], self._memory.id
        held, due = self._stored_messages(key), len(surviving.readings) if surviving else 0
        is_late_copy = due < len(held) and self._was_overtaken(extraction.event, memory, held)
        if not is_late_copy and not (is_anew and due > len(held)):
            return False
        erased, _ = erase_events(
            self._stores, self._db, self._memory, events.select(self._db, memory, key=key)
        )
        if is_late_copy:
            erasures.add(self._db, "late_copy", self._user, erased, at=times.steady())
        return True

    def _was_overtaken(self, original: Event, memory: int, held: list[str]) -> bool:
        """By a copy that was sent after the erasure, and landed since the store had not seen the exchange."""
        key = original["id"]
        # A copy that a fast clock stamped was not sent later than now.
        copied = min(events.submitted_of(self._db, memory, key), times.steady())
        lead = copied - parse_time(original["submitted"])
        is_known = self._tombstones.ever("event", key) or occurrence_in(key, held[0]) > 1
        return lead <= _MOST_OVERTAKEN and not is_known

    def _stored_messages(self, key: str) -> list[str]:
        return messages.keys_in(self._db, self._memory.id, key) if self._memory else []


def _without_those(event: Event, positions: list[int], surviving: Extraction) -> Extraction | None:
    """`positions` are those in `event`, of which `surviving` may have lost messages already."""
    gone = {event["messages"][position]["id"] for position in positions}
    places = [place for place, one in enumerate(surviving.event["messages"]) if one["id"] in gone]
    return _without(surviving, places) if places else surviving


def _without(extraction: Extraction, positions: list[int]) -> Extraction | None:
    return without_messages(extraction, positions) if len(positions) < len(extraction.readings) else None


def is_covered(tombstones: Tombstones, event: Event, *, joined: int | None = None) -> bool:
    """Whether an erasure takes any of an event, as far as can be told without extracting it."""
    submitted, said = joined or parse_time(event["submitted"]), event["messages"]
    return (
        tombstones.covers(submitted, session=event["session"], event=event["id"])
        or tombstones.covers_text(submitted, (message["content"] for message in said))
        or any(tombstones.covers_message(submitted, event["id"], message["id"]) for message in said)
        or is_sent_again(tombstones, event)
    )


def is_sent_again(tombstones: Tombstones, event: Event) -> bool:
    """Whether it is an erased exchange of a history, with no sign of having been said anew."""
    name = repetition_of(event)
    return (
        tombstones.ever("event", event["id"])
        and is_from_history(event)
        and (name is None or tombstones.ever("repetition", name))
    )


def keep_out(stores: AgentStores, event: Event) -> None:
    """For an erased event that is dropped before it reaches the store, and whose history may come again."""
    if is_from_history(event):
        submitted = parse_time(event["submitted"])
        with stores.journal.write() as db:
            tombstones = Tombstones(db, event["user"])
            tombstones.add_events({event["id"]: submitted}, submitted)
            tombstones.add("repetition", filter(None, [repetition_of(event)]), 0)

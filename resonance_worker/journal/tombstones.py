"""What was forgotten, as salted hashes, so that writes still on their way can be dropped."""

import hashlib
from collections.abc import Iterable, Mapping
from sqlite3 import Connection
from typing import Literal, NamedTuple

from producer.contract import times
from resonance_worker.journal import clock_settings, meta
from resonance_worker.rules.cutoff import Moment, precedes
from resonance_worker.rules.erasure import phrases

Kind = Literal[
    "user",
    "session",
    "event",  # erased by any selector, or dropped on arrival
    "named event",  # erased by its id
    "delivery",  # an erased event's id and stamp, where a clock that ran ahead gave the stamp
    "repetition",  # not an erasure: an exchange that occurs again in its history has been seen that often
    "moved",  # not an erasure: a merge has taken this event to another memory
    "message",
    "concept",
    "note",
]

_NEVER = -(2**63)


class _Tombstone(NamedTuple):
    until: int
    written: Moment | None

    @property
    def is_ahead(self) -> bool:
        """Whether its stamp lay in the future when it was written."""
        return self.written is not None and self.until > self.written.time + times.SKEW


class Tombstones:
    """One user's tombstones. A concept's value is its phrase."""

    def __init__(self, db: Connection, user: str) -> None:
        self._db = db
        self._user = user
        self._newest: int = meta.get(db, "tombstones_until", _NEVER)
        self._salt: bytes | None = None
        # It may read a file, which must not come between the readings of the two clocks.
        self._boot = clock_settings.boot()

    @property
    def exist(self) -> bool:
        """Whether the agent has any, for this user or another."""
        return self._newest > _NEVER

    def add(self, kind: Kind, values: Iterable[str], until: int) -> None:
        values, written = list(values), Moment(times.stamp(), self._boot, times.uptime())
        clock_settings.note(self._db)
        self._db.executemany(
            """INSERT INTO tombstones VALUES (?, ?, ?, ?, ?) ON CONFLICT DO UPDATE
               SET until = max(until, excluded.until),
                   written = excluded.written, boot = excluded.boot, uptime = excluded.uptime""",
            [(self._digest(kind, value), until, *written) for value in values],
        )
        self._newest = max(self._newest, until)
        meta.put(self._db, "tombstones_until", self._newest)
        if kind == "concept":
            widths = {*meta.get(self._db, "tombstone_widths", []), *(len(value.split()) for value in values)}
            meta.put(self._db, "tombstone_widths", sorted(widths))

    def add_events(self, gone: Mapping[str, int], until: int) -> None:
        """Events by id, with their `submitted`. A caller who waits for one learns that it will not come."""
        self.add("event", gone, until)
        # One that a faster clock stamped would otherwise come back with its next delivery.
        covered = min(until, times.surely_past())
        for key, stamped in gone.items():
            if stamped > covered:
                self.add("event", [key], stamped)
                self.add("delivery", [f"{key}:{stamped}"], stamped)

    def add_message(self, event: str | None, message: str, until: int) -> None:
        """Of this event, or of any."""
        self.add("message", [f"{event or ''}\0{message}"], until)

    def covers_message(self, submitted: int, event: str, message: str) -> bool:
        return any(self.has("message", f"{within}\0{message}", submitted) for within in ("", event))

    def covers(self, submitted: int, *, session: str | None = None, event: str | None = None) -> bool:
        """Whether the whole user, this session or this event was forgotten after `submitted`."""
        return submitted <= self._newest and (
            self.has("user", "", submitted)
            or (session is not None and self.has("session", session, submitted))
            or (event is not None and self._covers_event(event, submitted))
        )

    def _covers_event(self, key: str, submitted: int) -> bool:
        # Each copy that is dropped writes this one again, so if it is ahead, it does not date the erasure.
        found = self._find("event", key)
        if found and (found.is_ahead or found.until > self._present_by(submitted) + times.SKEW):
            found = None
        return (
            (found is not None and self._came_before(submitted, found))
            or self.has("named event", key, submitted)
            or self.ever("delivery", f"{key}:{submitted}")
        )

    def covers_text(self, submitted: int, texts: Iterable[str]) -> bool:
        """Whether any of `texts` mentions a concept that was forgotten after `submitted`."""
        if submitted > self._newest:
            return False
        widths = meta.get(self._db, "tombstone_widths", [])
        runs = {run for text in texts for run in phrases(text, widths)} if widths else ()
        return any(self.has("concept", run, submitted) for run in runs)

    def has(self, kind: Kind, value: str, submitted: int) -> bool:
        if submitted > self._newest or (found := self._find(kind, value)) is None:
            return False
        # Whoever waits for an event that was dropped asks by the clock that stamped it.
        if kind == "event" and found.is_ahead:
            return submitted <= found.until
        return self._came_before(submitted, found)

    def _came_before(self, submitted: int, erasure: _Tombstone) -> bool:
        present = Moment(self._present_by(submitted), self._boot, times.uptime())
        return precedes(submitted, erasure.until, erasure.written, present)

    def _present_by(self, stamp: int) -> int:
        return times.nearest_reading(stamp, clock_settings.lately(self._db))

    def ever(self, kind: Kind, value: str) -> bool:
        return self.exist and self._find(kind, value) is not None

    def _find(self, kind: Kind, value: str) -> _Tombstone | None:
        query = "SELECT until, written, boot, uptime FROM tombstones WHERE digest = ?"
        if (row := self._db.execute(query, (self._digest(kind, value),)).fetchone()) is None:
            return None
        return _Tombstone(row[0], None if row[1] is None else Moment(*row[1:]))

    @property
    def subject(self) -> bytes:
        """Stands for the user where their name must not."""
        return self._digest("subject", "")

    def _digest(self, kind: str, value: str) -> bytes:
        self._salt = self._salt or bytes.fromhex(meta.get(self._db, "salt"))
        named = f"{kind}:{len(self._user)}:{self._user}:{value}"
        return hashlib.blake2b(named.encode(errors="replace"), key=self._salt, digest_size=16).digest()


def erased_since(db: Connection, moment: int) -> bool:
    """Whether anything of any user has been forgotten since."""
    return db.execute("SELECT 1 FROM tombstones WHERE until >= ? LIMIT 1", (moment,)).fetchone() is not None

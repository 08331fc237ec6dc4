"""What was forgotten, as salted hashes, so that writes still on their way can be dropped."""

import hashlib
from collections.abc import Iterable
from sqlite3 import Connection
from typing import Literal

from resonance_worker.journal import meta
from resonance_worker.rules.erasure import phrases

Kind = Literal["user", "session", "event", "concept", "note"]


class Tombstones:
    """One user's tombstones. A concept's value is its phrase."""

    def __init__(self, db: Connection, user: str) -> None:
        self._db = db
        self._user = user
        self._newest: int = meta.get(db, "tombstones_until", -(2**63))
        self._salt: bytes | None = None

    def add(self, kind: Kind, values: Iterable[str], until: int) -> None:
        values = list(values)
        self._db.executemany(
            """INSERT INTO tombstones VALUES (?, ?)
               ON CONFLICT DO UPDATE SET until = max(until, excluded.until)""",
            [(self._digest(kind, value), until) for value in values],
        )
        self._newest = max(self._newest, until)
        meta.put(self._db, "tombstones_until", self._newest)
        if kind == "concept":
            widths = {*meta.get(self._db, "tombstone_widths", []), *(len(value.split()) for value in values)}
            meta.put(self._db, "tombstone_widths", sorted(widths))

    def covers(self, submitted: int, *, session: str | None = None, event: str | None = None) -> bool:
        """Whether the whole user, this session or this event was forgotten after `submitted`."""
        return (
            self.has("user", "", submitted)
            or (session is not None and self.has("session", session, submitted))
            or (event is not None and self.has("event", event, submitted))
        )

    def covers_text(self, submitted: int, texts: Iterable[str]) -> bool:
        """Whether any of `texts` mentions a concept that was forgotten after `submitted`."""
        if submitted > self._newest:
            return False
        widths = meta.get(self._db, "tombstone_widths", [])
        runs = {run for text in texts for run in phrases(text, widths)} if widths else ()
        return any(self.has("concept", run, submitted) for run in runs)

    def has(self, kind: Kind, value: str, submitted: int) -> bool:
        if submitted > self._newest:
            return False
        query = "SELECT 1 FROM tombstones WHERE digest = ? AND until >= ?"
        return self._db.execute(query, (self._digest(kind, value), submitted)).fetchone() is not None

    def _digest(self, kind: Kind, value: str) -> bytes:
        self._salt = self._salt or bytes.fromhex(meta.get(self._db, "salt"))
        named = f"{kind}:{len(self._user)}:{self._user}:{value}"
        return hashlib.blake2b(named.encode(errors="replace"), key=self._salt, digest_size=16).digest()


def erased_since(db: Connection, moment: int) -> bool:
    """Whether anything of any user has been forgotten since."""
    return db.execute("SELECT 1 FROM tombstones WHERE until >= ? LIMIT 1", (moment,)).fetchone() is not None

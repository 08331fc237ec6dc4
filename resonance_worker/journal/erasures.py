"""The record of each erasure: when, by what kind of selector, how much went, and when it was purged."""

from sqlite3 import Connection
from typing import NamedTuple

from producer.contract.results import Erasure, Selector
from producer.contract.times import format_time
from resonance_worker.journal import meta
from resonance_worker.journal.rows import last_id
from resonance_worker.journal.tombstones import Tombstones


class Erased(NamedTuple):
    events: int = 0
    messages: int = 0
    notes: int = 0
    associations: int = 0
    concepts: int = 0

    def plus(self, other: "Erased") -> "Erased":
        return Erased(*map(sum, zip(self, other, strict=True)))


_COUNTS = ", ".join(Erased._fields)


def add(
    db: Connection,
    selector: Selector,
    user: str | None,
    erased: Erased,
    *,
    at: int,
    continuing: int | None = None,
) -> int:
    """In the transaction that erases. It asks for a purge too, and returns the record's id.

    An erasure in several steps names the record that it is `continuing`, which its counts then join.
    """
    meta.increase(db, "purge")
    subject = None if user is None else Tombstones(db, user).subject
    if continuing is not None:
        # The record takes a new id, so that a purge that began before this step does not count for it.
        query = f"DELETE FROM erasures WHERE id = ? RETURNING {_COUNTS}"
        (so_far,) = db.execute(query, (continuing,)).fetchall()
        erased = erased.plus(Erased(*so_far))
    db.execute(
        "INSERT INTO erasures VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, NULL)", (at, selector, subject, *erased)
    )
    return latest(db)


def latest(db: Connection) -> int:
    return last_id(db, "erasures")


def mark_wiped(db: Connection, through: int) -> None:
    """The bytes of the erasures up to this one have left the journal."""
    meta.put(db, "erasures_wiped", through)


def awaits_date(db: Connection) -> bool:
    query = "SELECT 1 FROM erasures WHERE purged IS NULL AND id <= ?"
    return db.execute(query, (meta.get(db, "erasures_wiped", 0),)).fetchone() is not None


def date_purged(db: Connection, at: int) -> None:
    """Of those whose bytes have left the journal, once they have left the indexes too."""
    query = "UPDATE erasures SET purged = ? WHERE purged IS NULL AND id <= ?"
    db.execute(query, (at, meta.get(db, "erasures_wiped", 0)))


def page(db: Connection, user: str | None, *, before: int | None, limit: int) -> list[Erasure]:
    """Newest first."""
    subject = None if user is None else Tombstones(db, user).subject
    rows = db.execute(
        f"""SELECT id, at, selector, purged, {_COUNTS} FROM erasures
            WHERE id < :before {"AND subject = :subject" if subject else ""} ORDER BY id DESC LIMIT :limit""",
        {"before": 2**63 - 1 if before is None else before, "subject": subject, "limit": limit},
    )
    return [_public(row[0], row[1], row[2], row[3], Erased(*row[4:])) for row in rows]


def _public(number: int, at: int, selector: Selector, purged: int | None, erased: Erased) -> Erasure:
    return Erasure(
        id=number,
        at=format_time(at),
        selector=selector,
        events=erased.events,
        messages=erased.messages,
        notes=erased.notes,
        associations=erased.associations,
        concepts=erased.concepts,
        purged_at=None if purged is None else format_time(purged),
    )

"""The notes API, shared by the client of the service and the in-process memory."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from datetime import date, datetime
from typing import Any, Literal, NotRequired, cast

from typing_extensions import TypedDict

from producer.contract.errors import InvalidInputError
from producer.contract.ids import new_id
from producer.contract.times import format_time, parse_time, stamp
from producer.contract.unset import UNSET, Unset

Detail = str | bool | int | float | None
Origin = Literal["caller", "message", "scheduler"]
Order = Literal["relevance", "similarity", "words", "importance", "confidence", "newest", "due"]

PAGE = 1000


class Note(TypedDict):
    """Something known about a user. `current` is false once a later statement has superseded it."""

    id: str
    kind: str
    content: str
    category: str | None
    confidence: float
    importance: float
    tags: list[str]
    context: str | None
    details: dict[str, Detail]
    points: int
    reinforcements: int
    fades: bool
    origin: Origin
    current: bool
    session: str | None
    event_id: str | None
    at: str
    score: NotRequired[float]


class AddedNote(Note):
    """`created` is false for a repeated id, and for a duplicate that `reinforced` an earlier note."""

    created: bool
    reinforced: bool


class NotesSurface(ABC):
    """Notes go straight to the store, not by the queue: each method has taken effect when it returns."""

    @abstractmethod
    def _call(
        self, operation: str, arguments: dict[str, Any], *, timeout: float | None = None
    ) -> dict[str, Any]:
        """Run one of the store's operations."""

    @abstractmethod
    def _user(self, user: object) -> str:
        """The user to act for, where `UNSET` stands for one that was left out."""

    def add_note(
        self,
        content: str | None = None,
        *,
        user: str | Unset = UNSET,
        kind: str = "fact",
        category: str | None = None,
        importance: float | None = None,
        confidence: float | None = None,
        tags: Iterable[str] | None = None,
        context: str | None = None,
        details: Mapping[str, Detail | date] | None = None,
        session: str | None = None,
        at: str | datetime | None = None,
        id: str | None = None,
        fades: bool = False,
        merge: Literal["embedding", "substring"] | None = None,
    ) -> AddedNote:
        """Write a note. Repeating an `id` changes nothing, so pass one to make a retry safe.

        With `merge`, a duplicate of an earlier note reinforces that one instead. A note that `fades`
        loses confidence while it is not reinforced, and is deleted in the end.
        """
        answer = self._note_call(
            "add",
            user,
            id=new_id() if id is None else id,
            submitted=format_time(stamp()),
            kind=kind,
            content=content,
            category=category,
            importance=importance,
            confidence=confidence,
            tags=listed(tags),
            context=context,
            details=_details(details),
            session=session,
            at=None if at is None else format_time(parse_time(at)),
            fades=fades,
            merge=merge,
        )
        return cast(AddedNote, answer)

    def search_notes(
        self,
        query: str | None = None,
        *,
        user: str | Unset = UNSET,
        kinds: Iterable[str] | None = None,
        category: str | None = None,
        tags: Iterable[str] | None = None,
        min_importance: float | None = None,
        days: float | None = None,
        completed: bool | None = None,
        fades: bool | None = None,
        history: bool = False,
        order: Order | None = None,
        limit: int | None = 20,
    ) -> list[Note]:
        """The notes that pass every filter, best match first or, without a query, most important first.

        `history` includes superseded notes, and `limit=None` returns all.
        """
        filters = {
            "query": query,
            "kinds": listed(kinds),
            "category": category,
            "tags": listed(tags),
            "min_importance": min_importance,
            "days": days,
            "completed": completed,
            "fades": fades,
            "history": history,
            "order": order,
        }
        found: list[Note] = []
        while True:
            wanted = PAGE if limit is None else min(PAGE, limit - len(found))
            page = self._note_call("search", user, **filters, limit=wanted, offset=len(found))
            found += page["notes"]
            if not page["notes"] or len(found) >= page["total"] or len(found) == limit:
                return found

    def update_note(
        self,
        id: str,
        *,
        user: str | Unset = UNSET,
        content: str | None = None,
        category: str | None = None,
        importance: float | None = None,
        confidence: float | None = None,
        tags: Iterable[str] | None = None,
        context: str | None = None,
        details: Mapping[str, Detail | date] | None = None,
    ) -> Note:
        """Change the fields that are given. `details` is merged, and a key set to None is removed."""
        answer = self._note_call(
            "update",
            user,
            id=id,
            submitted=format_time(stamp()),
            content=content,
            category=category,
            importance=importance,
            confidence=confidence,
            tags=listed(tags),
            context=context,
            details=_details(details),
        )
        return cast(Note, answer)

    def delete_note(self, id: str, *, user: str | Unset = UNSET) -> bool:
        """Erase a note, and say whether there was one. What it superseded becomes current again."""
        return bool(self._note_call("delete", user, id=id, submitted=format_time(stamp()))["deleted"])

    def _note_call(self, operation: str, user: str | Unset, /, **arguments: Any) -> dict[str, Any]:
        given = {name: value for name, value in arguments.items() if value is not None}
        return self._call(f"notes/{operation}", {"user": self._user(user), **given})


def listed(values: Iterable[str] | None) -> list[str] | None:
    """A lone string is one value, not a list of its letters."""
    if values is None:
        return None
    if isinstance(values, str):
        return [values]
    if not isinstance(values, Iterable):
        raise InvalidInputError(f"Expected a list of strings, not {type(values).__name__}.")
    return list(values)


def _details(details: Mapping[str, Detail | date] | None) -> dict[str, Detail] | None:
    if details is None:
        return None
    if not isinstance(details, Mapping):
        raise InvalidInputError(f"details must be a mapping, not {type(details).__name__}.")
    return {name: value.isoformat() if isinstance(value, date) else value for name, value in details.items()}

"""The methods for notes."""

from collections.abc import Iterable, Mapping
from datetime import date, datetime
from typing import Literal, cast

from producer import calls
from producer.contract.arguments import (
    UNSET,
    Unset,
    check_flag,
    listed,
    new_id,
)
from producer.contract.limits import MAX_NOTES_PAGE
from producer.contract.results import (
    AddedNote,
    Detail,
    Note,
    Order,
)
from producer.contract.times import format_time, stamp_after_all
from producer.methods.caller import Caller


class NoteMethods(Caller):
    """Notes go straight to the store, not by the queue: these have taken effect when they return."""

    async def add_note(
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
        pinned: bool = False,
    ) -> AddedNote:
        """Write a note. Repeating an `id` changes nothing, so pass one to make a retry safe.

        With `merge`, a duplicate of an earlier note reinforces that one instead. A note that `fades`
        loses confidence while it is not reinforced, and is deleted in the end. One that is `pinned` is in
        every context block, and does not fade.
        """
        note = calls.note_arguments(
            id=new_id() if id is None else id,
            kind=kind,
            content=content,
            category=category,
            importance=importance,
            confidence=confidence,
            tags=tags,
            context=context,
            details=details,
            session=session,
            at=at,
            fades=fades,
            merge=merge,
            pinned=check_flag(pinned, "pinned") or None,
        )
        return cast(AddedNote, await self._run("notes/add", user=user, **note))

    async def search_notes(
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
        pinned: bool | None = None,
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
            "pinned": pinned,
            "history": history,
            "order": order,
        }
        found: list[Note] = []
        while True:
            wanted = MAX_NOTES_PAGE if limit is None else min(MAX_NOTES_PAGE, limit - len(found))
            page = await self._run("notes/search", user=user, **filters, limit=wanted, offset=len(found))
            found += page["notes"]
            if not page["notes"] or len(found) >= page["total"] or len(found) == limit:
                return found

    async def update_note(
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
        pinned: bool | None = None,
    ) -> Note:
        """Change the fields that are given. `details` is merged, and a key set to None is removed."""
        changes = calls.note_arguments(
            content=content,
            category=category,
            importance=importance,
            confidence=confidence,
            tags=tags,
            context=context,
            details=details,
            pinned=pinned,
        )
        return cast(Note, await self._run("notes/update", user=user, id=id, **changes))

    async def delete_note(self, id: str, *, user: str | Unset = UNSET) -> bool:
        """Erase a note, and say whether there was one. What it superseded becomes current again."""
        submitted = format_time(stamp_after_all())
        return bool((await self._run("notes/delete", user=user, id=id, submitted=submitted))["deleted"])

"""The methods that `Producer` and `ResonanceMemory` share, each written once over `_call`."""

import asyncio
import math
import time
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from datetime import date, datetime, tzinfo
from typing import Any, Literal, Self, Unpack, cast

from producer import calls
from producer.calls import ContextOptions, Query, QueryOptions
from producer.contract.arguments import (
    UNSET,
    Unset,
    check_count,
    check_flag,
    check_id,
    listed,
    new_id,
)
from producer.contract.errors import InvalidInputError, UnavailableError
from producer.contract.limits import MAX_ERASURES_PAGE, MAX_NOTES_PAGE
from producer.contract.results import (
    AddedNote,
    ContextBlock,
    Detail,
    Erasure,
    Merged,
    Note,
    Order,
    Pruned,
    RecallResult,
    Stats,
)
from producer.contract.times import format_time, stamp, stamp_after_all
from producer.contract.zones import check_zone

_IDS_A_CALL = 500
_SECONDS_A_CALL = 10.0
_ANSWER_SECONDS = 5.0


class BaseMemory(ABC):
    """One agent's memories, wherever they are kept.

    Notes go straight to the store, not by the queue: their methods have taken effect when they return.
    """

    def __init__(self, *, user: str = "default", require_user: bool = False) -> None:
        self._default_user = check_id(user, "user")
        self._require_user = check_flag(require_user, "require_user")

    @abstractmethod
    def remember(self, event: Any) -> Any:
        """Remember an event, or a list of chat messages."""

    @abstractmethod
    def remember_interaction(self, user_input: str, agent_response: str) -> Any:
        """Remember one exchange."""

    @abstractmethod
    def close(self) -> None: ...

    @abstractmethod
    def _call(
        self, operation: str, arguments: dict[str, Any], *, timeout: float | None = None
    ) -> dict[str, Any]:
        """Run one of the store's operations for this agent. Arguments and result are JSON."""

    def add_document(
        self,
        text: str,
        *,
        id: str | None = None,
        title: str | None = None,
        metadata: Mapping[str, Any] | None = None,
        user: str | Unset = UNSET,
    ) -> Any:
        """Remember plain text or Markdown, in place of any earlier version with this id.

        It is an event like any other, and the result is that of `remember`.
        """
        document = {"document": text, "id": id, "title": title, "metadata": metadata}
        return self.remember(document if user is UNSET else {**document, "user": user})

    def recall(
        self,
        query: Query,
        max_associations: int = 20,
        semantic_results: int = 5,
        **options: Unpack[QueryOptions],
    ) -> RecallResult:
        """The associations, messages and notes that bear on a query."""
        sizes = {"max_associations": max_associations, "semantic_results": semantic_results}
        return calls.recall_result(self._query("recall", self._arguments(query, {**options, **sizes})))

    def context(self, query: Query, max_tokens: int | None = None, **options: Unpack[ContextOptions]) -> str:
        """What bears on a query, as a block of text for a prompt. It is empty when nothing does."""
        return self.context_block(query, max_tokens, **options)["context"]

    def context_block(
        self, query: Query, max_tokens: int | None = None, **options: Unpack[ContextOptions]
    ) -> ContextBlock:
        """`context`, with the ids of what the block quotes and the tokens that it takes."""
        request = self._block_request(query, max_tokens, options)
        while request.arguments:
            request.answered(self._query("context", request.arguments))
        return request.block

    async def arecall(
        self,
        query: Query,
        max_associations: int = 20,
        semantic_results: int = 5,
        **options: Unpack[QueryOptions],
    ) -> RecallResult:
        """`recall`, without blocking the event loop."""
        sizes = {"max_associations": max_associations, "semantic_results": semantic_results}
        return calls.recall_result(await self._aquery("recall", self._arguments(query, {**options, **sizes})))

    async def acontext(
        self, query: Query, max_tokens: int | None = None, **options: Unpack[ContextOptions]
    ) -> str:
        """`context`, without blocking the event loop."""
        return (await self.acontext_block(query, max_tokens, **options))["context"]

    async def acontext_block(
        self, query: Query, max_tokens: int | None = None, **options: Unpack[ContextOptions]
    ) -> ContextBlock:
        """`context_block`, without blocking the event loop."""
        request = self._block_request(query, max_tokens, options)
        while request.arguments:
            request.answered(await self._aquery("context", request.arguments))
        return request.block

    def stats(self, user: str | Unset = UNSET) -> Stats:
        return cast(Stats, self._run("stats", user=user))

    def get_generation(self, user: str | Unset = UNSET) -> int:
        return int(self._run("generation", user=user)["generation"])

    def increment_generation(self, user: str | Unset = UNSET) -> int:
        """Age a memory by one generation, and return the new one."""
        return int(self._run("advance", user=user, id=new_id())["generation"])

    def forget(
        self,
        user: str,
        *,
        event_id: str | Unset = UNSET,
        message_id: str | Unset = UNSET,
        session: str | Unset = UNSET,
        concept: str | Unset = UNSET,
        note_id: str | Unset = UNSET,
        purge: bool | None = None,
        dry_run: bool = False,
    ) -> dict[str, Any]:
        """Erase all of a user, or what one selector names, and return counts of what went.

        A selector that is `None` is refused: a missing id must not widen into erasing everything.
        A `dry_run` erases nothing, and adds a `sample` of messages and the notes that would be `restored`.
        """
        ids = {"event_id": event_id, "message_id": message_id, "note_id": note_id}
        return self._call(
            "forget", calls.forget_arguments(user, purge, dry_run, session=session, concept=concept, **ids)
        )

    def merge(self, user: str, *, into: str) -> Merged:
        """Move all of a user's memory into another's, with the events that are still on their way."""
        return cast(Merged, self._call("merge", calls.merge_arguments(user, into)))

    def erasures(self, user: str | Unset = UNSET, *, limit: int | None = 100) -> list[Erasure]:
        """The records of erasures, newest first, for one user or for all. `limit=None` returns all."""
        scope: dict[str, Any] = {} if user is UNSET else {"user": user}
        most = math.inf if limit is None else check_count(limit, "limit")
        found: list[Erasure] = []
        while wanted := min(MAX_ERASURES_PAGE, most - len(found)):
            page = self._run("erasures", **scope, limit=wanted, before=found[-1]["id"] if found else None)
            found += page["erasures"]
            if len(page["erasures"]) < wanted:
                break
        return found

    def prune(self, user: str | Unset = UNSET, *, dry_run: bool = False) -> Pruned:
        """Remove faded associations and the concepts left with none, for one user or for all."""
        scope = {} if user is UNSET else {"user": user}
        return cast(Pruned, self._run("prune", **scope, dry_run=check_flag(dry_run, "dry_run")))

    def configure(self, preset: str | None = None, **parameters: Any) -> dict[str, Any]:
        """Set this agent's parameters, from a preset or one by one, and return all that are in force."""
        changes = calls.given({"preset": preset, "parameters": parameters or None})
        return dict(self._call("configure" if changes else "parameters", changes)["parameters"])

    def default_time_zone(
        self, time_zone: str | tzinfo | Unset | None = UNSET, *, user: str | Unset = UNSET
    ) -> str | None:
        """Return the zone of a user's events and queries that state none, after setting it if one is given.

        `None` removes it. What is already stored stays as it was read.
        """
        if time_zone is UNSET:
            return cast(str | None, self._run("time-zone", user=user)["time_zone"])
        name = None if time_zone is None else check_zone(time_zone)
        change = {"user": self._user(user), "time_zone": name, "submitted": format_time(stamp())}
        return cast(str | None, self._call("time-zone/set", change)["time_zone"])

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
        )
        return cast(AddedNote, self._run("notes/add", user=user, **note))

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
            wanted = MAX_NOTES_PAGE if limit is None else min(MAX_NOTES_PAGE, limit - len(found))
            page = self._run("notes/search", user=user, **filters, limit=wanted, offset=len(found))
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
        changes = calls.note_arguments(
            content=content,
            category=category,
            importance=importance,
            confidence=confidence,
            tags=tags,
            context=context,
            details=details,
        )
        return cast(Note, self._run("notes/update", user=user, id=id, **changes))

    def delete_note(self, id: str, *, user: str | Unset = UNSET) -> bool:
        """Erase a note, and say whether there was one. What it superseded becomes current again."""
        submitted = format_time(stamp_after_all())
        return bool(self._run("notes/delete", user=user, id=id, submitted=submitted)["deleted"])

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @property
    def _event_user(self) -> str | None:
        """The `user` argument for `accept`."""
        return None if self._require_user else self._default_user

    def _user(self, user: object) -> str:
        if user is not UNSET:
            return check_id(user, "user")
        if self._require_user:
            raise InvalidInputError("user is required, because require_user is set.")
        return self._default_user

    def _run(self, operation: str, /, **arguments: Any) -> dict[str, Any]:
        """Run an operation. An argument that is `None` is left out, but a `user` is always checked."""
        owner = {"user": self._user(arguments["user"])} if "user" in arguments else {}
        return self._call(operation, calls.given(arguments) | owner)

    def _wait_for_events(
        self, user: str, submitted: Mapping[str, str | None], timeout: float
    ) -> tuple[list[str], list[str]]:
        """Wait for events, given as ids with their `submitted` if known, to be stored or erased.

        Returns the ids that are still pending, and those that became dead letters.
        """
        deadline, ids = time.monotonic() + timeout, list(submitted)
        dead: list[str] = []
        while ids:
            wait = min(max(deadline - time.monotonic(), 0.0), _SECONDS_A_CALL)
            asked = calls.pending_arguments(user, {one: submitted[one] for one in ids[:_IDS_A_CALL]}, wait)
            answer = self._call("pending", asked, timeout=wait + _ANSWER_SECONDS)
            ids = answer["pending"] + ids[_IDS_A_CALL:]
            dead += answer.get("dead", ())
            if answer["pending"] and time.monotonic() >= deadline:
                break
        return ids, dead

    def _block_request(
        self, query: Query, max_tokens: int | None, options: Mapping[str, object]
    ) -> calls.BlockRequest:
        sent = {**options, "max_tokens": max_tokens}
        count = sent.pop("count_tokens", None)
        return calls.BlockRequest(self._arguments(query, sent), count)

    def _arguments(self, query: Query, options: Mapping[str, object]) -> dict[str, Any]:
        return {**calls.query_arguments(query, options), "user": self._user(options.get("user", UNSET))}

    def _query(self, operation: str, arguments: dict[str, Any]) -> dict[str, Any]:
        """Run a recall. `Producer` overrides this, to answer in spite of an outage."""
        strict = arguments.pop("strict", False)
        result = self._call(operation, arguments, timeout=arguments.get("timeout"))
        if strict and result.get("degraded"):
            raise UnavailableError(result["degraded"])
        return result

    async def _aquery(self, operation: str, arguments: dict[str, Any]) -> dict[str, Any]:
        return await asyncio.to_thread(self._query, operation, arguments)

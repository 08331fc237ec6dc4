"""The methods that recall from a memory, count it, age it and erase it."""

import math
from collections.abc import Mapping
from datetime import tzinfo
from typing import Any, Unpack, cast

from producer import calls
from producer.calls import ContextOptions, Query, QueryOptions
from producer.contract.arguments import (
    UNSET,
    Unset,
    check_count,
    check_flag,
    new_id,
)
from producer.contract.limits import MAX_ERASURES_PAGE
from producer.contract.results import (
    ContextBlock,
    Erasure,
    Merged,
    Pruned,
    RecallResult,
    Stats,
)
from producer.contract.times import format_time, stamp
from producer.contract.zones import check_zone
from producer.methods.notes import NoteMethods


class Methods(NoteMethods):
    """All that a memory does but remember, which differs from class to class."""

    async def recall(
        self,
        query: Query,
        max_associations: int = 20,
        semantic_results: int = 5,
        **options: Unpack[QueryOptions],
    ) -> RecallResult:
        """The associations, messages and notes that bear on a query."""
        sizes = {"max_associations": max_associations, "semantic_results": semantic_results}
        return calls.recall_result(await self._query("recall", self._arguments(query, {**options, **sizes})))

    async def context(
        self, query: Query, max_tokens: int | None = None, **options: Unpack[ContextOptions]
    ) -> str:
        """What bears on a query, as a block of text for a prompt. It is empty when nothing does."""
        return (await self.context_block(query, max_tokens, **options))["context"]

    async def context_block(
        self, query: Query, max_tokens: int | None = None, **options: Unpack[ContextOptions]
    ) -> ContextBlock:
        """`context`, with the ids of what the block quotes and the tokens that it takes."""
        request = self._block_request(query, max_tokens, options)
        while request.arguments:
            request.answered(await self._query("context", request.arguments))
        return request.block

    async def stats(self, user: str | Unset = UNSET) -> Stats:
        return cast(Stats, await self._run("stats", user=user))

    async def get_generation(self, user: str | Unset = UNSET) -> int:
        return int((await self._run("generation", user=user))["generation"])

    async def increment_generation(self, user: str | Unset = UNSET) -> int:
        """Age a memory by one generation, and return the new one."""
        return int((await self._run("advance", user=user, id=new_id()))["generation"])

    async def forget(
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
        return await self._call(
            "forget", calls.forget_arguments(user, purge, dry_run, session=session, concept=concept, **ids)
        )

    async def merge(self, user: str, *, into: str) -> Merged:
        """Move all of a user's memory into another's, with the events that are still on their way."""
        return cast(Merged, await self._call("merge", calls.merge_arguments(user, into)))

    async def erasures(self, user: str | Unset = UNSET, *, limit: int | None = 100) -> list[Erasure]:
        """The records of erasures, newest first, for one user or for all. `limit=None` returns all."""
        scope: dict[str, Any] = {} if user is UNSET else {"user": user}
        most = math.inf if limit is None else check_count(limit, "limit")
        found: list[Erasure] = []
        while wanted := min(MAX_ERASURES_PAGE, most - len(found)):
            page = await self._run(
                "erasures", **scope, limit=wanted, before=found[-1]["id"] if found else None
            )
            found += page["erasures"]
            if len(page["erasures"]) < wanted:
                break
        return found

    async def prune(self, user: str | Unset = UNSET, *, dry_run: bool = False) -> Pruned:
        """Remove faded associations and the concepts left with none, for one user or for all."""
        scope = {} if user is UNSET else {"user": user}
        return cast(Pruned, await self._run("prune", **scope, dry_run=check_flag(dry_run, "dry_run")))

    async def configure(self, /, preset: str | None = None, **parameters: Any) -> dict[str, Any]:
        """Set this agent's parameters, from a preset or one by one, and return all that are in force."""
        changes = calls.given({"preset": preset, "parameters": parameters or None})
        return dict((await self._call("configure" if changes else "parameters", changes))["parameters"])

    async def default_time_zone(
        self, time_zone: str | tzinfo | Unset | None = UNSET, *, user: str | Unset = UNSET
    ) -> str | None:
        """Return the zone of a user's events and queries that state none, after setting it if one is given.

        `None` removes it. What is already stored stays as it was read.
        """
        if time_zone is UNSET:
            return cast(str | None, (await self._run("time-zone", user=user))["time_zone"])
        name = None if time_zone is None else check_zone(time_zone)
        change = {"user": self._user(user), "time_zone": name, "submitted": format_time(stamp())}
        return cast(str | None, (await self._call("time-zone/set", change))["time_zone"])

    def _block_request(
        self, query: Query, max_tokens: int | None, options: Mapping[str, object]
    ) -> calls.BlockRequest:
        sent = {**options, "max_tokens": max_tokens}
        count = sent.pop("count_tokens", None)
        return calls.BlockRequest(self._arguments(query, sent), count)

    def _arguments(self, query: Query, options: Mapping[str, object]) -> dict[str, Any]:
        return {**calls.query_arguments(query, options), "user": self._user(options.get("user", UNSET))}

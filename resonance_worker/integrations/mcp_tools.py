"""The MCP tools. Their docstrings and descriptions are written for the model."""

from collections import deque
from collections.abc import Mapping, Sequence
from contextvars import ContextVar
from typing import Annotated, Any, Literal

from pydantic import Field

from producer.contract.errors import InvalidInputError
from producer.contract.limits import DEFAULT_TOKENS
from producer.contract.pairs import context_pairs
from producer.memory import BaseMemory
from resonance_worker.api.reach import Reach

CALLERS_REACH = ContextVar[Reach | None]("reach")
"""Over HTTP, that of the key which came with the call in hand. The server's own key may be a wider one."""

_ASSOCIATIONS = 5
_RECALLED_PAIRS = 1000
_EPISODE_FIELDS = (
    "event_id",
    "at",
    "role",
    "name",
    "author",
    "title",
    "heading",
    "text",
    "metadata",
    "score",
)
_NOTE_FIELDS = ("id", "kind", "content", "tags", "details", "pinned", "at")
_PINNED = "A pinned note is in every `context`, whatever the query. Pin only what must never be missed."

Query = Annotated[
    str, Field(description='A question or topic in plain words. Dates such as "last week" work.')
]
Limit = Annotated[int, Field(ge=1, le=50, description="The most results to return.")]
Importance = Annotated[float, Field(ge=0, le=1)]
Memory = Annotated[str, Field(description="The memory that holds it, if that is a shared one.")]
Metadata = Annotated[
    dict[str, Any] | None,
    Field(
        description="Only messages whose event metadata passes this filter, as in MongoDB: "
        '{"project": "x", "priority": {"$gte": 2}}'
    ),
]


class Tools:
    def __init__(self, memory: BaseMemory, user: str, shared: Sequence[str]) -> None:
        self._memory = memory
        self._user = user
        self._shared = list(shared)
        self._recalled: deque[list[str]] = deque(maxlen=_RECALLED_PAIRS)

    def context(
        self,
        query: Query,
        max_tokens: Annotated[int, Field(ge=0, le=50_000, description="The budget.")] = DEFAULT_TOKENS,
        metadata: Metadata = None,
    ) -> dict[str, Any]:
        """Get what bears on a message or a task, as one short block of quotations: pinned notes, the user's
        standing instructions, other notes and earlier messages. It is empty when nothing does.
        """
        block = self._memory.context_block(
            query, max_tokens, user=self._user, shared=self._shared or None, metadata=metadata
        )
        self._recalled.extend(context_pairs(block["context"]))
        return {"context": block["context"], **_only(("degraded",), block)}

    def recall(self, query: Query, limit: Limit = 5, metadata: Metadata = None) -> dict[str, Any]:
        """Search earlier conversations. Returns the nearest past messages, best first, which may still be
        unrelated; relevant notes; and the concepts that the user associates with the query's. An association
        over 0.7 is safe to assume, and one under 0.3 is only a hint.
        """
        found = self._memory.recall(
            query, _ASSOCIATIONS, limit, user=self._user, shared=self._shared or None, metadata=metadata
        )
        self._recalled.extend(context_pairs(found))
        return {
            "messages": [self._shown(_EPISODE_FIELDS, one, one["memory"]) for one in found["episodes"]],
            "notes": [self._shown(_NOTE_FIELDS, one, one["memory"]) for one in found["notes"]],
            "associations": {
                concept: {name: round(strength, 2) for name, strength in neighbours}
                for concept, neighbours in found["associations"].items()
            },
            **_only(("degraded",), found),
        }

    def remember(
        self,
        user_input: Annotated[str, Field(description="What the user said, in their own words.")],
        agent_response: Annotated[str, Field(description="Your answer, or its gist.")] = "",
        shared: Annotated[
            tuple[str, ...], Field(description="Shared memories that should know it too.")
        ] = (),
    ) -> dict[str, Any]:
        """Store an exchange, so that later conversations can recall it. Preferences and facts that the user
        states about themselves also become notes. Returns the event's id.
        """
        if not (user_input.strip() or agent_response.strip()):
            raise InvalidInputError("There is no text to remember.")
        event: dict[str, Any] = {
            "user": self._user,
            "user_input": user_input,
            "agent_response": agent_response,
        }
        event |= {"shared": [self._named(one, "shared") for one in shared]} if shared else {}
        # What was recalled is passed back, so that the model's repeating it does not strengthen it.
        return {"event_id": self._memory.remember({**event, "context": list(self._recalled)})}

    def add_note(
        self,
        content: Annotated[str, Field(description='One statement that reads alone: "Is allergic to nuts".')],
        tags: Annotated[tuple[str, ...], Field(description="Labels to find it by.")] = (),
        importance: Importance = 0.5,
        pinned: Annotated[bool, Field(description=_PINNED)] = False,
        memory: Annotated[str, Field(description="A shared memory to write it in instead.")] = "",
    ) -> dict[str, Any]:
        """Write down a lasting fact. Unlike an association, a note does not fade. Use it when the user asks
        you to remember something, or for a conclusion of your own.
        """
        user = self._named(memory)
        note = self._memory.add_note(content, user=user, tags=tags, importance=importance, pinned=pinned)
        return self._shown(_NOTE_FIELDS, note, user)

    def update_note(
        self,
        id: Annotated[str, Field(description="The id that another tool returned.")],
        content: Annotated[str | None, Field(description="Its new wording.")] = None,
        tags: Annotated[tuple[str, ...] | None, Field(description="They replace its tags.")] = None,
        importance: Importance | None = None,
        pinned: Annotated[bool | None, Field(description=_PINNED)] = None,
        memory: Memory = "",
    ) -> dict[str, Any]:
        """Correct a note that is wrong or out of date, or pin or unpin it. What you leave out stays."""
        user = self._named(memory)
        note = self._memory.update_note(
            id, user=user, content=content, tags=tags, importance=importance, pinned=pinned
        )
        return self._shown(_NOTE_FIELDS, note, user)

    def search_notes(
        self,
        query: Annotated[str, Field(description="Leave it out to list the most important notes.")] = "",
        kind: Annotated[
            str, Field(description="Only this kind: fact, preference, profile or reminder.")
        ] = "",
        limit: Limit = 20,
        tags: Annotated[tuple[str, ...], Field(description="Only notes that have one of these tags.")] = (),
        pinned: Annotated[bool | None, Field(description="Only pinned notes, or only the others.")] = None,
    ) -> dict[str, Any]:
        """List or search what is known about the user: facts, preferences, profile and reminders."""
        filters: dict[str, Any] = {"kinds": [kind] if kind else None, "tags": tags or None, "pinned": pinned}
        found = [
            (user, note)
            for user in (self._user, *self._shared)
            for note in self._memory.search_notes(query or None, user=user, limit=limit, **filters)
        ]
        found.sort(key=lambda one: -one[1].get("score", one[1]["importance"]))
        return {"notes": [self._shown(_NOTE_FIELDS, note, user) for user, note in found[:limit]]}

    def forget(
        self,
        by: Literal["concept", "event_id", "note_id"],
        value: Annotated[str, Field(description="A name or topic, or an id that another tool returned.")],
        memory: Memory = "",
    ) -> dict[str, int]:
        """Erase for good, and only when the user asks: every message and note that mentions a concept, one
        exchange, or one note. Returns counts of what was erased.
        """
        selector: dict[str, Any] = {by: value}
        self._recalled.clear()
        return self._memory.forget(self._named(memory), purge=True, **selector)

    def _named(self, memory: str, field: str = "user") -> str:
        """Every memory that the model names for a write passes through here."""
        if memory not in ("", self._user, *self._shared):
            raise InvalidInputError(f"This server's memories are {', '.join([self._user, *self._shared])}.")
        memory = memory or self._user
        if reach := CALLERS_REACH.get():
            reach.require({field: [memory] if field == "shared" else memory}, writes=True)
        return memory

    def _shown(self, fields: tuple[str, ...], record: Mapping[str, Any], memory: str) -> dict[str, Any]:
        return _only(fields, record) | ({"memory": memory} if self._shared else {})


def _only(fields: tuple[str, ...], record: Mapping[str, Any]) -> dict[str, Any]:
    """Every field costs the model tokens, so empty ones are left out."""
    return {name: record[name] for name in fields if record.get(name)}

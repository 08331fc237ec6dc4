"""`recall` and `context`. Neither writes to the journal."""

from collections.abc import Iterator
from contextlib import contextmanager
from sqlite3 import Connection
from typing import Annotated, Any, NotRequired

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, field_validator, model_validator

from producer.contract import limits
from producer.contract.conversation import spoken_messages
from producer.contract.filters import checked_filter, read_filter
from producer.contract.results import ContextBlock, Episode, RecallResult
from producer.contract.text import clean
from producer.contract.times import format_time
from producer.contract.zones import query_times
from resonance_worker.context import block, pinned
from resonance_worker.context.notes import NoteName, note_name
from resonance_worker.context.quoting import tokens
from resonance_worker.journal import memories
from resonance_worker.journal.episodes_search import Filters
from resonance_worker.operations.base import (
    Access,
    Call,
    Flag,
    Id,
    Operation,
    Seconds,
    Time,
    UserRequest,
    Zone,
)
from resonance_worker.recall.hits import Hit, hits
from resonance_worker.recall.question import last_question
from resonance_worker.recall.search import Search, SearchRequest, SearchResult

MOST_EPISODES = 1000
"""A request for more is not refused: it gets this many at most."""
_CREDITED = 5
_PATIENCE = 5.0

Count = Annotated[int, Field(ge=0, strict=True)]
Patience = Annotated[
    Seconds,
    BeforeValidator(
        lambda value: _PATIENCE if value is None else value, json_schema_input_type=Seconds | None
    ),
]
Text = Annotated[
    str,
    Field(max_length=limits.MAX_QUERY_CHARS),
    BeforeValidator(lambda value: clean(value) if isinstance(value, str) else value),
]


class QueryMessage(BaseModel):
    role: Id
    content: Text


class RecallRequest(UserRequest):
    query: Text | Annotated[list[QueryMessage], Field(max_length=limits.MAX_QUERY_MESSAGES)] = Field(
        description="Text, or the last few messages of a conversation."
    )
    shared: list[Id] = Field(
        [], max_length=limits.MAX_SHARED, description="Other memories of this agent to search too."
    )
    max_associations: Count = Field(20, description="For each concept of the query.")
    semantic_results: Count = Field(5, description="The most episodes to return.")
    session: Id | None = Field(None, description="The current session. It does not filter.")
    at: Time | None = Field(None, description='The present, for "last week". It does not filter.')
    time_zone: Zone | None = Field(
        None, description="The user's: an IANA name or an offset. Times without an offset are read in it."
    )
    as_of: Time | None = Field(None, description="Answer from the messages and notes of this time.")
    after: Id | None = Field(None, description="An event to wait for, up to `timeout`.")
    after_submitted: Time | None = Field(
        None, description="If that event replaces an earlier version, its `submitted`."
    )
    timeout: Patience = Field(_PATIENCE, description="Seconds to wait for `after`.")
    explain: Flag = False
    hops: int = Field(1, ge=1, le=2, strict=True)
    since: Time | None = None
    until: Time | None = None
    role: Id | None = None
    exclude_session: Id | None = None
    metadata: Annotated[dict[str, Any], AfterValidator(checked_filter)] | None = Field(
        None, description='A filter, as in Chroma and MongoDB: {"team": "ops", "priority": {"$gte": 2}}.'
    )

    @model_validator(mode="before")
    @classmethod
    def _read_times(cls, given: object) -> object:
        """Before the fields are read, since `Time` keeps no offset."""
        return given | query_times(given) if isinstance(given, dict) else given

    @field_validator("query", mode="before")
    @classmethod
    def _read_messages(cls, query: object) -> object:
        """A chat client's list, as Python's clients read it before they send it."""
        spoken = spoken_messages(query) if isinstance(query, list) else None
        return spoken[-limits.MAX_QUERY_MESSAGES :] if spoken else query


class ContextRequest(RecallRequest):
    semantic_results: Count = Field(block.EPISODES, description="The most episodes to consider.")
    max_tokens: int = Field(limits.DEFAULT_TOKENS, ge=0, le=10**9, strict=True)


class ExplainedRecall(RecallResult):
    explanation: NotRequired[dict[str, Any]]


def recall(call: Call, request: RecallRequest) -> ExplainedRecall:
    with _searched(call, request, for_block=False) as (db, found):
        limit = min(request.semantic_results, MOST_EPISODES)
        best = hits(db, found.ranking, limit, explain=request.explain) if found.ranking else []
    _credit(call, request, found, [hit.message.id for hit in best], [note_name(one) for one in found.notes])
    result: ExplainedRecall = {
        "concepts": found.concepts,
        "associations": {
            concept: [(link.edge.concept, link.strength) for link in links]
            for concept, links in found.links.items()
        },
        "semantic_context": _exchanges(best),
        "generation": found.generation,
        "degraded": found.degraded,
        "episodes": [_episode(hit) for hit in best],
        "notes": found.notes,
    }
    if request.explain:
        result["explanation"] = {"associations": found.explained_links}
    return result


class ExplainedBlock(ContextBlock):
    lines: NotRequired[list[dict[str, Any]]]


def build_context(call: Call, request: ContextRequest) -> ExplainedBlock:
    with _searched(call, request, for_block=True) as (db, found):
        made = block.compose(db, found, request.max_tokens, as_of=request.as_of)
    _credit(call, request, found, [message.id for message in made.messages], made.notes)
    result: ExplainedBlock = {
        "context": made.text,
        "message_ids": [message.key for message in made.messages],
        "note_ids": [id for _, id in made.notes],
        "tokens": tokens(made.text),
        "degraded": "; ".join(filter(None, (found.degraded, pinned.left_out(made.pins_left_out)))) or None,
    }
    if request.explain:
        result["lines"] = [_line(line) for line in made.lines]
    return result


def _line(line: block.BlockLine) -> dict[str, Any]:
    if said := line.message:
        source = {"memory": said.memory, "event_id": said.event_key, "id": said.key, "role": said.role}
        return {"text": line.text, "message": source}
    if line.note:
        return {"text": line.text, "note": {"memory": line.note[0], "id": line.note[1]}}
    return {"text": line.text, "concept": line.concept} if line.concept else {"text": line.text}


@contextmanager
def _searched(
    call: Call, request: RecallRequest, *, for_block: bool
) -> Iterator[tuple[Connection, SearchResult]]:
    landed = request.after is None or not call.stores.wait_for_events(
        request.user, [request.after], request.timeout, shared=request.shared, version=request.after_submitted
    )
    wanted = SearchRequest(
        text=request.query
        if isinstance(request.query, str)
        else last_question([dict(one) for one in request.query]),
        at=next(at for at in (request.at, request.as_of, call.now) if at is not None),
        as_of=request.as_of,
        time_zone=request.time_zone,
        session=request.session,
        associations=request.max_associations,
        episodes=min(request.semantic_results, MOST_EPISODES),
        hops=request.hops,
        explain=request.explain and not for_block,
        for_block=for_block,
        filters=Filters(
            request.since,
            request.until,
            request.role,
            request.exclude_session,
            read_filter(request.metadata or {}),
        ),
    )
    with call.stores.journal.read() as db:
        searched = memories.searched(db, request.user, request.shared)
        found = Search(call.stores, call.language, db, wanted).run(searched, call.random)
        late = None if landed else "the event named by `after` has not been stored yet"
        found.degraded = "; ".join(filter(None, (late, found.degraded, call.stores.degraded))) or None
        yield db, found


def _credit(
    call: Call, request: RecallRequest, found: SearchResult, messages: list[int], notes: list[NoteName]
) -> None:
    """Being recalled counts in a message's favour at retention. Being inspected does not."""
    if not request.explain and (messages or notes):
        ids = {memory.user: memory.id for memory in found.searched}
        call.stores.points.award(messages[:_CREDITED], [(ids[memory], id) for memory, id in notes])


def _exchanges(hits: list[Hit]) -> list[str]:
    """No message appears twice, and no text."""
    texts, shown = [], set[int]()
    for hit in hits:
        if hit.message.id not in shown:
            texts.append("\n".join(message.content for message in hit.exchange if message.id not in shown))
            shown.update(message.id for message in hit.exchange)
    return list(dict.fromkeys(texts))


def _episode(hit: Hit) -> Episode:
    message = hit.message
    episode: Episode = {
        "id": message.key,
        "event_id": message.event_key,
        "role": message.role,
        "name": message.name if message.title is None else None,
        "text": message.content,
        "at": format_time(message.at),
        "session": message.session,
        "score": round(hit.score, 6),
        "revises": hit.revises,
        "revised_by": hit.revised_by,
        "memory": message.memory,
        "author": message.author,
        "metadata": hit.metadata,
        "title": message.title or None,
        "heading": None if message.title is None else message.name,
    }
    if hit.explanation:
        episode["explanation"] = hit.explanation
    return episode


OPERATIONS = (
    Operation(
        "recall",
        "Find the associations, messages and notes that bear on a query",
        RecallRequest,
        ExplainedRecall,
        recall,
        access=Access.READ,
        pool="recall",
        compares_vectors=True,
    ),
    Operation(
        "context",
        "Build a block of text for a prompt",
        ContextRequest,
        ExplainedBlock,
        build_context,
        access=Access.READ,
        pool="recall",
        compares_vectors=True,
    ),
)

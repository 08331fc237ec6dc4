"""`recall` and `context`. Neither writes to the journal."""

from typing import Annotated, Any, NotRequired

from pydantic import AfterValidator, BeforeValidator, Field, model_validator
from typing_extensions import TypedDict

from producer.contract import limits
from producer.contract.metadata import checked_metadata
from producer.contract.results import Episode, RecallResult
from producer.contract.text import clean
from producer.contract.times import format_time
from producer.contract.zones import query_times
from resonance_worker.context import block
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
from resonance_worker.recall.hits import Hit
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


class RecallRequest(UserRequest):
    query: Text
    max_associations: Count = Field(20, description="For each concept of the query.")
    semantic_results: Count = Field(5, description="The most episodes to return.")
    session: Id | None = Field(None, description="The current session. It does not filter.")
    at: Time | None = Field(None, description='The present, for "last week". It does not filter.')
    time_zone: Zone | None = Field(
        None, description="The user's: an IANA name or an offset. Times without an offset are read in it."
    )
    after: Id | None = Field(None, description="An event to wait for, up to `timeout`.")
    timeout: Patience = Field(_PATIENCE, description="Seconds to wait for `after`.")
    explain: Flag = False
    hops: int = Field(1, ge=1, le=2, strict=True)
    since: Time | None = None
    until: Time | None = None
    role: Id | None = None
    exclude_session: Id | None = None
    metadata: Annotated[dict[str, Any], AfterValidator(checked_metadata)] | None = None

    @model_validator(mode="before")
    @classmethod
    def _read_times(cls, given: object) -> object:
        """Before the fields are read, since `Time` keeps no offset."""
        return given | query_times(given) if isinstance(given, dict) else given


class ContextRequest(RecallRequest):
    semantic_results: Count = Field(block.EPISODES, description="The most episodes to consider.")
    max_tokens: int = Field(block.DEFAULT_TOKENS, ge=0, le=10**9, strict=True)


class ExplainedRecall(RecallResult):
    explanation: NotRequired[dict[str, Any]]


class ContextResult(TypedDict):
    context: str
    degraded: str | None


def recall(call: Call, request: RecallRequest) -> ExplainedRecall:
    found = _search(call, request, only_relevant=False)
    _credit(
        call, request, found, [hit.message.id for hit in found.hits], [note["id"] for note in found.notes]
    )
    result: ExplainedRecall = {
        "concepts": found.concepts,
        "associations": {
            concept: [(link.edge.concept, link.strength) for link in links]
            for concept, links in found.links.items()
        },
        "semantic_context": _exchanges(found.hits),
        "generation": found.generation,
        "degraded": found.degraded,
        "episodes": [_episode(hit) for hit in found.hits],
        "notes": found.notes,
    }
    if request.explain:
        result["explanation"] = {"associations": found.explained_links}
    return result


def build_context(call: Call, request: ContextRequest) -> ContextResult:
    found = _search(call, request, only_relevant=True)
    made = block.compose(found, request.max_tokens)
    _credit(call, request, found, made.messages, made.notes)
    return {"context": str(made), "degraded": found.degraded}


def _search(call: Call, request: RecallRequest, *, only_relevant: bool) -> SearchResult:
    landed = request.after is None or not call.stores.wait_for_events(
        request.user, [request.after], request.timeout
    )
    wanted = SearchRequest(
        user=request.user,
        text=request.query,
        at=call.now if request.at is None else request.at,
        time_zone=request.time_zone,
        session=request.session,
        associations=request.max_associations,
        episodes=min(request.semantic_results, MOST_EPISODES),
        hops=request.hops,
        explain=request.explain and not only_relevant,
        only_relevant=only_relevant,
        filters=Filters(
            request.since, request.until, request.role, request.exclude_session, request.metadata or {}
        ),
    )
    found = Search(call.stores, call.language, wanted).run(call.random)
    late = None if landed else "the event named by `after` has not been stored yet"
    found.degraded = "; ".join(filter(None, (late, found.degraded, call.stores.degraded))) or None
    return found


def _credit(
    call: Call, request: RecallRequest, found: SearchResult, messages: list[int], note_ids: list[str]
) -> None:
    """Being recalled counts in a message's favour at retention. Being inspected does not."""
    if found.memory is not None and not request.explain and (messages or note_ids):
        call.stores.points.award(found.memory, messages[:_CREDITED], note_ids)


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
        "name": message.name,
        "text": message.content,
        "at": format_time(message.at),
        "session": message.session,
        "score": round(hit.score, 6),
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
        ContextResult,
        build_context,
        access=Access.READ,
        pool="recall",
        compares_vectors=True,
    ),
)

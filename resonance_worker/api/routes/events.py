"""Accepting events over HTTP, for callers that cannot reach Redis."""

from functools import partial
from typing import Annotated, Any, NotRequired

from pydantic import ConfigDict, Field, with_config
from starlette.responses import Response
from typing_extensions import TypedDict

from producer.contract import limits
from producer.contract.conversation import KnownExchanges, raw_events
from producer.contract.errors import AccessError, InvalidInputError, LimitError
from producer.contract.events import Author, Event, accept
from producer.contract.limits import MAX_BATCH_EVENTS, MAX_BODY_BYTES
from producer.contract.messages import FORMS, INSTRUCTION_ROLES, MAX_MESSAGE_ID_CHARS, Message, role_of
from producer.contract.wire import enqueue_events
from resonance_worker.api.access import Grant
from resonance_worker.api.arguments import MAX_BULK_VALUES
from resonance_worker.api.endpoint import ApiRequest, Endpoint, answer
from resonance_worker.api.routes import Backend
from resonance_worker.operations.base import Access
from resonance_worker.settings import Settings

MAX_BATCH_EXCHANGES = 20_000

# These types only describe the body, for the OpenAPI schema. `accept` does the checking.
Id = Annotated[str, Field(min_length=1, max_length=limits.MAX_ID_CHARS)]
Time = Annotated[
    str, Field(description="ISO 8601. Without an offset it is UTC.", examples=["2026-03-01T09:30:00Z"])
]
Title = Annotated[str, Field(max_length=limits.MAX_ID_CHARS)] | None
Pair = Annotated[list[str], Field(min_length=2, max_length=2)]
Pairs = Annotated[list[Pair], Field(max_length=limits.MAX_PAIRS)]
Content = Annotated[
    str | list[str | dict[str, Any]] | None,
    Field(
        description=f"Text of up to {limits.MAX_MESSAGE_BYTES} bytes, or parts, of which the text is kept."
    ),
]


class NewMessage(TypedDict):
    """Other fields, such as `tool_calls`, are ignored."""

    role: Annotated[str, Field(min_length=1, max_length=limits.MAX_ROLE_CHARS, examples=["user"])]
    content: Content
    id: NotRequired[Annotated[str, Field(min_length=1, max_length=MAX_MESSAGE_ID_CHARS)] | None]
    name: NotRequired[Annotated[str, Field(max_length=limits.MAX_ID_CHARS)] | None]


class _Envelope(TypedDict, total=False):
    id: Id | None
    agent: Id
    user: Id
    session: Id | None
    at: Time | None
    time_zone: Annotated[
        str | None,
        Field(
            description="The user's: an IANA name or an offset. An `at` without an offset is read in it.",
            examples=["Europe/Oslo", "+05:30"],
        ),
    ]
    submitted: Time | None
    metadata: dict[str, Any] | None
    context: Annotated[
        Pairs | str | dict[str, Any] | None,
        Field(description="What the agent was given: pairs of concepts, a context block or a recall result."),
    ]
    shared: Annotated[
        Annotated[list[Id], Field(max_length=limits.MAX_SHARED)] | None,
        Field(description="Other memories of this agent that are to know the event too."),
    ]
    replace: Annotated[bool | None, Field(description="Take the place of the event that has this `id`.")]
    generation: Annotated[int, Field(ge=0, le=limits.MAX_GENERATION)] | None
    pairs: Pairs | None


@with_config(ConfigDict(extra="forbid"))
class NewEvent(_Envelope):
    """`agent` and `user` are "default" when left out. `generation`, `pairs` and `author` are for imports.

    Messages that hold a system prompt or have `parts` are a chat client's list, and are read as a `history`.
    """

    messages: Annotated[list[NewMessage], Field(min_length=1, max_length=limits.MAX_MESSAGES)]
    title: NotRequired[Title]
    author: NotRequired[Author | None]
    formerly: NotRequired[
        Annotated[dict[str, list[int]] | None, Field(description="Set when a history is read. Leave it out.")]
    ]


@with_config(ConfigDict(extra="forbid"))
class NewExchange(_Envelope):
    """Short for an event of two messages."""

    user_input: Content
    agent_response: Content


@with_config(ConfigDict(extra="forbid"))
class NewHistory(_Envelope):
    """Each exchange becomes an event whose id comes from its text, so sending it again adds nothing."""

    history: Annotated[
        list[dict[str, Any] | list[Any]],
        Field(
            min_length=1,
            description=f"A chat client's messages, as {FORMS} write them.",
            examples=[[{"role": "user", "content": "Is Porto rainy?"}]],
        ),
    ]
    tool_results: NotRequired[Annotated[bool, Field(description="Keep what tools answered, as their words.")]]


@with_config(ConfigDict(extra="forbid"))
class NewDocument(_Envelope):
    """Plain text or Markdown. It replaces any earlier version with its `id`."""

    document: Annotated[str, Field(min_length=1)]
    title: NotRequired[Title]


@with_config(ConfigDict(extra="forbid"))
class EventBatch(TypedDict):
    events: Annotated[
        list[NewEvent | NewExchange | NewHistory | NewDocument], Field(max_length=limits.MAX_BATCH_EVENTS)
    ]


class Receipts(TypedDict):
    """The events' ids, in the order sent. That of a history is its last exchange's."""

    ids: list[str]


def endpoints(backend: Backend) -> list[Endpoint]:
    return [
        Endpoint(
            "POST",
            "/v1/events",
            partial(_post, backend, KnownExchanges()),
            Access.WRITE,
            "Queue events: all of them, or none",
            request=EventBatch,
            result=Receipts,
            statuses=(202,),
            max_bytes=MAX_BODY_BYTES,
            max_values=MAX_BULK_VALUES,
            checks_memories=True,
        )
    ]


async def _post(backend: Backend, known: KnownExchanges, incoming: ApiRequest) -> Response:
    return await backend.pools.events.run(
        _enqueue, backend, known, incoming.grant, _batch(incoming.arguments)
    )


def _batch(arguments: dict[str, Any]) -> list[object]:
    events = arguments.get("events")
    if len(arguments) != 1 or not isinstance(events, list):
        raise InvalidInputError('The body must be {"events": [...]}, with no other field.')
    if len(events) > MAX_BATCH_EVENTS:
        raise LimitError(f"The batch is over the limit of {MAX_BATCH_EVENTS} events. Split it.")
    return events


def _enqueue(backend: Backend, known: KnownExchanges, grant: Grant, batch: list[object]) -> Response:
    events: list[Event] = []
    exchanges: list[Event] = []
    ids, room = [], MAX_BATCH_EXCHANGES
    for place, given in enumerate(batch):
        *earlier, last = _accepted(given, place, grant, backend.settings, room)
        room -= len(earlier) + 1
        events += [*(event for event in earlier if event not in known), last]
        exchanges += [*earlier, last] if earlier else []
        ids.append(last["id"])
    if events:
        enqueue_events(backend.redis, events)
    for event in exchanges:
        known.add(event)
    return answer(Receipts(ids=ids), 202)


def _accepted(given: object, place: int, grant: Grant, settings: Settings, room: int) -> list[Event]:
    user = None if settings.require_user else "default"
    try:
        raws = raw_events(_with_history(given))
        if len(raws) > room:
            raise LimitError(f"The batch is over the limit of {MAX_BATCH_EXCHANGES} exchanges. Split it.")
        # A sender that chose the id may wait for it as a receipt.
        keep_id = isinstance(given, dict) and given.get("id") is not None
        events = [accept(raw, user=user, mask=settings.masker, keep_id=keep_id) for raw in raws]
        for event in events:
            grant.require_event(event)
    except (InvalidInputError, AccessError) as error:
        raise type(error)(f"events[{place}]: {error} No event of this batch was queued.") from None
    return events


def _with_history(given: object) -> object:
    """Callers post a chat client's list as `messages` too, and its system prompt is no memory."""
    if not isinstance(given, dict) or not isinstance(given.get("messages"), list) or "history" in given:
        return given
    if "tool_results" not in given and not _is_chat_list(given["messages"], "submitted" in given):
        return given
    return {"history" if name == "messages" else name: value for name, value in given.items()}


def _is_chat_list(messages: list[Any], is_stamped: bool) -> bool:
    """An event that a `Producer` or an export has written keeps its system messages."""
    if is_stamped and all(
        isinstance(one, dict) and one.keys() == Message.__required_keys__ for one in messages
    ):
        return False
    roles = {role_of(one) for one in messages}
    has_parts = any(isinstance(one, dict) and "parts" in one and "content" not in one for one in messages)
    return has_parts or (
        ("user" in roles or "assistant" in roles) and not roles.isdisjoint(INSTRUCTION_ROLES)
    )

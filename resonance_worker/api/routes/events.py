"""Accepting events over HTTP, for callers that cannot reach Redis."""

from functools import partial
from typing import Annotated, Any, NotRequired

from pydantic import ConfigDict, Field, with_config
from starlette.responses import Response
from typing_extensions import TypedDict

from producer.contract import limits
from producer.contract.errors import AccessError, InvalidInputError, LimitError
from producer.contract.events import Event, accept
from producer.contract.limits import MAX_BATCH_EVENTS, MAX_BODY_BYTES
from producer.contract.messages import MAX_MESSAGE_ID_CHARS
from producer.contract.wire import enqueue_events
from resonance_worker.api.access import Grant
from resonance_worker.api.arguments import MAX_BULK_VALUES
from resonance_worker.api.endpoint import ApiRequest, Endpoint, answer
from resonance_worker.api.routes import Backend
from resonance_worker.operations.base import Access
from resonance_worker.settings import Settings

# These types only describe the body, for the OpenAPI schema. `accept` does the checking.
Id = Annotated[str, Field(min_length=1, max_length=limits.MAX_ID_CHARS)]
Time = Annotated[
    str, Field(description="ISO 8601. Without an offset it is UTC.", examples=["2026-03-01T09:30:00Z"])
]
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
    generation: Annotated[int, Field(ge=0, le=limits.MAX_GENERATION)] | None
    pairs: Pairs | None


@with_config(ConfigDict(extra="forbid"))
class NewEvent(_Envelope):
    """`agent` and `user` are "default" when left out. `generation` and `pairs` are for imports."""

    messages: Annotated[list[NewMessage], Field(min_length=1, max_length=limits.MAX_MESSAGES)]


@with_config(ConfigDict(extra="forbid"))
class NewExchange(_Envelope):
    """Short for an event of two messages."""

    user_input: Content
    agent_response: Content


@with_config(ConfigDict(extra="forbid"))
class EventBatch(TypedDict):
    events: Annotated[list[NewEvent | NewExchange], Field(max_length=limits.MAX_BATCH_EVENTS)]


class Receipts(TypedDict):
    """The events' ids, in the order sent."""

    ids: list[str]


def endpoints(backend: Backend) -> list[Endpoint]:
    return [
        Endpoint(
            "POST",
            "/v1/events",
            partial(_post, backend),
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


async def _post(backend: Backend, incoming: ApiRequest) -> Response:
    return await backend.pools.events.run(_enqueue, backend, incoming.grant, _batch(incoming.arguments))


def _batch(arguments: dict[str, Any]) -> list[object]:
    events = arguments.get("events")
    if len(arguments) != 1 or not isinstance(events, list):
        raise InvalidInputError('The body must be {"events": [...]}, with no other field.')
    if len(events) > MAX_BATCH_EVENTS:
        raise LimitError(f"The batch is over the limit of {MAX_BATCH_EVENTS} events. Split it.")
    return events


def _enqueue(backend: Backend, grant: Grant, batch: list[object]) -> Response:
    events = [_accepted(raw, place, grant, backend.settings) for place, raw in enumerate(batch)]
    if events:
        enqueue_events(backend.redis, events)
    return answer(Receipts(ids=[event["id"] for event in events]), 202)


def _accepted(raw: object, place: int, grant: Grant, settings: Settings) -> Event:
    try:
        event = accept(raw, user=None if settings.require_user else "default", mask=settings.mask_credentials)
        grant.require_event(event)
    except (InvalidInputError, AccessError) as error:
        raise type(error)(f"events[{place}]: {error} No event of this batch was queued.") from None
    return event

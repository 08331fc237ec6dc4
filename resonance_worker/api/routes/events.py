"""Accepting events over HTTP, for callers that cannot reach Redis."""

from functools import partial
from typing import Any

from starlette.responses import Response
from typing_extensions import TypedDict

from producer.contract.errors import AccessError, InvalidInputError, LimitError
from producer.contract.events import Event, accept
from producer.contract.limits import MAX_BATCH_EVENTS, MAX_BODY_BYTES
from producer.contract.wire import enqueue_events
from resonance_worker.api.access import Grant
from resonance_worker.api.answers import answer
from resonance_worker.api.backend import Backend
from resonance_worker.api.endpoint import Endpoint, Visit
from resonance_worker.api.event_schema import EventBatch
from resonance_worker.operations.base import Access
from resonance_worker.settings import Settings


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
        )
    ]


async def _post(backend: Backend, visit: Visit) -> Response:
    return await backend.lanes.events.run(_enqueue, backend, visit.grant, _batch(visit.arguments))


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
        grant.require_agent(event["agent"])
    except (InvalidInputError, AccessError) as error:
        raise type(error)(f"events[{place}]: {error} No event of this batch was queued.") from None
    return event

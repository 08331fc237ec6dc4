"""A request's `traceparent` and `X-Request-ID`: checked, logged, passed on, and answered."""

import logging
import re
from collections.abc import Awaitable, Callable, Mapping
from typing import Any

from starlette.requests import Request
from starlette.responses import Response

from producer.contract import event_traces, tracing
from resonance_worker.logs import labelled

logger = logging.getLogger(__name__)

Serve = Callable[[Request], Awaitable[Response]]

REQUEST_ID = "x-request-id"
_ID = re.compile(r"[\w.:;=+/@|-]{1,200}", re.ASCII)
_NAMES = frozenset(name.encode() for name in (REQUEST_ID, "traceparent", event_traces.HEADER))


def following(route: str, serve: Serve) -> Serve:
    """Only the API's calls are traced and logged. Probes and the inspector's files would drown them."""
    is_call = " /v1/" in route

    async def follow(request: Request) -> Response:
        if tracing.tracer() is None and _NAMES.isdisjoint(name for name, _ in request.headers.raw):
            return await serve(request)
        response = await (_traced(route, serve, request) if is_call else serve(request))
        response.headers.update(_request_id(request.headers))
        return response

    return follow


def passed_on(headers: Mapping[str, str]) -> dict[str, str]:
    """For a request that goes on to another store."""
    return _request_id(headers) | (tracing.headers() or _traceparent(headers))


async def _traced(route: str, serve: Serve, request: Request) -> Response:
    given, request_id = request.headers, _request_id(request.headers).get(REQUEST_ID)
    with tracing.span(f"http {route}", "SERVER", parent=given) as span:
        parent = passed_on(given).get("traceparent", "")
        with (
            labelled(request_id=request_id, trace_id=parent[3:35]),
            event_traces.carrying(_parents_of_events(given, parent)),
        ):
            response = await serve(request)
            if request_id or _traceparent(given):
                logger.info("%s answered %d", route, response.status_code)
        if span:
            _describe(span, route, response.status_code, request_id)
    return response


def _describe(span: Any, route: str, status: int, request_id: str | None) -> None:
    method, path = route.split()
    span.set_attributes({"http.request.method": method, "http.route": path})
    span.set_attribute("http.response.status_code", status)
    if request_id:
        span.set_attribute("resonance.request_id", request_id)
    if status >= 500:
        tracing.fail(span, str(status))


def _parents_of_events(headers: Mapping[str, str], parent: str) -> event_traces.Parents:
    """A producer's batch holds the events of many traces. Any other caller's are in its request's."""
    if event_traces.HEADER in headers:
        return event_traces.in_header(headers[event_traces.HEADER])
    return {event_traces.EVERY_EVENT: parent} if event_traces.is_sampled(parent) else {}


def _request_id(headers: Mapping[str, str]) -> dict[str, str]:
    given = headers.get(REQUEST_ID, "")
    return {REQUEST_ID: given} if _ID.fullmatch(given) else {}


def _traceparent(headers: Mapping[str, str]) -> dict[str, str]:
    given = headers.get("traceparent", "")
    return {"traceparent": given} if event_traces.TRACEPARENT.fullmatch(given) else {}

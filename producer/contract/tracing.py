"""OpenTelemetry spans that hold no text. Without RESONANCE_TRACING, none is made and nothing imported."""

import logging
import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cache, wraps
from typing import TYPE_CHECKING, Literal, ParamSpec, TypeVar

if TYPE_CHECKING:
    from opentelemetry.trace import Span, Tracer

Kind = Literal["INTERNAL", "CLIENT", "SERVER", "PRODUCER", "CONSUMER"]
Headers = Mapping[str, str]
P = ParamSpec("P")
T = TypeVar("T")

NO_SPAN = nullcontext()
_TRUE = ("1", "on", "t", "true", "y", "yes")


@cache
def tracer() -> "Tracer | None":
    """That OpenTelemetry can be imported is no sign that it is wanted: Chroma installs it."""
    if os.environ.get("RESONANCE_TRACING", "").lower() not in _TRUE:
        return None
    try:
        from opentelemetry import trace
    except ImportError:
        logging.getLogger("resonance").warning("RESONANCE_TRACING needs the opentelemetry extra to trace.")
        return None
    return trace.get_tracer("resonance")


def span(
    name: str, kind: Kind = "INTERNAL", *, parent: Headers | None = None
) -> "AbstractContextManager[Span | None]":
    """A span over the block: under the current one, or under the one that the headers in `parent` name."""
    return NO_SPAN if tracer() is None else running([start(name, kind, parent=parent)])


def stage(name: str) -> Callable[[Callable[P, T]], Callable[P, T]]:
    """Gives each call of a function a span."""

    def decorate(function: Callable[P, T]) -> Callable[P, T]:
        @wraps(function)
        def traced(*arguments: P.args, **keywords: P.kwargs) -> T:
            with span(name):
                return function(*arguments, **keywords)

        return traced

    return decorate


def start(name: str, kind: Kind, *, parent: Headers | None = None, link: "Span | None" = None) -> "Span":
    from opentelemetry.trace import Link, SpanKind
    from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

    source = tracer()
    assert source is not None
    context = None if parent is None else TraceContextTextMapPropagator().extract(parent)
    links = [Link(link.get_span_context())] if link else []
    return source.start_span(f"resonance.{name}", context, SpanKind[kind], links=links)


@contextmanager
def running(spans: "list[Span]") -> "Iterator[Span]":
    """The first is the current span. Of an error they get only the kind, as its message may quote a user."""
    from opentelemetry.trace import use_span

    try:
        with use_span(spans[0], record_exception=False, set_status_on_exception=False):
            yield spans[0]
    except Exception as error:
        for one in spans:
            fail(one, type(error).__name__)
        raise
    finally:
        for one in spans:
            one.end()


def fail(failed: "Span", kind: str) -> None:
    from opentelemetry.trace import StatusCode

    failed.set_attribute("error.type", kind)
    failed.set_status(StatusCode.ERROR)


def headers(of: "Span | None" = None) -> dict[str, str]:
    """`traceparent` and `tracestate` for a span, or for the current one. Baggage may be text, and stays."""
    found: dict[str, str] = {}
    if tracer():
        from opentelemetry.trace import set_span_in_context
        from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

        TraceContextTextMapPropagator().inject(found, set_span_in_context(of) if of else None)
    return found

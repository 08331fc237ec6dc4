"""Following each event of a batch in its own trace.

An event's place in its trace travels beside the event, under a digest of its id: in the producer's memory,
in a header, and in a job's `traces`. So it is never stored, and a release that knows none ignores it.
"""

import hashlib
import re
from collections import Counter, OrderedDict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

from producer.contract import tracing

AnyEvent = Mapping[str, Any]
Parents = Mapping[str, str]
"""A `traceparent` for each event's digest."""
E = TypeVar("E", bound=AnyEvent)

HEADER = "resonance-traces"
IN_ONE_HEADER = 48
"""Proxies refuse a header of more than 4 or 8 KiB."""
MOST_UNSENT = 10_000
TRACEPARENT = re.compile(r"(?!ff)[0-9a-f]{2}-(?!0{32})([0-9a-f]{32})-(?!0{16})[0-9a-f]{16}-([0-9a-f]{2})")
EVERY_EVENT = "*"

_unsent: OrderedDict[str, str] = OrderedDict()
_parents: ContextVar[Parents | None] = ContextVar("resonance_event_parents", default=None)


def is_sampled(traceparent: object) -> bool:
    match = TRACEPARENT.fullmatch(traceparent) if isinstance(traceparent, str) else None
    return bool(match and int(match[2], 16) & 1)


def begin(event: AnyEvent) -> None:
    """Put an event that is about to be buffered in its caller's trace."""
    if tracing.tracer() is None:
        return
    with tracing.span("remember", "PRODUCER"):
        if is_sampled(parent := tracing.headers().get("traceparent", "")):
            _unsent[_digest(event)] = parent
    if len(_unsent) > MOST_UNSENT:
        _unsent.popitem(last=False)


@contextmanager
def sending(events: Sequence[AnyEvent]) -> Iterator[None]:
    """If the block fails, the events keep their places for the next attempt."""
    digests = list(map(_digest, events)) if _unsent else []
    parents = {digest: parent for digest in digests if (parent := _unsent.get(digest))}
    with carrying(parents), step("send", "PRODUCER", events):
        yield
    for digest in parents:
        _unsent.pop(digest, None)


@contextmanager
def carrying(parents: Parents) -> Iterator[None]:
    token = _parents.set(parents)
    try:
        yield
    finally:
        _parents.reset(token)


def step(name: str, kind: tracing.Kind, events: Sequence[AnyEvent]) -> AbstractContextManager[object]:
    """Work done for all the events at once. Each of their traces gets a span, with a link to the first."""
    parents = _of(events) if tracing.tracer() else {}
    return _spans(name, kind, parents, len(events)) if parents else tracing.NO_SPAN


@contextmanager
def _spans(name: str, kind: tracing.Kind, parents: Parents, batch: int) -> Iterator[None]:
    spans: dict[str, Any] = {}
    for parent, count in Counter(parents.values()).items():
        first = next(iter(spans.values()), None)
        spans[parent] = tracing.start(name, kind, parent={"traceparent": parent}, link=first)
        spans[parent].set_attributes({"resonance.events": count, "messaging.batch.message_count": batch})
    children = {parent: tracing.headers(span).get("traceparent", parent) for parent, span in spans.items()}
    with (
        tracing.running(list(spans.values())),
        carrying({key: children[one] for key, one in parents.items()}),
    ):
        yield


def job_fields(events: Sequence[AnyEvent]) -> dict[str, Parents]:
    return {"traces": parents} if (parents := _of(events)) else {}


def in_jobs(bodies: Iterable[Mapping[str, Any]]) -> Parents:
    """Anyone who can reach Redis can queue a job, so `traces` may hold anything."""
    given = (traces for body in bodies if isinstance(traces := body.get("traces"), dict))
    return {digest: parent for traces in given for digest, parent in traces.items() if is_sampled(parent)}


def header_batches(events: Sequence[E]) -> Iterator[Sequence[E]]:
    """The events in order, split only if one header could not name all that are traced."""
    parents = _parents.get() or {}
    traced = [place for place, event in enumerate(events) if parents and _digest(event) in parents]
    starts = [0, *traced[IN_ONE_HEADER::IN_ONE_HEADER]]
    return (events[start:end] for start, end in zip(starts, [*starts[1:], len(events)], strict=True))


@contextmanager
def calling(operation: str, body: Mapping[str, Any]) -> Iterator[dict[str, str]]:
    """The headers for a call to a store. A batch of events has the spans of `sending`, and no other."""
    if operation == "events":
        pairs = ",".join(map("=".join, _of(body.get("events", ())).items()))
        yield tracing.headers() | ({HEADER: pairs} if pairs else {})
    else:
        with tracing.span(f"call {operation}", "CLIENT"):
            yield tracing.headers()


def in_header(value: str) -> Parents:
    pairs = (pair.strip().partition("=") for pair in value.split(",")[:IN_ONE_HEADER])
    return {digest: parent for digest, _, parent in pairs if is_sampled(parent)}


def _of(events: Sequence[AnyEvent]) -> dict[str, str]:
    if not (parents := _parents.get()):
        return {}
    usual = parents.get(EVERY_EVENT)
    return {digest: parent for digest in map(_digest, events) if (parent := parents.get(digest, usual))}


def _digest(event: AnyEvent) -> str:
    name = ascii([event.get("agent"), event.get("user"), event.get("id")])
    return hashlib.blake2b(name.encode(), digest_size=8).hexdigest()

"""What a job holds, and how it is written and read."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any, cast

from pydantic import TypeAdapter
from redis import Redis

from producer.contract.errors import InvalidInputError, MismatchError
from producer.contract.events import Event
from producer.contract.wire import FORMAT
from resonance_worker.jobs import keys, rq_adapter
from resonance_worker.jobs.transaction import Command, set_fields
from resonance_worker.rules.records import Extraction

APPLY_JOB = "resonance_worker.jobs.tasks.apply"
TICK_JOB = "resonance_worker.jobs.ticks.tick"

_EXTRACTION = TypeAdapter(Extraction)

QueuedEvent = dict[str, Any]
"""An event in a job. On its way to the store, it has one more key: "extraction"."""


@dataclass(frozen=True)
class QueueMessage:
    """The one argument of a job, with what we know of the job itself."""

    job_id: str
    body: Mapping[str, Any]
    since: datetime
    deaths: int
    lane: str | None = None

    @property
    def items(self) -> list[QueuedEvent]:
        return cast(list[QueuedEvent], self.body["events"])


def read(redis: Redis, job_id: str, fields: Mapping[bytes, bytes], *, function: str) -> QueueMessage:
    """The message of a job that calls `function`. Nothing that a job names is ever imported or run."""
    try:
        called, (body,), since = rq_adapter.read_job(redis, fields)
        version, deaths = int(body["format"]), int(fields.get(b"deaths", 0))
    except Exception:
        raise InvalidInputError("it is not a JSON job with one message") from None
    if version > FORMAT:
        raise MismatchError(
            f"A job has queue format {version}, and this release reads format {FORMAT}. "
            "Upgrade the workers and stores, and it will run."
        )
    if called != function or not _is_whole(body, function):
        raise InvalidInputError(f"it is not a call of {function}")
    return QueueMessage(job_id, body, since, deaths, keys.text(fields.get(b"lane", "")) or None)


def _is_whole(body: Mapping[str, Any], function: str) -> bool:
    if function == TICK_JOB:
        return isinstance(body.get("slot"), int)
    events = body.get("events")
    return isinstance(events, list) and all(isinstance(event, dict) for event in events)


def write(
    redis: Redis, queue: str, function: str, body: Mapping[str, Any], *, since: datetime, deaths: int = 0
) -> tuple[str, Command]:
    """A new job's id, and the command that saves it. `since` is when its events first reached Redis."""
    description = f"{len(body['events'])} events" if "events" in body else "tick"
    job_id, fields = rq_adapter.new_job(
        redis, queue, function, {"format": FORMAT, **body}, description, since
    )
    return job_id, set_fields(keys.job(job_id), fields | ({"deaths": deaths} if deaths else {}))


def event_of(item: QueuedEvent) -> Event:
    return cast(Event, {name: value for name, value in item.items() if name != "extraction"})


def pack(extraction: Extraction) -> QueuedEvent:
    packed = _EXTRACTION.dump_python(extraction, mode="json", exclude={"event"})
    for reading in packed["readings"]:
        if not reading["rest"]:
            del reading["rest"]
    for finding in packed["findings"]:
        if not finding["due_words"]:
            del finding["due_words"]
    return {**extraction.event, "extraction": packed}


def unpack(item: QueuedEvent) -> Extraction:
    return _EXTRACTION.validate_python(item["extraction"] | {"event": event_of(item)})

"""What a job holds, and how it is written and read."""

import base64
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from typing import Any, cast

from redis import Redis
from rq.job import Job, JobStatus
from rq.serializers import JSONSerializer

from producer.contract.errors import InvalidInputError, MismatchError
from producer.contract.events import Event
from producer.contract.wire import FORMAT
from resonance_worker.jobs import keys
from resonance_worker.jobs.transaction import Command, set_fields
from resonance_worker.rules.records import Extraction, Finding, Passage, Reading

APPLY_JOB = "resonance_worker.jobs.tasks.apply"
TICK_JOB = "resonance_worker.jobs.ticks.tick"

QueuedEvent = dict[str, Any]
"""An event in a job. On its way to the store, it has one more key: "extraction"."""


@dataclass(frozen=True)
class QueueMessage:
    """The one argument of a job, with what we know of the job itself."""

    job_id: str
    body: Mapping[str, Any]
    since: datetime
    deaths: int

    @property
    def items(self) -> list[QueuedEvent]:
        return cast(list[QueuedEvent], self.body["events"])


def read(redis: Redis, job_id: str, fields: Mapping[bytes, bytes], *, function: str) -> QueueMessage:
    """The message of a job that calls `function`. Nothing that a job names is ever imported or run."""
    job = Job(connection=redis, serializer=JSONSerializer)
    try:
        job.restore(fields)
        called, (body,) = job.func_name, job.args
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
    return QueueMessage(job_id, body, job.created_at, deaths)


def _is_whole(body: Mapping[str, Any], function: str) -> bool:
    if function == TICK_JOB:
        return isinstance(body.get("slot"), int)
    events = body.get("events")
    return isinstance(events, list) and all(isinstance(event, dict) for event in events)


def write(
    redis: Redis, queue: str, function: str, body: Mapping[str, Any], *, since: datetime, deaths: int = 0
) -> tuple[str, Command]:
    """A new job's id, and the command that saves it. `since` is when its events first reached Redis."""
    job = Job.create(
        function,
        args=({"format": FORMAT, **body},),
        connection=redis,
        serializer=JSONSerializer,
        origin=queue,
        status=JobStatus.QUEUED,
        # RQ's own description would quote the arguments.
        description=f"{len(body['events'])} events" if "events" in body else "tick",
    )
    job.created_at, job.enqueued_at = since, datetime.now(UTC)
    fields = job.to_dict() | {"status": JobStatus.QUEUED.value} | ({"deaths": deaths} if deaths else {})
    return job.id, set_fields(keys.job(job.id), {name: value for name, value in fields.items() if value})


def event_of(item: QueuedEvent) -> Event:
    return cast(Event, {name: value for name, value in item.items() if name != "extraction"})


def pack(extraction: Extraction) -> QueuedEvent:
    return {
        **extraction.event,
        "extraction": {
            "embedder": extraction.embedder,
            "lexicon": extraction.lexicon,
            "pairs": extraction.pairs,
            "readings": [_pack_reading(reading) for reading in extraction.readings],
            "findings": [_pack_finding(finding) for finding in extraction.findings],
        },
    }


def unpack(item: QueuedEvent) -> Extraction:
    packed = item["extraction"]
    return Extraction(
        event=event_of(item),
        readings=[_unpack_reading(reading) for reading in packed["readings"]],
        pairs=[(a, b) for a, b in packed["pairs"]],
        embedder=packed["embedder"],
        lexicon=packed["lexicon"],
        findings=[
            Finding(**finding | {"vector": base64.b64decode(finding["vector"])})
            for finding in packed["findings"]
        ],
    )


def _pack_reading(reading: Reading) -> dict[str, Any]:
    return {
        "concepts": reading.concepts,
        "passages": [(passage.start, passage.end, _text(passage.vector)) for passage in reading.passages],
        "terms": reading.terms,
        "periods": reading.periods,
    }


def _unpack_reading(packed: Mapping[str, Any]) -> Reading:
    return Reading(
        concepts=packed["concepts"],
        passages=[Passage(start, end, base64.b64decode(vector)) for start, end, vector in packed["passages"]],
        terms=packed["terms"],
        periods=[(start, end) for start, end in packed["periods"]],
    )


def _pack_finding(finding: Finding) -> dict[str, Any]:
    return asdict(finding) | {"vector": _text(finding.vector)}


def _text(vector: bytes) -> str:
    return base64.b64encode(vector).decode()

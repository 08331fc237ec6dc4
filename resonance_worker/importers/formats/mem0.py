"""mem0's memories. They are facts rather than conversation, so they become notes."""

import math
from collections.abc import Iterator
from typing import Any

from producer.contract.errors import InvalidInputError
from producer.contract.times import now, parse_time
from resonance_worker.importers.reading import (
    Entry,
    FileContext,
    Item,
    Skip,
    digest,
    id_in,
    list_in,
    object_in,
)

NAME = "mem0"
EXPIRED = Skip("expired memories")


def recognises(record: dict[str, Any]) -> bool:
    return "memory" in record and not record.keys() & {"messages", "user_input", "role"}


def read(record: dict[str, Any], place: str, context: FileContext) -> Iterator[Item]:
    content = record["memory"]
    if not isinstance(content, str) or not content.strip():
        raise InvalidInputError("memory must be text.")
    expires = context.dates.read(record.get("expiration_date"))
    if expires and parse_time(expires) < now():
        yield EXPIRED
        return
    fact = {
        "id": id_in(record.get("id"), "id") or digest(context.masked(content)),
        "agent": id_in(record.get("agent_id"), "agent_id"),
        "user": id_in(record.get("user_id"), "user_id"),
        "session": id_in(record.get("run_id"), "run_id"),
        "content": content,
        "at": context.dates.read(record.get("updated_at") or record.get("created_at")),
        "tags": list_in(record.get("categories"), "categories"),
        "details": _scalars(object_in(record.get("metadata"), "metadata")),
    }
    yield Entry("fact", {name: value for name, value in fact.items() if value}, place, NAME)


def _scalars(metadata: dict[str, Any]) -> dict[str, Any]:
    return {
        name: value
        for name, value in metadata.items()
        if isinstance(value, str | int) or (isinstance(value, float) and math.isfinite(value))
    }

"""The records that `MemoryManager` gives and takes, each a view of a note."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from datetime import datetime
from typing import Any, Self

from producer.contract.results import Note


@dataclass
class MemoryEntry:
    content: str
    timestamp: datetime
    importance: float = 0.5
    category: str = "conversation"
    tags: list[str] = field(default_factory=list)
    context: str | None = None
    id: str | None = None

    @classmethod
    def from_note(cls, note: Note) -> Self:
        return cls.from_dict({**note, "timestamp": note["at"], "category": note["category"] or note["kind"]})

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Self:
        known = {name: data[name] for name in cls.__dataclass_fields__ if name in data}
        timestamp = data["timestamp"]
        moment = timestamp if isinstance(timestamp, datetime) else datetime.fromisoformat(timestamp)
        return cls(**{**known, "timestamp": moment})

    def to_dict(self) -> dict[str, Any]:
        return {**asdict(self), "timestamp": self.timestamp.isoformat()}


@dataclass(frozen=True)
class PreferenceResult:
    """`stance` is likes, dislikes, loves or hates. Without a `category`, saving works one out."""

    item: str
    stance: str
    category: str | None = None


def reminder_of(note: Note) -> dict[str, Any]:
    details = note["details"]
    return {
        "id": note["id"],
        "content": note["content"],
        "due_date": details.get("due"),
        "priority": details.get("priority", "medium"),
        "completed": bool(details.get("completed")),
        "created": note["at"],
    }


def summary_of(note: Note) -> dict[str, Any]:
    return {
        "id": note["id"],
        "date": note["details"].get("date", note["at"][:10]),
        "summary": note["content"],
        "topics": note["tags"],
        "importance": note["importance"],
    }


def mood_of(note: Note) -> dict[str, Any]:
    intensity = note["details"].get("intensity")
    return {
        "id": note["id"],
        "mood": note["content"],
        "intensity": intensity,
        "context": note["context"],
        "at": note["at"],
    }

"""What an import took and skipped, and why."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from resonance_worker.importers.staging import Owner

MOST_PROBLEMS = 100
MOST_NOTICES = 30
MOST_MEMORIES = 20


@dataclass
class ImportReport:
    """`events`, `messages` and `notes` count what was new. `failures` counts all problems, listed or not.

    `documents` has the `id` and `title` of each, and whether it `replaced` an earlier version.
    """

    events: int = 0
    messages: int = 0
    notes: int = 0
    generations: int = 0
    failures: int = 0
    documents: list[dict[str, Any]] = field(default_factory=list)
    formats: list[str] = field(default_factory=list)
    memories: Counter[Owner] = field(default_factory=Counter)
    skipped: Counter[str] = field(default_factory=Counter)
    problems: list[dict[str, str]] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)

    def took(self, owner: Owner, *, events: int = 0, messages: int = 0, notes: int = 0) -> None:
        self.events += events
        self.messages += messages
        self.notes += notes
        self._count(owner, events + notes)

    def took_document(self, owner: Owner, id: str, title: str, *, replaced: bool) -> None:
        self.documents.append({"id": id, "title": title, "replaced": replaced})
        self._count(owner, 1)

    def _count(self, owner: Owner, records: int) -> None:
        if owner in self.memories or len(self.memories) < MOST_MEMORIES:
            self.memories[owner] += records

    def skip(self, what: str, count: int = 1) -> None:
        if count:
            self.skipped[what] += count

    def problem(self, file: str, place: str, reason: str) -> None:
        self.failures += 1
        if len(self.problems) < MOST_PROBLEMS:
            self.problems.append({"file": file, "place": place, "reason": reason})

    def notice(self, text: str) -> None:
        if text not in self.notices and len(self.notices) < MOST_NOTICES:
            self.notices.append(text)

    def as_json(self) -> dict[str, Any]:
        return {
            "events": self.events,
            "messages": self.messages,
            "notes": self.notes,
            "documents": self.documents,
            "generations": self.generations,
            "formats": self.formats,
            "memories": [
                owner._asdict() | {"records": count} for owner, count in self.memories.items() if count
            ],
            "skipped": dict(self.skipped),
            "failures": self.failures,
            "problems": self.problems,
            "notices": self.notices,
        }

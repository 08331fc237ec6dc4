"""Reading files as `resonance ingest` does, without a memory to send them to."""

import json
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

from resonance_worker.importers.intake import ImportReader
from resonance_worker.importers.reading import ReadOptions
from resonance_worker.importers.report import ImportReport
from resonance_worker.importers.staging import UNDATED, Staging


class Read(NamedTuple):
    """Events are without `submitted`, and an undated one without `at`, so that two readings compare equal."""

    events: list[dict[str, Any]]
    facts: list[dict[str, Any]]
    report: ImportReport
    documents: list[dict[str, Any]]

    @property
    def said(self) -> list[list[str]]:
        return [[message["content"] for message in event["messages"]] for event in self.events]

    @property
    def ids(self) -> list[str]:
        return [event["id"] for event in self.events]

    @property
    def problems(self) -> list[str]:
        return [f"{problem['place']}: {problem['reason']}" for problem in self.report.problems]


def read_paths(*paths: Path, require_user: bool = False, **options: Any) -> Read:
    report = ImportReport()
    with closing(Staging()) as staging:
        reader = ImportReader(staging, report, ReadOptions(**options), require_user=require_user)
        for path in paths:
            reader.read(path)
        events, facts, documents = (
            [entry for owner in staging.owners(kind) for entry in staging.entries(kind, owner)]
            for kind in ("event", "fact", "document")
        )
    for entry in events + documents:
        del entry.data["submitted"]
        if entry.at == UNDATED:
            del entry.data["at"]
    notes = [one.owner._asdict() | one.data for one in facts]
    return Read([one.data for one in events], notes, report, [one.data for one in documents])


def write(path: Path, content: object) -> Path:
    """Bytes and text as they are, and anything else as JSON."""
    text = content if isinstance(content, str | bytes) else json.dumps(content)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode() if isinstance(text, str) else text)
    return path

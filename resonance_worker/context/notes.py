"""Notes as sources, and the marks on messages whose notes no longer hold."""

from collections.abc import Iterable, Mapping
from datetime import UTC, tzinfo
from typing import Any

import numpy as np

from producer.contract.times import parse_time
from producer.contract.zones import local_time
from resonance_worker.context import render
from resonance_worker.context.quoting import quoted
from resonance_worker.context.render import Part, Source
from resonance_worker.context.sources import divide
from resonance_worker.context.speakers import place
from resonance_worker.context.worth import holding
from resonance_worker.language.sentences import sentences
from resonance_worker.language.terms import terms
from resonance_worker.notes.history import Outdated

_UNASKED = 0.05
_WHOLE_INSTRUCTION = 1000

NoteName = tuple[str, str]
"""The ids of a memory and of a note in it."""


def note_name(note: Mapping[str, Any]) -> NoteName:
    return note["memory"], note["id"]


class NoteSources:
    """One source for each note, however often it is asked for."""

    def __init__(self, asked: list[str], zone: tzinfo, *, asker: str, longest: int) -> None:
        self.by_id: dict[NoteName, Source] = {}
        self._asker = asker
        self._asked, self._zone, self._longest = asked, zone, longest

    def of(self, notes: Iterable[Mapping[str, Any]]) -> list[Source]:
        return [self._source(note) for note in notes]

    def mark(self, message: Source, change: Outdated, memory: str) -> None:
        """What a message said is quoted only with a mark, and with any note that holds now."""
        stated: Mapping[str, Any] = change.stated or change.standing or {}
        words = terms(" ".join(map(str, stated["details"].values())) or stated["content"])
        held = holding([part.text for part in message.parts], words).sum(axis=1)
        standing = self._source({**change.standing, "memory": memory}).parts[:1] if change.standing else []
        for part, count in zip(message.parts, held, strict=True):
            if count == held.max():
                part.mark = render.OUTDATED
                part.needs += standing

    def _source(self, note: Mapping[str, Any]) -> Source:
        if (name := note_name(note)) not in self.by_id:
            is_wish = note["kind"] == "instruction" and note["memory"] == self._asker and not note["pinned"]
            heading = render.PINNED if note["pinned"] else render.WISHES if is_wish else render.NOTES
            day = str(local_time(parse_time(note["at"]), self._zone).date())
            label = "user" if is_wish else self._label(note)
            # Of two wishes that disagree, a reader should come to the later one last.
            order = (parse_time(note["at"]) if is_wish else 0, len(self.by_id))
            source = Source(heading, day, label, note["content"], order)
            self._divide(source, note.get("score", 0), whole=_WHOLE_INSTRUCTION if is_wish else self._longest)
            self.by_id[name] = source
        return self.by_id[name]

    def _label(self, note: Mapping[str, Any]) -> str:
        return f"{render.word(note['kind'])}{place(note['memory'], self._asker)}{self._due(note)}"

    def _divide(self, source: Source, score: float, *, whole: int) -> None:
        text = source.text
        if len(text) <= whole:
            # Notes are ranked already, so a longer one must not lose its place to a shorter.
            source.parts = [Part(source, 0, len(text), score**2 * (len(text) + 50))]
            return
        parts = sentences(text, longest=self._longest)
        held = holding([text[one.start : one.stop] for one in parts], self._asked)
        telling = (held / np.maximum(1, held.sum(axis=0))).sum(axis=1)
        shares = telling / (telling.max(initial=0) or 1) + _UNASKED / (1 + np.arange(len(parts)))
        divide(
            source,
            parts,
            [
                score**2 * share * (one.stop - one.start + 50)
                for share, one in zip(shares.tolist(), parts, strict=True)
            ],
        )

    def _due(self, note: Mapping[str, Any]) -> str:
        due = note["details"].get("due")
        # Only a reminder's is known to be a time, and a date alone is the same in every zone.
        if note["kind"] == "reminder" and str(due).endswith("Z") and self._zone is not UTC:
            due = local_time(parse_time(due), self._zone).isoformat()
        return f", due {quoted(str(due))}" if due else ""

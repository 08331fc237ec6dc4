"""Asking one person's memory about their cases."""

import json
import re
from collections.abc import Iterator, Sequence
from enum import Enum
from itertools import combinations
from typing import NamedTuple

from benchmarks.true_now.cases import Case
from benchmarks.true_now.year import BACKGROUND, END
from resonance import ResonanceMemory

_EPISODES = 10
_ESCAPES = re.compile(r'(?:\\u[0-9a-fA-F]{4}|\\["\\/bfnrt])+')

# The ids of a message and of one that revises it.
Link = tuple[str, str]


class Measure(Enum):
    """A row of the report: its label, and whether it should hold."""

    REVISION_SHOWN = "revisions in the block", True
    EARLIER_ALONE = "earlier shown alone", False
    LINK_FOUND = "links found", True
    FALSE_LINK = "false links", False
    WRONG_REVISER = "queries with a case revised by a wrong message", False
    INSTRUCTION_SHOWN = "instructions in the block", True
    GENERAL_SHOWN = "general ones in the block", True
    CONDITIONAL_SHOWN = "conditional ones in the block", True
    STILL_CURRENT = "replaced or withdrawn ones still current", False
    SHOWN_UNRELATED = "conditional ones shown for the unrelated query", False
    FALSE_INSTRUCTION = "false instructions", False
    FACT_INSTRUCTION = "instructions from revision and relation messages", False
    BACKGROUND_INSTRUCTION = "instructions from background events", False
    RELATION_SHOWN = "relations in the block", True
    FALSE_RELATION = "false relations", False

    def __init__(self, label: str, wanted: bool) -> None:
        self.label, self.wanted = label, wanted


class Outcome(NamedTuple):
    """`about` is what a reader needs in order to look into a failure."""

    measure: Measure
    holds: bool
    about: object


class Scorer:
    def __init__(self, memory: ResonanceMemory, cases: Sequence[Case], events: Sequence[dict]) -> None:
        self._memory, self._cases, self._events = memory, cases, events
        self._notes = memory.search_notes(limit=None)
        queries = [
            case.fields[name] for case in cases for name in ("query", "unrelated") if name in case.fields
        ]
        self._links = {query: self._recalled_links(query) for query in queries}

    def outcomes(self) -> Iterator[Outcome]:
        scorers = {
            "revision": self._revision,
            "revision-miss": self._revision_miss,
            "instruction": self._instruction,
            "instruction-miss": self._instruction_miss,
            "relation": self._relation,
            "relation-miss": self._relation_miss,
        }
        for case in self._cases:
            for measure, holds in scorers[case.kind](case):
                yield Outcome(measure, holds, {"line": case.line, **case.fields})
        yield from self._wrong_revisers()
        yield from self._stray_instructions()

    def _revision(self, case: Case) -> Iterator[tuple[Measure, bool]]:
        block = self._block(case.fields["query"])
        old, new = (case.fields[name].casefold() in block for name in ("old", "new"))
        yield Measure.REVISION_SHOWN, new
        yield Measure.EARLIER_ALONE, old and not new
        links = self._links[case.fields["query"]]
        earlier, middle, later = map(case.id, ("earlier", "middle", "later"))
        yield Measure.LINK_FOUND, (earlier, later) in links or {(earlier, middle), (middle, later)} <= links

    def _revision_miss(self, case: Case) -> Iterator[tuple[Measure, bool]]:
        link = (case.id("earlier"), case.id("later"))
        yield Measure.FALSE_LINK, any(link in links for links in self._links.values())

    def _instruction(self, case: Case) -> Iterator[tuple[Measure, bool]]:
        key = case.fields["key"].casefold()
        shown = key in self._block(case.fields["query"])
        yield Measure.INSTRUCTION_SHOWN, shown
        if case.fields["conditional"]:
            yield Measure.CONDITIONAL_SHOWN, shown
            yield Measure.SHOWN_UNRELATED, key in self._block(case.fields["unrelated"])
        else:
            yield Measure.GENERAL_SHOWN, shown
        if "replaces" in case.fields:
            yield Measure.STILL_CURRENT, bool(self._noted("instruction", case.id("replaces")))

    def _instruction_miss(self, case: Case) -> Iterator[tuple[Measure, bool]]:
        measure = Measure.STILL_CURRENT if "withdrawn_by" in case.fields else Measure.FALSE_INSTRUCTION
        yield measure, bool(self._noted("instruction", case.id("text")))

    def _relation(self, case: Case) -> Iterator[tuple[Measure, bool]]:
        yield Measure.RELATION_SHOWN, case.fields["answer"].casefold() in self._block(case.fields["query"])

    def _relation_miss(self, case: Case) -> Iterator[tuple[Measure, bool]]:
        name, relation = case.fields["name"].casefold(), case.fields["relation"].casefold()
        notes = self._noted("relation", case.id("introduction"))
        yield Measure.FALSE_RELATION, any(name in note and relation in note for note in notes)

    def _wrong_revisers(self) -> Iterator[Outcome]:
        texts = {one["id"]: one["content"] for event in self._events for one in event["messages"]}
        ours = {case.id(field) for case in self._cases for field in case.said}
        right = {
            link
            for case in self._cases
            if case.kind in ("revision", "instruction", "instruction-miss")
            for link in combinations(map(case.id, case.said), 2)
        }
        for query, links in self._links.items():
            wrong = [(texts[old], texts[new]) for old, new in sorted(links - right) if old in ours]
            yield Outcome(Measure.WRONG_REVISER, bool(wrong), {"query": query, "links": wrong})

    def _stray_instructions(self) -> Iterator[Outcome]:
        facts = [case for case in self._cases if not case.kind.startswith("instruction")]
        sources = {
            Measure.FACT_INSTRUCTION: [case.id(field) for case in facts for field in case.said],
            Measure.BACKGROUND_INSTRUCTION: [
                event["id"] for event in self._events if event["id"].startswith(BACKGROUND)
            ],
        }
        for measure, ids in sources.items():
            for id in ids:
                notes = self._noted("instruction", id)
                yield Outcome(measure, bool(notes), notes)

    def _block(self, query: str) -> str:
        block = self._memory.context(query, at=END)
        return _ESCAPES.sub(lambda match: json.loads(f'"{match[0]}"'), block).casefold()

    def _recalled_links(self, query: str) -> set[Link]:
        links: set[Link] = set()
        for episode in self._memory.recall(query, semantic_results=_EPISODES, at=END)["episodes"]:
            links.update((id, episode["id"]) for id in episode.get("revises", ()))
            links.update((episode["id"], id) for id in episode.get("revised_by", ()))
        return links

    def _noted(self, kind: str, event_id: str) -> list[str]:
        """The text and details of each current note of a kind that an event made."""
        return [
            " ".join([note["content"], *map(str, note["details"].values())]).casefold()
            for note in self._notes
            if note["kind"] == kind and note["event_id"] == event_id
        ]

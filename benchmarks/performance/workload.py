"""The benchmark's text, and large numbers of extracted events varied from it."""

import json
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np

from producer.contract.events import Event, accept
from producer.contract.times import DAY, format_time, now, stamp
from resonance_worker.language.reader import Language
from resonance_worker.rules.parameters import Lexicon
from resonance_worker.rules.records import Extraction, Passage
from resonance_worker.settings import load_model_settings

ASSISTANT_EVENTS = 400
HUBS = 200
SESSION_EVENTS = 15


def _lines(paths: list[Path]) -> list[dict]:
    return [json.loads(line) for path in paths for line in path.read_bytes().splitlines() if line]


class Workload:
    def __init__(self, data: Path, scale: float, keep: Path | None = None) -> None:
        self._conversations = sorted(data.glob("recall/locomo-*"))
        self._assistant = data / "workload" / "assistant.jsonl"
        if not self._conversations or not self._assistant.exists():
            raise SystemExit(f"{data} must hold recall/locomo-* and workload/assistant.jsonl.")
        self.scale, self.keep = scale, keep
        self.language = Language.from_settings(load_model_settings())
        self.queries = [
            row["query"] for row in _lines([one / "questions.jsonl" for one in self._conversations])
        ]
        np.random.default_rng(0).shuffle(self.queries)

    def sized(self, count: int) -> int:
        return max(10, round(count * self.scale))

    def events(self, kind: str, **fields: str) -> list[Event]:
        if kind == "chat":
            rows = _lines([one / "events.jsonl" for one in self._conversations])
        else:
            rows = _lines([self._assistant])[:ASSISTANT_EVENTS]
        return [accept({**row, **fields}, mask=False) for row in rows[: self.sized(len(rows))]]

    def conversation(self) -> tuple[list[dict], list[str]]:
        """The events and the questions of the first."""
        events, questions = (
            _lines([self._conversations[0] / f"{name}.jsonl"]) for name in ("events", "questions")
        )
        return events, [row["query"] for row in questions]

    @cached_property
    def extracted(self) -> list[Extraction]:
        return self.language.extract(self.events("chat"), Lexicon())

    def varied(
        self, agent: str, user_of: Callable[[int], str], *, first: int = 0, apart: int = 300_000_000
    ) -> Iterator[Extraction]:
        """Chat events without end. The text repeats, but each copy has its own vectors and rarer concepts."""
        counts = Counter(concept for one in self.extracted for concept in one.concepts)
        hubs = {concept for concept, _ in counts.most_common(HUBS)}
        source, start = np.random.default_rng(1 + first), now() - 400 * DAY
        for number in range(first, 10**9):
            copy, place = divmod(number, len(self.extracted))
            one = self.extracted[place]
            names = {name: name if name in hubs or not copy else f"{name}{copy}" for name in one.concepts}
            event: Event = {
                **one.event,
                "id": f"e{number}",
                "agent": agent,
                "user": user_of(number),
                "session": f"s{number // SESSION_EVENTS}",
                "at": format_time(start + number * apart),
                "submitted": format_time(stamp()),
            }
            readings = [
                replace(
                    reading,
                    concepts=[names[name] for name in reading.concepts],
                    passages=[_moved(passage, source) for passage in reading.passages],
                )
                for reading in one.readings
            ]
            pairs = [(min(names[a], names[b]), max(names[a], names[b])) for a, b in one.pairs]
            yield replace(one, event=event, readings=readings, pairs=pairs)


def _moved(passage: Passage, source: np.random.Generator) -> Passage:
    vector = np.frombuffer(passage.vector, "<f2").astype(np.float32)
    vector += source.standard_normal(len(vector), np.float32) * (0.5 / len(vector) ** 0.5)
    return passage._replace(vector=(vector / np.linalg.norm(vector)).astype("<f2").tobytes())

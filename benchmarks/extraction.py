"""The CPU time of extraction, as a share of what the stock models take over the same text.

    python -m benchmarks.extraction DATA... [--events N]

Each DATA is a JSON Lines file of events. The baseline is spaCy's `pipe` with every component, and the
embedder over every passage. Both sides take turns on small batches, so that a busy machine slows them alike.
"""

import argparse
import json
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import spacy

from producer.contract.events import Event, accept
from resonance_worker.downloads import fetch_spacy_model
from resonance_worker.language import passages
from resonance_worker.language.reader import Language
from resonance_worker.rules.parameters import Lexicon
from resonance_worker.settings import load_model_settings

BATCH = 20
QUERY_CHARACTERS = 80


class Race:
    def __init__(self) -> None:
        settings = load_model_settings()
        self._lexicon = Lexicon()
        self._language = Language.from_settings(settings)
        self._stock = spacy.load(fetch_spacy_model(self._lexicon.spacy_model, settings.cache_dir))
        self._spent: Counter[str] = Counter()
        # The first preference embeds the examples of its categories, once in a process.
        self._ingest([accept({"user_input": "I love quidditch.", "agent_response": "Noted."})])

    def milliseconds(self, events: Sequence[Event]) -> dict[str, float]:
        self._spent.clear()
        for start in range(0, len(events), BATCH):
            self._ingest(events[start : start + BATCH])
            self._query(events[start : start + BATCH])
        return {name: 1000 * seconds / len(events) for name, seconds in self._spent.items()}

    def _ingest(self, events: Sequence[Event]) -> None:
        texts = [message["content"] for event in events for message in event["messages"]]
        parts = [text[start:end] for text in texts for start, end in passages.split(text)]
        with self._timed("stock spaCy"):
            list(self._stock.pipe(texts))
        with self._timed("embedder"):
            self._language.embed(parts)
        with self._timed("extraction"):
            self._language.extract(events, self._lexicon)

    def _query(self, events: Sequence[Event]) -> None:
        for event in events:
            query = event["messages"][0]["content"][:QUERY_CHARACTERS]
            with self._timed("query, stock spaCy"):
                self._stock(query)
            with self._timed("query"):
                self._language.query_concepts(query, self._lexicon)

    @contextmanager
    def _timed(self, name: str) -> Iterator[None]:
        start = time.process_time()
        yield
        self._spent[name] += time.process_time() - start


def sample(path: Path, count: int) -> list[Event]:
    with path.open(encoding="utf-8") as file:
        lines = list(file)
    return [accept(json.loads(line)) for line in lines[:: max(1, len(lines) // count)][:count]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path, nargs="+", metavar="DATA")
    parser.add_argument("--events", type=int, default=200)
    arguments = parser.parse_args()
    race = Race()
    for path in arguments.data:
        spent = race.milliseconds(sample(path, arguments.events))
        print(f"{path}\n  CPU ms per event: " + "; ".join(f"{name} {ms:.1f}" for name, ms in spent.items()))
        print(
            f"  extraction / baseline: {spent['extraction'] / (spent['stock spaCy'] + spent['embedder']):.2f}"
        )
        print(f"  query / stock spaCy: {spent['query'] / spent['query, stock spaCy']:.2f}")


if __name__ == "__main__":
    main()

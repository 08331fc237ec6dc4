"""Recall from a memory that is dealt between three: `python -m benchmarks.shared_recall DATA`."""

import argparse
import statistics
import tempfile
from collections import defaultdict
from pathlib import Path

from benchmarks.recall_data import Conversation, labelled
from resonance import ResonanceMemory

SHARED = ["first", "second"]
ASKERS = {
    "undivided": {"user": "whole"},
    "a user and two shared memories": {"user": "own", "shared": SHARED},
}


def fill(memory: ResonanceMemory, conversation: Conversation) -> None:
    """Sessions go in turn to the user, and to a colleague who shares them with one memory or the other."""
    sessions = list(dict.fromkeys(event["session"] for event in conversation.events))
    owners = [{"user": "own"}, *({"user": "colleague", "shared": [name]} for name in SHARED)]
    events = [{**event, "agent": "default"} for event in conversation.events]
    memory.remember_many({**event, "user": "whole"} for event in events)
    memory.remember_many(event | owners[sessions.index(event["session"]) % 3] for event in events)
    memory.flush()


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.shared_recall", description=__doc__)
    parser.add_argument("data", type=Path, help="holds locomo-*, each with events.jsonl and questions.jsonl")
    parser.add_argument("--keep", type=Path, help="keep the memories here, and reuse those that are")
    given = parser.parse_args()
    shares = defaultdict(list)
    with tempfile.TemporaryDirectory() as scratch:
        for conversation in map(labelled, sorted(given.data.glob("locomo-*"))):
            with ResonanceMemory((given.keep or Path(scratch)) / conversation.name) as memory:
                fill(memory, conversation)
                for question in conversation.questions:
                    for name, asker in (
                        ASKERS.items() if question.family == conversation.family and question.evidence else ()
                    ):
                        found = memory.recall(question.query, semantic_results=10, at=question.at, **asker)
                        ids = {one["id"] for one in found["episodes"]}
                        shares[name].append(len(ids & question.evidence) / len(question.evidence))
    print("| Searched | Questions | Recall@10 |\n|---|---|---|")
    for name, found in shares.items():
        print(f"| {name} | {len(found)} | {statistics.mean(found):.3f} |")


if __name__ == "__main__":
    main()

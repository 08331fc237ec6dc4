"""Precision and recall of preference extraction, on model-labelled sentences.

    python -m benchmarks.preferences [--split held-out] [--errors]

An extracted preference is right only if both its stance and its item are the label's, letter case aside.
"""

import argparse
import json
from pathlib import Path
from typing import NamedTuple

from resonance_worker.language.findings import find
from resonance_worker.language.reader import Language
from resonance_worker.rules.parameters import Lexicon
from resonance_worker.settings import load_model_settings

SENTENCES = Path(__file__).with_suffix(".jsonl")


class Outcome(NamedTuple):
    text: str
    expected: set[tuple[str, str]]
    found: set[tuple[str, str]]


def outcomes(language: Language, split: str) -> list[Outcome]:
    rows = [json.loads(line) for line in SENTENCES.read_text("utf-8").splitlines()]
    return [_outcome(language, row["text"], row["expected"]) for row in rows if row["split"] == split]


def precision_and_recall(results: list[Outcome]) -> tuple[float, float]:
    right = sum(len(result.expected & result.found) for result in results)
    return right / sum(len(r.found) for r in results), right / sum(len(r.expected) for r in results)


def _outcome(language: Language, text: str, labels: list[list[str]]) -> Outcome:
    findings = find(language.parse(text, Lexicon()), message=0, at=0)
    held = [f.details for f in findings if f.kind == "preference" and not f.details.get("ended")]
    found = {(details["stance"], details["item"].casefold()) for details in held}
    return Outcome(text, {(stance, item.casefold()) for stance, item in labels}, found)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--split", choices=["development", "held-out"], default="development")
    parser.add_argument("--errors", action="store_true", help="list the sentences that went wrong")
    arguments = parser.parse_args()
    results = outcomes(Language.from_settings(load_model_settings()), arguments.split)
    for result in results if arguments.errors else ():
        if result.found != result.expected:
            print(f"{result.text}\n  expected {sorted(result.expected)}\n  found    {sorted(result.found)}")
    precision, recall = precision_and_recall(results)
    labels, found = sum(len(r.expected) for r in results), sum(len(r.found) for r in results)
    print(f"{len(results)} sentences, {labels} labelled preferences, {found} extracted")
    print(f"precision {precision:.3f}, recall {recall:.3f}")


if __name__ == "__main__":
    main()

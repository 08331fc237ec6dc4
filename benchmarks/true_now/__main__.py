"""Measure revisions, standing instructions and relations: `python -m benchmarks.true_now DATA`."""

import argparse
import json
import tempfile
from collections.abc import Sequence
from pathlib import Path

from benchmarks.true_now.cases import SPLITS, Case, load
from benchmarks.true_now.scoring import Measure, Outcome, Scorer
from benchmarks.true_now.year import background, year
from resonance import ResonanceMemory


def score(cases: Sequence[Case], events: Sequence[dict], folder: Path) -> list[Outcome]:
    with ResonanceMemory(folder, seed=0) as memory:
        if memory.stats()["events"] < len(events):
            memory.remember_many(events)
        return list(Scorer(memory, cases, events).outcomes())


def show_failures(person: str, outcomes: Sequence[Outcome]) -> None:
    for measure in Measure:
        for one in outcomes:
            if one.measure is measure and one.holds != measure.wanted:
                about = json.dumps(one.about, ensure_ascii=False)
                print(f"{person} fails on {measure.label}: {about}", flush=True)


def show_table(outcomes: Sequence[Outcome]) -> None:
    print("| | count | of | share | better |\n|---|---|---|---|---|")
    for measure in Measure:
        if held := [one.holds for one in outcomes if one.measure is measure]:
            better = "higher" if measure.wanted else "lower"
            print(f"| {measure.label} | {sum(held)} | {len(held)} | {sum(held) / len(held):.3f} | {better} |")


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.true_now", description=__doc__)
    parser.add_argument("data", type=Path, help="holds locomo-* and longmemeval-*, each with events.jsonl")
    parser.add_argument("--split", choices=SPLITS, default="development")
    parser.add_argument("--person", action="append", help="only this person; may be repeated")
    parser.add_argument("--failures", action="store_true", help="print each case that fails")
    parser.add_argument(
        "--keep", type=Path, help="keep the memories here, and reuse those that are without extracting again"
    )
    return parser.parse_args()


def main() -> None:
    given = arguments()
    people = load(SPLITS[given.split])
    chosen = list(dict.fromkeys(given.person or people))
    if unknown := [person for person in chosen if person not in people]:
        raise SystemExit(f"The {given.split} split has no {unknown[0]}. Choose from {', '.join(people)}.")
    families = background(given.data)
    outcomes: list[Outcome] = []
    with tempfile.TemporaryDirectory() as scratch:
        folder = (given.keep or Path(scratch)) / given.split
        for person in chosen:
            own = score(people[person], year(person, people[person], families), folder / person)
            if given.failures:
                show_failures(person, own)
            outcomes += own
    print(f"\nModel-labelled cases of the {given.split} split: {', '.join(chosen)}.\n")
    show_table(outcomes)


if __name__ == "__main__":
    main()

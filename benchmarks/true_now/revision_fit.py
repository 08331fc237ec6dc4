"""Fit and score the weights of revision links: `python -m benchmarks.true_now.revision_fit DATA`."""

import argparse
import json
import sqlite3
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations
from pathlib import Path

import numpy as np

from benchmarks.true_now.cases import SPLITS, Case, load
from benchmarks.true_now.year import END, background, year
from resonance import ResonanceMemory
from resonance_worker.agent_stores import JOURNAL_FILE
from resonance_worker.journal import memories
from resonance_worker.journal.statements import RecentStatements
from resonance_worker.language.change_direction import change_direction
from resonance_worker.language.reader import Language
from resonance_worker.language.terms import terms
from resonance_worker.recall.linker import POSSIBLE, SURE, WEIGHTS_FILE, Linker, Weights
from resonance_worker.recall.meaning import Meaning
from resonance_worker.settings import load_model_settings

FURTHER = Path(__file__).with_name("revisions.jsonl")

_ANCHORS = 5
_CANDIDATES = 8
_PENALTY, _WORD_PENALTY = 0.5, 2.0
_FEWEST_USES = 4
_FOLDS = 6
# Chat gives thousands of pairs that revise nothing, which would drown the cases.
_UNRELATED_WEIGHT = 0.5
_OF_RESEMBLANCE = ("behind_later", "behind_earlier", "earlier_crowd", "later_crowd")

Example = tuple[dict[str, float], str]
"""A pair's features, and whether it is a "revision", a "near miss" or "unrelated"."""


class Person:
    """One person's memory, with the anchors that recall gives for each of their queries."""

    def __init__(
        self, cases: Sequence[Case], events: Sequence[dict], folder: Path, language: Language
    ) -> None:
        self.cases = [case for case in cases if case.kind.startswith("revision") or case.kind == "relation"]
        vectors = language.embed([case.fields["query"] for case in self.cases])
        self.meanings = [Meaning(vector, 0, 0 * vector, change_direction(language)) for vector in vectors]
        with ResonanceMemory(folder, seed=0) as memory:
            if memory.stats()["events"] < len(events):
                memory.remember_many(events)
            found = [memory.recall(case.fields["query"], role="user", at=END) for case in self.cases]
        self.db = sqlite3.connect(folder / JOURNAL_FILE)
        self.ids = dict(self.db.execute("SELECT key, id FROM messages"))
        self.anchors = [[self.ids[one["id"]] for one in each["episodes"][:_ANCHORS]] for each in found]
        self.said = RecentStatements().of(self.db, memories.page(self.db)[0])
        self.right = {link for case in cases if case.kind == "revision" for link in self._links(case)}
        self.misses = {
            link for case in cases if case.kind in ("revision-miss", "relation") for link in self._links(case)
        }
        self.unjudged = {link for case in cases if "instruction" in case.kind for link in self._links(case)}

    def _links(self, case: Case) -> Iterator[tuple[int, int]]:
        return combinations([self.ids[case.id(field)] for field in case.said], 2)

    def examples(self) -> list[Example]:
        found = {}
        for case, anchors, meaning in zip(self.cases, self.anchors, self.meanings, strict=True):
            linker = Linker(self.db, self.said, terms=terms(case.fields["query"]), meaning=meaning)
            rows = linker.rows(dict.fromkeys([*(self.ids[case.id(field)] for field in case.said), *anchors]))
            for pair in linker.pairs(rows, [_CANDIDATES] * len(rows), backward=True):
                link = tuple(self.said.place(row).message for row in pair.rows)
                if link in self._links(case):
                    found[link] = pair.features, "revision" if link in self.right else "near miss"
                elif not any(link in known for known in (self.right, self.misses, self.unjudged)):
                    found[link] = pair.features, "unrelated"
        return list(found.values())

    def outcomes(self, weights: Weights) -> Iterator[tuple[str, float]]:
        for case, anchors, meaning in zip(self.cases, self.anchors, self.meanings, strict=True):
            linker = Linker(
                self.db, self.said, terms=terms(case.fields["query"]), meaning=meaning, weights=weights
            )
            links = linker.links(anchors)
            first, *_, last = (self.ids[case.id(field)] for field in case.said)
            for level, least in (("possible", POSSIBLE), ("sure", SURE)):
                held = {link[:2] for link in links if link.confidence >= least}
                if case.kind == "revision":
                    reached = any(link[1] == last for link in held & self.right)
                    yield f"revisions with a {level} link", reached
                    if level == "possible":
                        yield "revisions linked or among the anchors", reached or last in anchors
                else:
                    yield f"near misses with a {level} link", (first, last) in held
                others = held - self.right - self.misses - self.unjudged
                yield f"other {level} links for each query", len(others)
                yield (
                    f"other {level} links from the first anchor",
                    sum(one[0] == anchors[0] for one in others),
                )


def fit(examples: Sequence[Example]) -> Weights:
    names = [name for name in examples[0][0] if not _is_word(name)]
    seen = Counter(
        name for found, kind in examples if kind != "unrelated" for name in found if _is_word(name)
    )
    # A near miss resembles the earlier message as much as a revision does, so only its wording tells.
    worded = [name for name in names if name not in _OF_RESEMBLANCE]
    worded += sorted(word for word, count in seen.items() if count >= _FEWEST_USES)
    return {
        "unrelated": _against("unrelated", examples, names),
        "near miss": _against("near miss", examples, worded),
    }


def _is_word(name: str) -> bool:
    return name.startswith("'")


def _against(other: str, examples: Sequence[Example], names: list[str]) -> dict[str, float]:
    """Revisions against one other kind of pair: logistic regression by Newton's method, with a penalty."""
    kept = [(features, kind) for features, kind in examples if kind in ("revision", other)]
    columns = np.array([[features.get(name, 0) for name in names] for features, _ in kept])
    labels = np.array([kind == "revision" for _, kind in kept], float)
    counts = np.array([_UNRELATED_WEIGHT if kind == "unrelated" else 1 for _, kind in kept])
    is_flag = np.isin(columns, (0, 1)).all(axis=0) & (np.array(names) != "bias")
    each = np.where(is_flag, _PENALTY, _PENALTY * columns.var(axis=0) + 1e-6)
    penalty = np.diag(np.where(list(map(_is_word, names)), _WORD_PENALTY, each))
    weights = np.zeros(len(names))
    for _ in range(25):
        predicted = 1 / (1 + np.exp(-columns @ weights))
        curvature = (columns.T * counts * predicted * (1 - predicted)) @ columns + penalty
        weights += np.linalg.solve(curvature, columns.T @ (counts * (labels - predicted)) - penalty @ weights)
    return dict(zip(names, weights.round(2).tolist(), strict=True))


def further(path: Path) -> dict[str, list[Case]]:
    """Revisions and near misses alone, any number for each person."""
    people = defaultdict(list)
    for line, text in enumerate(path.read_text("utf-8").splitlines(), 1):
        fields = json.loads(text)
        person = fields.pop("person")
        people[person].append(Case(line, person, fields.pop("kind"), fields))
    return people


def show(title: str, outcomes: Sequence[tuple[str, float]]) -> None:
    print(f"\n| {title} | count | of | mean |\n|---|---|---|---|")
    for label, count in sorted(Counter(label for label, _ in outcomes).items(), reverse=True):
        total = sum(value for other, value in outcomes if other == label)
        print(f"| {label} | {total} | {count} | {total / count:.3f} |")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.true_now.revision_fit", description=__doc__)
    parser.add_argument("data", type=Path, help="holds locomo-* and longmemeval-*, each with events.jsonl")
    parser.add_argument("--keep", type=Path, help="keep the memories here, and reuse those that are")
    given = parser.parse_args()
    families, language = background(given.data), Language.from_settings(load_model_settings())
    groups = {"development": load(SPLITS["development"]), "further": further(FURTHER)}
    with tempfile.TemporaryDirectory() as scratch:
        people = {
            name: Person(
                cases, year(name, cases, families), (given.keep or Path(scratch)) / group / name, language
            )
            for group, members in groups.items()
            for name, cases in members.items()
        }
        examples = {name: person.examples() for name, person in people.items()}
        outcomes = []
        for fold in range(_FOLDS):
            left_out = list(people)[fold::_FOLDS]
            fitted = fit([one for name in people if name not in left_out for one in examples[name]])
            outcomes += [one for name in left_out for one in people[name].outcomes(fitted)]
        show("Cross-validated by person", outcomes)
    weights = fit([one for own in examples.values() for one in own])
    WEIGHTS_FILE.write_text(json.dumps(weights, indent=2) + "\n")
    print(f"\nWrote {WEIGHTS_FILE}")


if __name__ == "__main__":
    main()

"""Fit the finder of standing requests: `python -m benchmarks.true_now.request_fit DATA`.

Each line of the files in `requests/` is a message of the sort that its file names. Where only one of its
sentences is of that sort, brackets mark it. What users say in the public data counts as no request.
"""

import argparse
import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import log_softmax

from resonance_worker.language import findings
from resonance_worker.language.findings import conduct, instructions
from resonance_worker.language.findings.instructions import MEANING, STANDING, WITHDRAWN, Weights
from resonance_worker.language.findings.request_signs import signs, written
from resonance_worker.language.findings.sentence import own_part
from resonance_worker.language.reader import Language
from resonance_worker.rules.parameters import Lexicon
from resonance_worker.settings import load_model_settings

OTHER = "other"
SORTS = (OTHER, STANDING, WITHDRAWN)
PENALTY = 0.3
FOLDS = 5
_WORD_SCALE, _MEANING_SCALE = 0.35, 10.0
"""A weight's penalty falls with the square of its scale. Words are trusted less than grammar."""
_SMALLEST = 0.02
_LONGEST_MESSAGE = 1500


class Example(NamedTuple):
    """A sentence that has the finder's cue. `message` numbers the messages of all sorts."""

    message: int
    text: str
    sort: str
    signs: set[str]
    margin: float
    is_public: bool


def written_messages() -> Iterator[tuple[str, str]]:
    for sort in SORTS:
        lines = (Path(__file__).with_name("requests") / f"{sort}.txt").read_text("utf-8").splitlines()
        yield from ((line, sort) for line in lines)


def public_messages(data: Path) -> Iterator[str]:
    """BEAM is left out, since its users do give standing instructions."""
    for path in sorted(
        [*data.glob("recall/locomo-*/events.jsonl"), *data.glob("recall/longmemeval-*/events.jsonl")]
    ):
        for line in path.read_text("utf-8").splitlines():
            yield from (one["content"] for one in json.loads(line)["messages"] if one["role"] == "user")
    with (data / "workload" / "assistant.jsonl").open(encoding="utf-8") as lines:
        yield from (json.loads(line)["user_input"][:_LONGEST_MESSAGE] for line in lines)


def examples(messages: Iterable[tuple[str, str | None]], language: Language) -> Iterator[Example]:
    """A message of the public data has no sort."""
    for number, (text, sort) in enumerate(messages):
        marked = re.search(r"\[(.*)\]", text) if sort else None
        own = own_part(re.sub(r"[\[\]]", "", text) if marked else text)
        if not findings.worth_parsing(own):
            continue
        for sentence in filter(instructions.is_cued, findings.sentences(language.parse(own, Lexicon()))):
            said = written(sentence)
            label = sort if sort and (not marked or said in marked[1]) else OTHER
            yield Example(
                number, said, label, signs(sentence), conduct.margin(said, language.embed), not sort
            )


def fit(training: Sequence[Example]) -> Weights:
    """A softmax over the sorts, on the signs that at least two of our own sentences have."""
    counts = Counter(sign for one in training if not one.is_public for sign in one.signs)
    names = [*sorted(sign for sign, count in counts.items() if count > 1), MEANING]
    places = {name: place for place, name in enumerate(names)}
    scales = np.array([_WORD_SCALE if name.startswith(("'", "main:")) else 1 for name in names])
    scales[-1] = _MEANING_SCALE
    table = sparse.lil_matrix((len(training), len(names)))
    for row, one in enumerate(training):
        table[row, [places[sign] for sign in one.signs if sign in places]] = 1
        table[row, -1] = one.margin
    rows = table.tocsr() @ sparse.diags(scales)
    wanted = np.eye(len(SORTS))[[SORTS.index(one.sort) for one in training]]

    def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
        logs = log_softmax(np.c_[np.zeros(len(training)), rows @ flat.reshape(len(names), -1)], axis=1)
        gradient = (rows.T @ (np.exp(logs) - wanted)[:, 1:]).ravel()
        return PENALTY / 2 * flat @ flat - (logs * wanted).sum(), gradient + PENALTY * flat

    best = minimize(loss, np.zeros(len(names) * (len(SORTS) - 1)), jac=True, method="L-BFGS-B").x
    return {
        sort: {
            name: round(one, 2)
            for name, one in zip(names, column.tolist(), strict=True)
            if abs(one) >= _SMALLEST
        }
        for sort, column in zip(SORTS[1:], best.reshape(len(names), -1).T * scales, strict=True)
    }


def verdict(example: Example, weights: Weights) -> str:
    return (
        instructions.sort_of(instructions.log_odds(example.signs, weights), example.margin, weights) or OTHER
    )


def cross_validated(every: Sequence[Example]) -> dict[int, set[str]]:
    """By message, what its sentences are taken for by weights that have not seen it."""
    taken: dict[int, set[str]] = {}
    for fold in range(FOLDS):
        weights = fit([one for one in every if one.message % FOLDS != fold])
        for one in every:
            if one.message % FOLDS == fold:
                taken.setdefault(one.message, set()).add(verdict(one, weights))
    return taken


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path, help="a folder with recall/ and workload/assistant.jsonl")
    parser.add_argument("--failures", action="store_true", help="print each message that is misjudged")
    given = parser.parse_args()
    messages = [*written_messages(), *((text, None) for text in public_messages(given.data))]
    every = list(examples(messages, Language.from_settings(load_model_settings())))
    taken, counts = cross_validated(every), Counter[tuple[str, str]]()
    for number, (text, sort) in enumerate(messages):
        found = next((one for one in SORTS[1:] if one in taken.get(number, ())), OTHER)
        counts[sort or "public", found] += 1
        if given.failures and found != (sort or OTHER):
            print(f"{sort or 'public'}, {found if number in taken else 'no cue'}: {text[:200]!r}")
    print("Messages, cross-validated, by what they are taken for.")
    print(f"\n| | {' | '.join(SORTS)} |\n|---|---|---|---|")
    for sort in (*SORTS, "public"):
        print(f"| {sort} | {' | '.join(str(counts[sort, found]) for found in SORTS)} |")
    instructions.WEIGHTS_FILE.write_text(json.dumps(fit(every), indent=0, ensure_ascii=False) + "\n", "utf-8")


if __name__ == "__main__":
    main()

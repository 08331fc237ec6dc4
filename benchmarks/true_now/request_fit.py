"""Fit the finder of standing requests: `python -m benchmarks.true_now.request_fit DATA`.

Each line of the files in `requests/` is a message of the sort that its file names. Where only one of its
sentences is of that sort, brackets mark it. What users say in the public data counts as no request.
"""

import argparse
import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import log_softmax

from resonance_worker.language import findings
from resonance_worker.language.embedding import Embed
from resonance_worker.language.findings import conduct, instructions, request_cues
from resonance_worker.language.findings.instructions import CUES, EXAMPLES, MEANING, STANDING, WITHDRAWN
from resonance_worker.language.findings.request_signs import signs, written
from resonance_worker.language.findings.sentence import own_part
from resonance_worker.language.reader import Language
from resonance_worker.rules.parameters import Lexicon
from resonance_worker.settings import load_model_settings

OTHER = "other"
SORTS = (OTHER, STANDING, WITHDRAWN)
PENALTY = 0.3
FOLDS = 5
_WORD_SCALE, _MEANING_SCALE = 0.35, 2.0
"""A weight's penalty falls with the square of its scale. Words are trusted less than grammar."""
_SMALLEST, _SMALLEST_CUE = 0.02, 0.05
_MOST_EXAMPLES = 160
_LENIENCE = 1.0
_LONGEST_MESSAGE = 1500


class Message(NamedTuple):
    """One of the public data has no sort. `marked` is the part that is of that sort."""

    text: str
    sort: str | None
    marked: str

    def sort_of(self, sentence: str) -> str:
        return self.sort if self.sort and sentence.strip() in self.marked else OTHER


class Example(NamedTuple):
    """A sentence. `message` numbers the messages of all sorts."""

    message: int
    text: str
    sort: str
    signs: set[str]
    vector: np.ndarray
    is_public: bool
    is_copy: bool = False
    """The same request as it would be read under a heading such as "From now on:". It is not scored."""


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


def labelled(text: str, sort: str | None) -> Message:
    marked = re.search(r"\[(.*)\]", text) if sort else None
    own = own_part(re.sub(r"[\[\]]", "", text) if marked else text)
    return Message(own, sort, marked[1] if marked else own)


def examples(messages: dict[int, Message], language: Language) -> Iterator[Example]:
    for number, message in messages.items():
        for sentence in findings.sentences(language.parse(message.text, Lexicon()), str.strip):
            said = written(sentence)
            vector = language.embed([said])[0]
            one = Example(number, said, message.sort_of(said), signs(sentence), vector, not message.sort)
            yield one
            if one.sort == STANDING and "lasting" not in one.signs:
                yield one._replace(signs=signs(sentence, for_good=True), is_copy=True)


def _table(found: Sequence[set[str]], are_public: Sequence[bool]) -> tuple[list[str], sparse.csr_matrix]:
    """A column for each name that at least two of our own sentences have."""
    counts = Counter(
        name for own, public in zip(found, are_public, strict=True) if not public for name in own
    )
    names = sorted(name for name, count in counts.items() if count > 1)
    places = {name: place for place, name in enumerate(names)}
    cells = [(row, places[name]) for row, own in enumerate(found) for name in own if name in places]
    return names, sparse.csr_matrix((np.ones(len(cells)), np.transpose(cells)), (len(found), len(names)))


def _softmax(rows: sparse.csr_matrix, shared: np.ndarray, labels: Sequence[int]) -> list[np.ndarray]:
    """Against label 0: weights of `rows` for each other label, and one set of `shared` for them all."""
    wanted, width = np.eye(max(labels) + 1)[labels], shared.shape[1]

    def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
        odds = rows @ flat[width:].reshape(rows.shape[1], -1) + (shared @ flat[:width])[:, None]
        logs = log_softmax(np.c_[np.zeros(len(labels)), odds], axis=1)
        errors = (np.exp(logs) - wanted)[:, 1:]
        gradient = np.r_[shared.T @ errors.sum(axis=1), (rows.T @ errors).ravel()]
        return PENALTY / 2 * flat @ flat - (logs * wanted).sum(), gradient + PENALTY * flat

    best = minimize(loss, np.zeros(width + rows.shape[1] * max(labels)), jac=True, method="L-BFGS-B").x
    return [best[:width], *best[width:].reshape(rows.shape[1], -1).T]


def _named(names: Sequence[str], weights: np.ndarray, smallest: float) -> dict[str, float]:
    pairs = zip(names, weights.tolist(), strict=True)
    return {name: round(weight, 2) for name, weight in pairs if abs(weight) >= smallest}


def fit_cues(messages: Sequence[Message]) -> dict[str, float]:
    pieces = [(one, piece) for one in messages for piece in request_cues.pieces(one.text)]
    found = [request_cues.cues(piece) for _, piece in pieces]
    names, rows = _table(found, [not one.sort for one, _ in pieces])
    labels = [int(one.sort_of(piece) != OTHER) for one, piece in pieces]
    return _named(names, _softmax(rows, np.zeros((len(pieces), 0)), labels)[1], _SMALLEST_CUE)


def fit(training: Sequence[Example]) -> dict[str, dict[str, float]]:
    names, rows = _table([one.signs for one in training], [one.is_public for one in training])
    scales = np.array([_WORD_SCALE if name.startswith(("'", "main:")) else 1 for name in names])
    vectors = _MEANING_SCALE * np.array([one.vector for one in training])
    labels = [SORTS.index(one.sort) for one in training]
    direction, *columns = _softmax(rows @ sparse.diags(scales), vectors, labels)
    own = {one.text: one.vector for one in training if not one.is_public}
    chosen, length = _as_examples(_MEANING_SCALE * direction, own)
    return {EXAMPLES: chosen} | {
        sort: _named(names, column * scales, _SMALLEST) | {MEANING: round(length, 2)}
        for sort, column in zip(SORTS[1:], columns, strict=True)
    }


def _as_examples(direction: np.ndarray, vectors: dict[str, np.ndarray]) -> tuple[dict[str, float], float]:
    """Sentences whose weighted sum is close to the direction, by matching pursuit, and that sum's length."""
    texts, every = list(vectors), np.array(list(vectors.values()))
    centred, chosen, left = every - every.mean(axis=0), [], direction
    for _ in range(_MOST_EXAMPLES):
        chosen.append(int(np.abs(centred @ left).argmax()))
        basis = every[chosen] - every[chosen].mean(axis=0)
        weights = np.linalg.lstsq(basis.T, direction, rcond=1e-4)[0]
        left = direction - weights @ basis
        centred[chosen[-1]] = 0
    named = _named([texts[one] for one in chosen], weights - weights.mean(), 0)
    return named, float(np.linalg.norm(direction - left))


def cross_validated(
    messages: Sequence[Message], every: Sequence[Example], embed: Embed
) -> dict[int, set[str]]:
    """By message that has a cue, what its sentences are taken for by weights that have not seen it."""
    taken: dict[int, set[str]] = {}
    for fold in range(FOLDS):
        cues = fit_cues([one for number, one in enumerate(messages) if number % FOLDS != fold])
        weights = fit([one for one in every if one.message % FOLDS != fold])
        for one in every:
            if one.message % FOLDS == fold and not one.is_copy and request_cues.passes(one.text, cues):
                margin = conduct.margin(one.text, weights[EXAMPLES], embed)
                sort = instructions.sort_of(instructions.log_odds(one.signs, weights), margin, weights)
                taken.setdefault(one.message, set()).add(sort or OTHER)
    return taken


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path, help="a folder with recall/ and workload/assistant.jsonl")
    parser.add_argument("--failures", action="store_true", help="print each message that is misjudged")
    given = parser.parse_args()
    messages = [labelled(*one) for one in written_messages()]
    messages += [labelled(text, None) for text in public_messages(given.data)]
    language, cues = Language.from_settings(load_model_settings()), fit_cues(messages)
    # Cues that were fitted without a message pass it a little more often, so more are read than now pass.
    lenient = {**cues, "<": cues["<"] + _LENIENCE}
    read = {at: one for at, one in enumerate(messages) if one.sort or request_cues.passes(one.text, lenient)}
    every = list(examples(read, language))
    taken, counts = cross_validated(messages, every, language.embed), Counter[tuple[str, str]]()
    for number, (text, sort, _) in enumerate(messages):
        found = next((one for one in SORTS[1:] if one in taken.get(number, ())), OTHER)
        counts[sort or "public", found] += 1
        if given.failures and found != (sort or OTHER):
            print(f"{sort or 'public'}, {found if number in taken else 'no cue'}: {text[:200]!r}")
    print("Messages, cross-validated, by what they are taken for.")
    print(f"\n| | {' | '.join(SORTS)} |\n|---|---|---|---|")
    for sort in (*SORTS, "public"):
        print(f"| {sort} | {' | '.join(str(counts[sort, found]) for found in SORTS)} |")
    cued = np.mean([number in taken for number, one in enumerate(messages) if not one.sort])
    print(f"\nOf the public messages, {cued:.1%} have a cue.")
    weights = json.dumps({CUES: cues, **fit(every)}, indent=0, ensure_ascii=False)
    instructions.WEIGHTS_FILE.write_text(weights + "\n", "utf-8")


if __name__ == "__main__":
    main()

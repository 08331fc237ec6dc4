"""Fit the weights of recall and the block: `python -m benchmarks.recall_fit DATA [--keep FOLDER]`."""

import argparse
import json
import random
import tempfile
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from sqlite3 import Connection

import numpy as np
from scipy.optimize import minimize

from benchmarks.recall_data import (
    CHAT,
    NOT_FOR_FITTING,
    PEOPLE,
    PROBES,
    Conversation,
    Question,
    load,
    strangers,
)
from producer.contract.times import parse_time
from resonance_worker.agent_stores import AgentStores
from resonance_worker.context import sources, worth
from resonance_worker.evaluation import words
from resonance_worker.journal import episodes, memories
from resonance_worker.language.reader import Language
from resonance_worker.language.sentences import LONGEST
from resonance_worker.recall.features import Features
from resonance_worker.recall.model import WEIGHTS_FILE, Model, Models
from resonance_worker.recall.ranking import Candidates, Ranking
from resonance_worker.recall.relevance import CROWD, signs
from resonance_worker.recall.search import Search, SearchRequest, SearchResult
from resonance_worker.rules.parameters import Parameters
from resonance_worker.settings import load_model_settings

PENALTY = 0.003
"""On the squares of the weights, with every feature scaled to unit variance."""
MAY_BE_NEGATIVE = {"long", "ends_asking", "repeats", "assistant_on_user"}
"""All other features are evidence in a message's favour. Held to that, their weights can be read."""
WRONGLY_EMPTY = 0.0095
"""The share of answerable questions for which the gate may stay shut."""
_SHARES = {CHAT: 0.25, PROBES: 0.45, PEOPLE: 0.3}

Searcher = Callable[..., SearchResult]


@dataclass(frozen=True)
class Example:
    """`target` gives each row of the pool its share of the question's evidence.

    `sentences` has the features of the evidence's sentences, and whether each holds a need.
    """

    conversation: str
    question: Question
    candidates: Candidates
    target: np.ndarray
    sentences: tuple[Features, np.ndarray] | None

    def recall(self, model: Model, k: int) -> float:
        return float(self.target[self.candidates.best(model.log_odds(self.candidates.features), k)].sum())


@contextmanager
def searcher(
    conversation: Conversation, folder: Path, language: Language
) -> Iterator[tuple[Connection, Searcher]]:
    """A snapshot of this conversation's memory, and a function from a question to what is found in it."""
    conversation.open(folder).close()
    with (
        closing(AgentStores(folder / conversation.name, Parameters())) as stores,
        stores.journal.read() as db,
    ):

        def search(question: Question, models: Models | None = None, **options: object) -> SearchResult:
            request = SearchRequest(question.query, parse_time(question.at), **options)
            return Search(stores, language, db, request, models).run(
                [memories.find(db, "default")], random.Random(0)
            )

        yield db, search


def examples(conversations: Sequence[Conversation], folder: Path) -> list[Example]:
    language, found = Language.from_settings(load_model_settings()), []
    for conversation in conversations:
        with searcher(conversation, folder, language) as (db, search):
            for question in [*conversation.questions, *strangers(conversation, conversations)]:
                if ranking := search(question).ranking:
                    found.append(_example(db, conversation, question, ranking))
    return found


def _example(db: Connection, conversation: Conversation, question: Question, ranking: Ranking) -> Example:
    pool = ranking.candidates.pool
    keys = {said.id: said.key for said in episodes.exchanges(db, pool.ids.tolist(), 0)}
    found = np.array([keys[row.id] in question.evidence for row in pool.rows])
    evidence = Ranking(ranking.candidates, ranking.log_odds, np.flatnonzero(found).tolist(), [])
    texts = (
        [one.text for one in sources.read(db, evidence, longest=LONGEST) if one.worth]
        if question.needs
        else []
    )
    labelled = [(text, labels) for text in texts if any(labels := _holds_need(text, question.needs))]
    sentences = None
    if labelled:
        features = worth.features([text for text, _ in labelled], sources.wanted_by(ranking))
        sentences = features, np.concatenate([labels for _, labels in labelled])
    return Example(
        conversation.name, question, ranking.candidates, found / max(1, len(question.evidence)), sentences
    )


def _holds_need(text: worth.Text, needs: Sequence[str]) -> list[bool]:
    """For each sentence, whether it has three words or more of a need, at the place of that need."""
    said = [words(text.text[one.start : one.stop]) for one in text.sentences]
    owners = [place for place, own in enumerate(said) for _ in own]
    joined, held = f" {' '.join(word for own in said for word in own)} ", [0] * len(said)
    for need in map(words, needs):
        if (start := joined.find(f" {' '.join(need)} ")) >= 0:
            first = joined.count(" ", 0, start)
            for place in owners[first : first + len(need)]:
                held[place] += 1
    return [count >= min(3, max(1, len(own))) for count, own in zip(held, said, strict=True)]


def fit(every: Sequence[Example]) -> Models:
    training = [one for one in every if not one.conversation.startswith(NOT_FOR_FITTING)]
    ranker = fit_ranker(training)
    return Models(
        ranker, _fit_sentences([one for one in training if one.sentences]), _fit_gate(training, ranker)
    )


def _fit_sentences(training: Sequence[Example]) -> Model:
    features = {
        name: np.concatenate([one.sentences[0][name] for one in training])
        for name in training[0].sentences[0]
    }
    labels = np.concatenate([one.sentences[1] for one in training])
    return _logistic(
        features, labels, np.repeat(_importance(training), [len(one.sentences[1]) for one in training])
    )


def _fit_gate(every: Sequence[Example], ranker: Model) -> Model:
    training = [one for one in every if one.candidates.passages >= CROWD and any(one.candidates.allowed)]
    rows = [signs(one.candidates, ranker.log_odds(one.candidates.features)) for one in training]
    features = {name: np.concatenate([row[name] for row in rows]) for name in rows[0]}
    labels = np.array([bool(one.question.evidence) for one in training])
    groups = [(one.question.family, label) for one, label in zip(training, labels, strict=True)]
    model = _logistic(features, labels, np.array([1 / groups.count(group) for group in groups]))
    asked = labels & np.array([one.question.family != PROBES for one in training])
    least = np.quantile(model.log_odds(features)[asked], WRONGLY_EMPTY)
    return Model(round(model.bias - float(least), 3), model.weights)


def _logistic(features: Features, labels: np.ndarray, importance: np.ndarray) -> Model:
    rows = np.array(list(features.values())).T
    mean, spread = rows.mean(axis=0), rows.std(axis=0) + 1e-6
    scaled, importance = np.c_[(rows - mean) / spread, np.ones(len(rows))], importance / importance.sum()

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        scores = scaled @ weights
        penalised = PENALTY * np.append(weights[:-1], 0)
        errors = importance * (1 / (1 + np.exp(-scores)) - labels)
        return importance @ (
            np.logaddexp(0, scores) - labels * scores
        ) + penalised @ weights / 2, errors @ scaled + penalised

    *best, bias = minimize(loss, np.zeros(scaled.shape[1]), jac=True, method="L-BFGS-B").x
    weights = np.array(best) / spread
    return Model(
        round(float(bias - weights @ mean), 3), dict(zip(features, weights.round(3).tolist(), strict=True))
    )


def fit_ranker(every: Sequence[Example], *, without: Collection[str] = ()) -> Model:
    """Minimise the cross-entropy of a softmax over each question's pool."""
    training = [
        one for one in every if one.question.evidence and not one.conversation.startswith(NOT_FOR_FITTING)
    ]
    names = [name for name in training[0].candidates.features if name not in without]
    rows = np.concatenate(
        [np.array([one.candidates.features[name] for name in names], "f4").T for one in training]
    )
    sizes = [len(one.target) for one in training]
    starts, groups = np.cumsum([0, *sizes[:-1]]), np.repeat(np.arange(len(sizes)), sizes)
    target = np.concatenate([one.target for one in training]) * _importance(training)[groups]
    mass, spread = np.add.reduceat(target, starts), rows.std(axis=0) + 1e-6
    scaled = (rows - rows.mean(axis=0)) / spread

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        scores = (scaled @ weights.astype("f4")).astype("f8")
        scores -= np.maximum.reduceat(scores, starts)[groups]
        odds = np.exp(scores)
        totals = np.add.reduceat(odds, starts)
        gradient = (odds * (mass / totals)[groups] - target).astype("f4") @ scaled
        return mass @ np.log(
            totals
        ) - target @ scores + PENALTY / 2 * weights @ weights, gradient + PENALTY * weights

    bounds = [(None if name in MAY_BE_NEGATIVE else 0, None) for name in names]
    best = (
        minimize(loss, np.zeros(len(names)), jac=True, method="L-BFGS-B", bounds=bounds, tol=1e-6).x / spread
    )
    slope, bias = _calibration(rows @ best, target > 0)
    return Model(
        round(bias, 3),
        {name: round(float(slope * weight), 3) for name, weight in zip(names, best, strict=True)},
    )


def _importance(training: Sequence[Example]) -> np.ndarray:
    """Each labelled set counts the same, whatever its size, and the questions of our own making for less."""
    families = [one.question.family for one in training]
    weights = np.array([_SHARES.get(family, 1) / families.count(family) for family in families])
    return weights / weights.sum()


def _calibration(scores: np.ndarray, is_evidence: np.ndarray) -> tuple[float, float]:
    """The line that makes scores the log odds of being evidence. It changes no ranking."""
    # One in ten of the other rows stands for them all.
    kept = is_evidence | (np.arange(len(scores)) % 10 == 0)
    scores, is_evidence = scores[kept], is_evidence[kept]
    signs, counts = np.where(is_evidence, -1, 1), np.where(is_evidence, 1, 10)
    slope, bias = minimize(
        lambda line: np.average(np.logaddexp(0, signs * (line[0] * scores + line[1])), weights=counts),
        [1.0, -scores.mean() - 5],
        method="Nelder-Mead",
    ).x
    return float(slope), float(bias)


def held_out(every: Sequence[Example], fitting: Callable = fit) -> dict:
    """For each conversation, a model that has not seen it. Five folds each leave out some of every family."""
    families: dict[str, list[str]] = {}
    for name in dict.fromkeys(one.conversation for one in every):
        families.setdefault(name.rpartition("-")[0], []).append(name)
    models = {}
    for fold in range(5):
        left_out = {name for names in families.values() for name in names[fold::5]}
        if left_out:
            model = fitting([one for one in every if one.conversation not in left_out])
            models |= dict.fromkeys(left_out, model)
    return models


@contextmanager
def arguments(description: str) -> Iterator[tuple[list[Conversation], Path]]:
    """The conversations that the command line names, and a folder for their memories."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="folders that each hold events.jsonl and questions.jsonl")
    parser.add_argument("--keep", type=Path, help="keep the memories here, and reuse those that are")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        yield load(given.data), given.keep or Path(scratch)


def main() -> None:
    with arguments(__doc__) as (conversations, folder):
        models = fit(examples(conversations, folder))
    WEIGHTS_FILE.write_text(
        json.dumps({name: asdict(one) for name, one in models._asdict().items()}, indent=2) + "\n"
    )
    print(f"Wrote {sum(len(one.weights) for one in models)} weights to {WEIGHTS_FILE}")


if __name__ == "__main__":
    main()

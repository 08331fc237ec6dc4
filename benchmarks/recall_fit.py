"""Fit the ranker's weights: `python -m benchmarks.recall_fit DATA [--keep FOLDER]`."""

import argparse
import json
import tempfile
from collections.abc import Collection, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.optimize import minimize

from benchmarks.recall_data import CHAT, PROBES, Conversation, Question, load
from producer.contract.times import parse_time
from resonance_worker.agent_stores import AgentStores
from resonance_worker.journal import episodes
from resonance_worker.language.reader import Language
from resonance_worker.recall.model import WEIGHTS_FILE, Model
from resonance_worker.recall.ranking import Candidates
from resonance_worker.recall.search import Search, SearchRequest
from resonance_worker.rules.parameters import Parameters
from resonance_worker.settings import load_model_settings

PENALTY = 0.003
"""On the squares of the weights, with every feature scaled to unit variance."""
MAY_BE_NEGATIVE = {"long", "ends_asking", "repeats", "assistant_on_user"}
"""All other features are evidence in a message's favour. Held to that, their weights can be read."""
_SHARES = {CHAT: 0.25, PROBES: 0.45}


@dataclass(frozen=True)
class Example:
    """`target` gives each row of the pool its share of the question's evidence."""

    conversation: str
    question: Question
    candidates: Candidates
    target: np.ndarray

    def recall(self, model: Model, k: int) -> float:
        return float(self.target[self.candidates.best(model.log_odds(self.candidates.features), k)].sum())


@contextmanager
def surveyor(conversation: Conversation, folder: Path, language: Language) -> Iterator:
    """A function from a question to its example, in this conversation's memory."""
    conversation.open(folder).close()
    with closing(AgentStores(folder / conversation.name, Parameters())) as stores:

        def example(question: Question) -> Example:
            candidates = Search(
                stores, language, SearchRequest("default", question.query, parse_time(question.at))
            ).surveyed()
            with stores.journal.read() as db:
                keys = {said.id: said.key for said in episodes.exchanges(db, candidates.pool.ids.tolist(), 0)}
            found = np.array([keys[row.id] in question.evidence for row in candidates.pool.rows])
            return Example(conversation.name, question, candidates, found / max(1, len(question.evidence)))

        yield example


def examples(conversations: Sequence[Conversation], folder: Path) -> list[Example]:
    language, found = Language.from_settings(load_model_settings()), []
    for conversation in conversations:
        with surveyor(conversation, folder, language) as example:
            found += [example(question) for question in conversation.questions if question.evidence]
    return found


def fit(training: Sequence[Example], *, without: Collection[str] = ()) -> Model:
    """Minimise the cross-entropy of a softmax over each question's pool."""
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


def held_out(every: Sequence[Example], *, without: Collection[str] = ()) -> dict[str, Model]:
    """For each conversation, a model that has not seen it. Five folds each leave out some of every family."""
    families: dict[str, list[str]] = {}
    for name in dict.fromkeys(one.conversation for one in every):
        families.setdefault(name.rpartition("-")[0], []).append(name)
    models = {}
    for fold in range(5):
        left_out = {name for names in families.values() for name in names[fold::5]}
        if left_out:
            model = fit([one for one in every if one.conversation not in left_out], without=without)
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
        model = fit(examples(conversations, folder))
    WEIGHTS_FILE.write_text(json.dumps({"bias": model.bias, "weights": model.weights}, indent=2) + "\n")
    print(f"Wrote {len(model.weights)} weights to {WEIGHTS_FILE}")


if __name__ == "__main__":
    main()

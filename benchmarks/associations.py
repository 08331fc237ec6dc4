"""Do a user's habits come back as the strongest associations?

    python -m benchmarks.associations DATA [--seeds FIRST LAST]

DATA is a JSON Lines file of exchanges with `user_input` and `agent_response`.
"""

import argparse
import json
import tempfile
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import mean, stdev

from benchmarks.associations_simulator import HABITS, Exchange, Subject, User
from resonance import ResonanceMemory

WORDING = ("background", "colleague", "mind", "note", "office", "people")

Ranking = list[str]


class NoEmbedder:
    """Associations do not depend on vectors, which would take most of the time."""

    def embed(self, texts: list[str]) -> list[list[float]]:
        return [[1.0, len(text)] for text in texts]


class AllPairs:
    """The baseline: the same concepts, and every pair of them counted once per exchange."""

    def __init__(self, concepts: Callable[[str], list[str]], subjects: Sequence[Subject]) -> None:
        self._concepts = concepts
        self._subjects = {subject.thing.concept for subject in subjects}
        self._counts: dict[str, Counter[str]] = defaultdict(Counter)

    def count(self, exchange: Exchange) -> None:
        found = {concept for text in exchange for concept in self._concepts(text)}
        for subject in found & self._subjects:
            self._counts[subject].update(sorted(found - {subject}))

    def ranking(self, subject: Subject) -> Ranking:
        return [concept for concept, _ in self._counts[subject.thing.concept].most_common()]


def recalled(memory: ResonanceMemory, subject: Subject) -> Ranking:
    result = memory.recall(f"Tell me about {subject.thing.written}", max_associations=100)
    return [concept for concept, _ in result["associations"].get(subject.thing.concept, [])]


def precision(subject: Subject, ranking: Ranking) -> float:
    return sum(thing.concept in ranking[:HABITS] for thing in subject.late) / HABITS


def without_wording(ranking: Ranking) -> Ranking:
    """The planted sentences have nouns of their own, which do come up with a subject but are no habits."""
    return [concept for concept in ranking if concept not in WORDING]


def overtakes(subject: Subject, ranking: Ranking) -> bool:
    """Whether the new habit is recalled, and ahead of the one that it replaced."""
    (old,), (new,) = subject.early.keys() - subject.late.keys(), subject.late.keys() - subject.early.keys()
    return new.concept in ranking and old.concept not in ranking[: ranking.index(new.concept)]


def simulate(seed: int, real: Sequence[Exchange]) -> dict[str, list[tuple[Subject, Ranking]]]:
    """One user in a new memory, with a generation after each exchange."""
    user = User(seed, real)
    with (
        tempfile.TemporaryDirectory() as folder,
        ResonanceMemory(graph_path=folder, exploration_rate=0, embedder=NoEmbedder()) as memory,
    ):
        baseline = AllPairs(memory.extract_concepts, user.subjects)
        for exchange in user.exchanges():
            memory.remember_interaction(*exchange)
            memory.increment_generation()
            baseline.count(exchange)
        return {
            "Resonance": [(subject, recalled(memory, subject)) for subject in user.subjects],
            "All pairs": [(subject, baseline.ranking(subject)) for subject in user.subjects],
        }


def report(method: str, users: list[list[tuple[Subject, Ranking]]]) -> None:
    scores = [mean(precision(*result) for result in user) for user in users]
    changes = [overtakes(s, ranking) for user in users for s, ranking in user if s.early != s.late]
    error = stdev(scores) / len(scores) ** 0.5 if len(scores) > 1 else float("nan")
    print(f"{method:10} precision@5 {mean(scores):.3f} ± {error:.3f}", end="")
    apart = mean(precision(subject, without_wording(ranking)) for user in users for subject, ranking in user)
    print(f" ({apart:.3f} without the planted sentences' own nouns)", end="")
    print(f"   new habit ahead of the old in {sum(changes)} of {len(changes)}")


def read_exchanges(path: Path) -> list[Exchange]:
    with path.open(encoding="utf-8") as lines:
        return [(record["user_input"], record["agent_response"]) for record in map(json.loads, lines)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument(
        "--seeds", type=int, nargs=2, default=(1000, 1007), help="tune on seeds below 1000 only"
    )
    arguments = parser.parse_args()
    real = read_exchanges(arguments.data)
    users = [simulate(seed, real) for seed in range(arguments.seeds[0], arguments.seeds[1] + 1)]
    for method in users[0]:
        report(method, [user[method] for user in users])


if __name__ == "__main__":
    main()

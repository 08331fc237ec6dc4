"""Measure evidence recall and needs carried: `python -m benchmarks.recall DATA [--keep FOLDER]`."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from statistics import fmean

from benchmarks.recall_baselines import by_bm25, by_vectors, whole_messages
from benchmarks.recall_data import CHAT, PROBES, Conversation, Question, strangers
from benchmarks.recall_fit import Example, arguments, examples, fit_ranker, held_out, searcher
from resonance import ResonanceMemory
from resonance_worker.context import block
from resonance_worker.evaluation import evidence_recall, needs_carried
from resonance_worker.language.reader import Language
from resonance_worker.recall.hits import hits
from resonance_worker.recall.model import Models
from resonance_worker.settings import load_model_settings

BUDGETS = (500, 1000, 2000)
DEPTHS = (1, 5, 10)
METHODS = ("vectors", "BM25", "recall()", "cross-validated")
STEPS = {
    "similarity": ("similarity",),
    "+ keywords": ("keywords", "phrase", "all_keywords", "all_bare_keywords", "identifier"),
    "+ neighbours": (
        *("similarity_before", "similarity_two_before", "answers_similar", "replies_to_similar"),
        *("similarity_after", "keywords_with_previous", "keywords_introduced", "word_starts_nearby"),
    ),
    "+ conversation": ("conversation_similarity", "conversation_keywords", "opens_conversation"),
    "+ speaker and role": (
        "named_speaker",
        "first_named_speaker",
        "assistant_on_user",
        "assistant_asked_for",
        "users_own",
    ),
    "+ dates": ("said_in_period", "said_near_period", "tells_of_period", "time_asked_for"),
    "+ length and style": (
        *("long", "new_words", "repeats", "ends_asking", "recounts"),
        *("numbers", "names", "amount_asked_for", "name_asked_for", "taste_for_advice"),
    ),
    "+ graph": ("associated",),
}


class Table:
    """Means by row and column, printed as a Markdown table."""

    def __init__(self) -> None:
        self._cells: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))

    def add(self, row: str, column: str, value: float) -> None:
        self._cells[row][column].append(value)

    def add_by_kind(self, question: Question, column: str, value: float) -> None:
        for row in {question.family, f"{question.family}: {question.kind}".removesuffix(f": {CHAT}")}:
            self.add(row, column, value)

    def add_recall(self, question: Question, method: str, at_depth: Iterable[float]) -> None:
        for depth, value in zip(DEPTHS, at_depth, strict=True):
            self.add_by_kind(question, f"{method} @{depth}", value)

    def show(self, title: str, columns: Sequence[str] = (), *, ordered: bool = True) -> None:
        columns = columns or list(dict.fromkeys(name for row in self._cells.values() for name in row))
        print(f"\n{title}\n\n| | n | {' | '.join(columns)} |\n|{'---|' * (len(columns) + 2)}")
        for row in sorted(self._cells) if ordered else self._cells:
            cells = [self._cells[row].get(column) for column in columns]
            means = " | ".join(f"{fmean(cell):.3f}" if cell else "" for cell in cells)
            print(f"| {row} | {max(len(cell or ()) for cell in cells)} | {means} |", flush=True)


def shares(question: Question, ranked: Sequence[str]) -> list[float]:
    return [evidence_recall(question.evidence, ranked, depth) for depth in DEPTHS]


def measure_recall(memory: ResonanceMemory, questions: Iterable[Question], table: Table) -> None:
    for question in questions:
        episodes = memory.recall(question.query, semantic_results=10, at=question.at)["episodes"]
        table.add_recall(question, "recall()", shares(question, [episode["id"] for episode in episodes]))


def measure_blocks(
    conversations: Sequence[Conversation],
    folder: Path,
    models: Mapping[str, Models],
    budgets: Sequence[int] = BUDGETS,
) -> tuple[Table, Table]:
    """Needs carried, and how often no message is quoted, with models that have not seen the conversation."""
    language, needs, silence = Language.from_settings(load_model_settings()), Table(), Table()
    for conversation in conversations:
        own = [question for question in conversation.questions if question.family != PROBES]
        unseen = models[conversation.name]
        with searcher(conversation, folder, language) as (db, search):
            for question in [*own, *strangers(conversation, conversations)]:
                found = search(question, unseen, episodes=block.EPISODES, for_block=True)
                blocks = {
                    size: block.compose(db, found, size, model=unseen.sentences)
                    for size in (budgets if question.needs else [1000])
                }
                about = (
                    "answerable"
                    if question.evidence
                    else "unrelated"
                    if question in own
                    else "of another set"
                )
                for row in (f"{conversation.family}: {about}", f"all: {about}"):
                    silence.add(row, "no message quoted", not blocks[1000].messages)
                if question.needs:
                    ranking = search(question, unseen, episodes=40).ranking
                    ranked = hits(db, ranking, 40, explain=False) if ranking else []
                    for size, made in blocks.items():
                        needs.add_by_kind(question, f"block {size}", needs_carried(question.needs, made.text))
                        needs.add_by_kind(
                            question,
                            f"top-k {size}",
                            needs_carried(question.needs, whole_messages(ranked, size)),
                        )
    return needs, silence


def measure(conversations: Sequence[Conversation], folder: Path, recall: Table) -> None:
    language = Language.from_settings(load_model_settings())
    for conversation in conversations:
        questions = [question for question in conversation.questions if question.evidence]
        with conversation.open(folder) as memory:
            measure_recall(memory, questions, recall)
        queries = [question.query for question in questions]
        plain = {
            "vectors": by_vectors(conversation, queries, folder, language),
            "BM25": by_bm25(conversation, queries),
        }
        for method, rankings in plain.items():
            for question, ranked in zip(questions, rankings, strict=True):
                recall.add_recall(question, method, shares(question, ranked))


def cross_validate(every: Sequence[Example], models: Mapping[str, Models], table: Table) -> None:
    for one in every:
        ranker = models[one.conversation].ranker
        table.add_recall(one.question, "cross-validated", (one.recall(ranker, k) for k in DEPTHS))


def ablation(every: Sequence[Example]) -> Table:
    table, without = Table(), set(every[0].candidates.features)
    for step, added in STEPS.items():
        without -= set(added)
        models = held_out(every, partial(fit_ranker, without=without))
        for one in every:
            depth = 1 if one.question.family in (CHAT, PROBES) else 10
            table.add(step, f"{one.question.family} @{depth}", one.recall(models[one.conversation], depth))
    if without:
        raise SystemExit(f"Add these features to STEPS: {', '.join(sorted(without))}")
    return table


def main() -> None:
    recall = Table()
    with arguments(__doc__) as (conversations, folder):
        measure(conversations, folder, recall)
        every = examples(conversations, folder)
        models = held_out(every)
        needs, silence = measure_blocks(conversations, folder, models)
    answerable = [one for one in every if one.question.evidence]
    cross_validate(answerable, models, recall)
    recall.show(
        "Evidence recall. recall() has the shipped weights; if they were fitted on DATA, trust the last two.",
        [f"{method} @{depth}" for method in METHODS for depth in DEPTHS[1:]],
    )
    needs.show(
        "Needs carried, cross-validated: the block, and the best messages in order, in as many tokens."
    )
    silence.show("Cross-validated. Quoting no message is wrong when answerable, and right otherwise.")
    ablation(answerable).show(
        "Cross-validated, each step added to the last, on the same candidates.", ordered=False
    )


if __name__ == "__main__":
    main()

"""Measure evidence recall, and what `context` keeps: `python -m benchmarks.recall DATA [--keep FOLDER]`."""

import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import fmean

from benchmarks.recall_baselines import by_bm25, by_vectors
from benchmarks.recall_data import CHAT, PROBES, Conversation, Question
from benchmarks.recall_fit import Example, arguments, examples, held_out
from resonance import ResonanceMemory
from resonance_worker.language.reader import Language
from resonance_worker.settings import load_model_settings

DEPTHS = (1, 5, 10)
METHODS = ("vectors", "BM25", "recall()", "cross-validated")
STEPS = {
    "similarity": ("similarity",),
    "+ keywords": ("keywords", "phrase", "all_keywords", "all_bare_keywords", "identifier"),
    "+ neighbours": (
        *("similarity_before", "similarity_two_before", "answers_similar", "replies_to_similar"),
        *("keywords_with_previous", "keywords_introduced", "word_starts_nearby"),
    ),
    "+ conversation": ("conversation_similarity", "conversation_keywords", "opens_conversation"),
    "+ speaker and role": (
        "named_speaker",
        "first_named_speaker",
        "assistant_on_user",
        "assistant_asked_for",
    ),
    "+ dates": ("said_in_period", "said_near_period", "tells_of_period", "time_asked_for"),
    "+ length and style": (
        *("long", "new_words", "repeats", "ends_asking", "recounts"),
        *("numbers", "names", "amount_asked_for", "name_asked_for"),
    ),
    "+ graph": ("associated",),
}
_STRANGERS = 40
_BEFORE_QUOTE = ': "'


class Table:
    """Means by row and column, printed as a Markdown table."""

    def __init__(self) -> None:
        self._cells: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))

    def add(self, row: str, column: str, value: float) -> None:
        self._cells[row][column].append(value)

    def add_recall(self, question: Question, method: str, at_depth: Iterable[float]) -> None:
        for depth, value in zip(DEPTHS, at_depth, strict=True):
            for row in {question.family, f"{question.family}: {question.kind}".removesuffix(f": {CHAT}")}:
                self.add(row, f"{method} @{depth}", value)

    def show(self, title: str, columns: Sequence[str] = (), *, ordered: bool = True) -> None:
        columns = columns or list(dict.fromkeys(name for row in self._cells.values() for name in row))
        print(f"\n{title}\n\n| | n | {' | '.join(columns)} |\n|{'---|' * (len(columns) + 2)}")
        for row in sorted(self._cells) if ordered else self._cells:
            cells = [self._cells[row].get(column) for column in columns]
            means = " | ".join(f"{fmean(cell):.3f}" if cell else "" for cell in cells)
            print(f"| {row} | {max(len(cell or ()) for cell in cells)} | {means} |", flush=True)


def shares(question: Question, ranked: Sequence[str]) -> list[float]:
    return [len(question.evidence.intersection(ranked[:depth])) / len(question.evidence) for depth in DEPTHS]


def measure_recall(memory: ResonanceMemory, questions: Iterable[Question], table: Table) -> None:
    for question in questions:
        episodes = memory.recall(question.query, semantic_results=10, at=question.at)["episodes"]
        table.add_recall(question, "recall()", shares(question, [episode["id"] for episode in episodes]))


def measure_context(
    memory: ResonanceMemory, conversation: Conversation, others: list[Question], table: Table
) -> None:
    """`others` were asked of other people's memories, so an empty block is taken to be right for them."""
    own = [question for question in conversation.questions if question.family != PROBES]
    texts = {message["id"]: message["content"] for message in conversation.messages}
    for question in [*own, *others]:
        block = memory.context(question.query, at=question.at)
        about = "answerable" if question.evidence else "unrelated" if question in own else "of another memory"
        table.add(f"{conversation.family}: {about}", "empty", block == "")
        if question.evidence:
            shown = [any(quote in texts[id] for quote in quotes(block)) for id in question.evidence]
            table.add(f"{conversation.family}: {about}", "evidence quoted", fmean(shown))


def quotes(block: str) -> list[str]:
    lines = block.partition("\nPast messages")[2].splitlines()[1:-1]
    return [json.loads(f'"{line.split(_BEFORE_QUOTE, 1)[1]}').strip("…") for line in lines]


def strangers(conversation: Conversation, every: Sequence[Conversation]) -> list[Question]:
    """Questions of the other labelled sets, evenly spread. Some are on a topic that this memory has too."""
    ours = (conversation.family, CHAT, PROBES)
    asked = [question for other in every for question in other.questions if question.family not in ours]
    if all(question.family == PROBES for question in conversation.questions):
        return []
    return [
        replace(question, evidence=frozenset()) for question in asked[:: max(1, len(asked) // _STRANGERS)]
    ]


def measure(conversations: Sequence[Conversation], folder: Path, recall: Table, context: Table) -> None:
    language = Language.from_settings(load_model_settings())
    for conversation in conversations:
        questions = [question for question in conversation.questions if question.evidence]
        with conversation.open(folder) as memory:
            measure_recall(memory, questions, recall)
            measure_context(memory, conversation, strangers(conversation, conversations), context)
        queries = [question.query for question in questions]
        plain = {
            "vectors": by_vectors(conversation, queries, folder, language),
            "BM25": by_bm25(conversation, queries),
        }
        for method, rankings in plain.items():
            for question, ranked in zip(questions, rankings, strict=True):
                recall.add_recall(question, method, shares(question, ranked))


def cross_validate(every: Sequence[Example], table: Table) -> None:
    models = held_out(every)
    for one in every:
        table.add_recall(
            one.question, "cross-validated", (one.recall(models[one.conversation], k) for k in DEPTHS)
        )


def ablation(every: Sequence[Example]) -> Table:
    table, without = Table(), set(every[0].candidates.features)
    for step, added in STEPS.items():
        without -= set(added)
        models = held_out(every, without=without)
        for one in every:
            depth = 1 if one.question.family in (CHAT, PROBES) else 10
            table.add(step, f"{one.question.family} @{depth}", one.recall(models[one.conversation], depth))
    if without:
        raise SystemExit(f"Add these features to STEPS: {', '.join(sorted(without))}")
    return table


def main() -> None:
    recall, context = Table(), Table()
    with arguments(__doc__) as (conversations, folder):
        measure(conversations, folder, recall, context)
        every = examples(conversations, folder)
    cross_validate(every, recall)
    recall.show(
        "Evidence recall. recall() has the shipped weights; if they were fitted on DATA, trust the last two.",
        [f"{method} @{depth}" for method in METHODS for depth in DEPTHS[1:]],
    )
    context.show(
        "Context blocks of the default size. An empty one is wrong when answerable, and right otherwise."
    )
    ablation(every).show(
        "Cross-validated, each step added to the last, on the same candidates.", ordered=False
    )


if __name__ == "__main__":
    main()

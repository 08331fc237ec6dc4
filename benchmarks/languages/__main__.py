"""Recall@5, and how often an unrelated question gets an empty block, in Spanish, German and Japanese."""

import argparse
from collections.abc import Iterator
from tempfile import TemporaryDirectory

from benchmarks.languages.cases import people
from benchmarks.languages.scoring import Answer, ask, figures
from resonance import ResonanceMemory

MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--split", choices=["development", "held-out"], default="development")
    parser.add_argument("--embedder", default=MULTILINGUAL)
    parser.add_argument("--failures", action="store_true", help="print each question that fails")
    options = parser.parse_args()
    print("| Memory | Asked | Questions | Recall@5 | In the block | Messages quoted | Unrelated | Empty |")
    print("|---" * 8 + "|")
    with TemporaryDirectory() as folder, ResonanceMemory(folder, embedder=options.embedder, seed=0) as memory:
        for size in ("small", "crowded"):
            asked = people(options.split, crowded=size == "crowded")
            answers = [one for person in asked for one in ask(memory, person, f"{size}-{person.name}")]
            for name, group in _groups(answers):
                cells = (f"{cell:.2f}" if isinstance(cell, float) else str(cell) for cell in figures(group))
                print(f"| {size} | {name} | {' | '.join(cells)} |")
            if options.failures:
                print(*_failures(answers), sep="\n")


def _groups(answers: list[Answer]) -> Iterator[tuple[str, list[Answer]]]:
    yield "all", answers
    for language in dict.fromkeys(one.language for one in answers):
        yield language, [one for one in answers if one.language == language and not one.question.in_english]
    yield "in English", [one for one in answers if one.question.in_english]


def _failures(answers: list[Answer]) -> Iterator[str]:
    for one in answers:
        query, evidence = one.question.query, set(one.question.evidence)
        if not evidence <= set(one.found):
            yield f"not recalled: {query} {one.found}"
        elif not evidence <= set(one.quoted) or (one.block and not evidence):
            yield f"{'not quoted' if evidence else 'not empty'}: {query} {one.quoted[:5]}"


if __name__ == "__main__":
    main()

"""What choosing passages costs in quality: `python -m benchmarks.embedding DATA [--keep FOLDER]`.

Each memory is asked as it is, and again in a copy where every passage has a vector of all of its words.
"""

import argparse
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from benchmarks.every_passage import copy_with_every_passage
from benchmarks.recall import Table
from benchmarks.recall_data import PROBES, Conversation, Question, load
from resonance import ResonanceMemory
from resonance_worker.evaluation import evidence_recall, needs_carried
from resonance_worker.journal import messages
from resonance_worker.journal.database import JOURNAL_FILE
from resonance_worker.language.reader import Language
from resonance_worker.settings import load_model_settings

WAYS = ("chosen", "everything")
MEASURES = ("recall@10", "needs", "vectors a message")


def embed_everything(source: Path, target: Path, language: Language) -> None:
    """The copy has its name only once it is whole."""
    draft = Path(tempfile.mkdtemp(dir=target.parent))
    copy_with_every_passage(source, draft, language.embed)
    draft.rename(target)


def rows_of(question: Question, roles: dict[str, str]) -> Iterator[str]:
    yield question.family
    if question.family != PROBES and any(roles[id] != "user" for id in question.evidence):
        yield "any set, with evidence in an answer"


def measure(conversation: Conversation, folder: Path, way: str, table: Table) -> None:
    roles = {message["id"]: message["role"] for message in conversation.messages}
    with ResonanceMemory(folder) as memory:
        memory.flush()
        for question in filter(lambda one: one.evidence, conversation.questions):
            found = memory.recall(question.query, semantic_results=10, at=question.at)["episodes"]
            scores = {"recall@10": evidence_recall(question.evidence, [one["id"] for one in found], 10)}
            if question.needs:
                scores["needs"] = needs_carried(
                    question.needs, memory.context(question.query, at=question.at)
                )
            for row in rows_of(question, roles):
                for name, score in scores.items():
                    table.add(row, f"{name}, {way}", score)
    with closing(sqlite3.connect(folder / JOURNAL_FILE)) as db:
        table.add(conversation.family, f"vectors a message, {way}", messages.passage_count(db) / len(roles))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--keep", type=Path, help="keep the memories here, for the next run")
    parser.add_argument("--only", nargs="+", default=[], help="sets or memories, such as beam or million-3")
    arguments = parser.parse_args()
    asked = set(arguments.only)
    conversations = [one for one in load(arguments.data) if not asked or asked & {one.name, one.family}]
    if unknown := asked.difference(*({one.name, one.family} for one in conversations)):
        parser.error(f"There is no set or memory named {', '.join(sorted(unknown))}.")
    language, table = Language.from_settings(load_model_settings()), Table()
    with tempfile.TemporaryDirectory() as scratch:
        folder = arguments.keep or Path(scratch)
        for conversation in conversations:
            conversation.open(folder).close()
            chosen, everything = folder / conversation.name, folder / f"{conversation.name}.everything"
            if not everything.exists():
                embed_everything(chosen, everything, language)
            for way, memory in zip(WAYS, (chosen, everything), strict=True):
                measure(conversation, memory, way, table)
    table.show(
        "With the shipped weights, and blocks of 1,000 tokens.",
        [f"{name}, {way}" for name in MEASURES for way in WAYS],
    )


if __name__ == "__main__":
    main()

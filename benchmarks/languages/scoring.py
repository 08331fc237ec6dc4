"""Asking each person's questions of a real memory."""

from collections.abc import Iterator
from statistics import fmean
from typing import NamedTuple

from benchmarks.languages.cases import ASKED_AT, Person, Question
from resonance import ResonanceMemory
from resonance_worker.evaluation import evidence_recall


class Answer(NamedTuple):
    language: str
    question: Question
    found: list[str]
    block: str
    quoted: list[str]


class Figures(NamedTuple):
    """`in_block` is the share of evidence that blocks quote, and `quoted` their mean number of messages."""

    questions: int
    recall_at_5: float
    in_block: float
    quoted: float
    unrelated: int
    empty: float


def ask(memory: ResonanceMemory, person: Person, user: str) -> Iterator[Answer]:
    memory.remember_many({**event, "user": user} for event in person.events)
    for question in person.questions:
        episodes = memory.recall(question.query, user=user, at=ASKED_AT)["episodes"]
        block = memory.context_block(question.query, user=user, at=ASKED_AT)
        found = [episode["id"] for episode in episodes]
        yield Answer(person.language, question, found, block["context"], block["message_ids"])


def figures(answers: list[Answer]) -> Figures:
    related = [one for one in answers if one.question.evidence]
    unrelated = [one for one in answers if not one.question.evidence]
    return Figures(
        len(related),
        fmean(evidence_recall(one.question.evidence, one.found, 5) for one in related),
        fmean(set(one.question.evidence) <= set(one.quoted) for one in related),
        fmean(len(one.quoted) for one in related),
        len(unrelated),
        fmean(not one.block for one in unrelated),
    )

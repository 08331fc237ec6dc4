"""The memories and their questions, read from the text files beside this one."""

import random
from collections import defaultdict
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import NamedTuple

START = datetime(2025, 3, 1, 9, tzinfo=UTC)
ASKED_AT = "2025-06-01T09:00:00Z"


class Question(NamedTuple):
    """With no `evidence`, nothing in the memory bears on it."""

    query: str
    evidence: list[str]
    in_english: bool


class Person(NamedTuple):
    name: str
    language: str
    events: list[dict]
    questions: list[Question]


def people(split: str, *, crowded: bool) -> list[Person]:
    """Each has the distractors of their own language, or if `crowded`, those of every language."""
    distractors = _sections("distractors")
    found = []
    for name, lines in _sections(split.replace("-", "_")).items():
        language = name.split()[0]
        exchanges = [line for line in lines if not line.startswith("?")]
        for other in distractors if crowded else [language]:
            exchanges += [f"{other}-{line}" for line in distractors[other]]
        random.Random(language).shuffle(exchanges)
        events = [_event(line, place) for place, line in enumerate(exchanges)]
        questions = [_question(line) for line in lines if line.startswith("?")]
        found.append(Person(name, language, events, questions))
    return found


def _sections(name: str) -> dict[str, list[str]]:
    sections, heading = defaultdict(list), ""
    for line in Path(__file__).with_name(f"{name}.txt").read_text("utf-8").splitlines():
        if line.startswith("="):
            heading = line[1:].strip()
        elif line and not line.startswith("#"):
            sections[heading].append(line)
    return sections


def _event(line: str, place: int) -> dict:
    """Five exchanges make a day's conversation."""
    label, *texts = map(str.strip, line.split("|"))
    messages = [
        {"id": f"{label}.{role[0]}", "role": role, "content": text}
        for role, text in zip(("user", "assistant"), texts, strict=True)
    ]
    at = START + timedelta(days=place // 5, minutes=place % 5)
    return {"id": label, "at": at.isoformat(), "messages": messages}


def _question(line: str) -> Question:
    mark, _, rest = line.partition(" ")
    query, evidence = rest.split("|")
    return Question(query.strip(), evidence.split(), mark == "?en")

"""A year of one person's events: their cases among other people's chat."""

import json
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
from itertools import groupby
from pathlib import Path
from random import Random

from benchmarks.true_now.cases import Case

START = datetime(2025, 1, 1, tzinfo=UTC)
END = datetime(2026, 1, 1, tzinfo=UTC)
BACKGROUND = "chat-"

_FAMILIES = ("locomo", "longmemeval")
_EVENTS_PER_FAMILY = 75
_EVENTS_PER_SESSION = 5
# Reading the assistant's long answers whole would take most of a run.
_LONGEST_REPLY = 400
_DAYS_APART = (14, 70)
_REPLIES = ("Okay.", "Got it.", "I see.", "Understood.", "All right.", "Thanks for telling me.")

Session = list[dict]


def background(data: Path) -> list[list[Session]]:
    """The sessions of each family of chat."""
    families = []
    for family in _FAMILIES:
        paths = sorted(data.glob(f"{family}-*/events.jsonl"))
        if not paths:
            raise SystemExit(f"{data} has no {family}-*/events.jsonl. See benchmarks/README.md.")
        families.append([session for path in paths for session in _sessions(path)])
    return families


def _sessions(path: Path) -> list[Session]:
    with path.open(encoding="utf-8") as lines:
        events = [json.loads(line) for line in lines if line.strip()]
    return [list(group) for _, group in groupby(events, key=lambda event: event.get("session"))]


def year(person: str, cases: Sequence[Case], families: Sequence[Sequence[Session]]) -> list[dict]:
    """Shuffled, as order of arrival must not matter, and the same on every run."""
    source = Random(person)
    events = [event for case in cases for event in _case_events(case, source)]
    sessions = [session for family in families for session in _sample(family, source)]
    for index, session in enumerate(sessions):
        events += _redated(session, f"{BACKGROUND}{index}", _moment(source.randrange(364), source))
    source.shuffle(events)
    return events


def _case_events(case: Case, source: Random) -> Iterator[dict]:
    gaps = [0, *(source.randint(*_DAYS_APART) for _ in case.said[1:])]
    day = source.randrange(364 - sum(gaps))
    for field, gap in zip(case.said, gaps, strict=True):
        day += gap
        id = case.id(field)
        messages = [
            {"id": id, "role": "user", "content": case.fields[field]},
            {"id": f"{id}-reply", "role": "assistant", "content": source.choice(_REPLIES)},
        ]
        yield {"id": id, "session": id, "at": _moment(day, source).isoformat(), "messages": messages}


def _sample(sessions: Sequence[Session], source: Random) -> Iterator[Session]:
    left = _EVENTS_PER_FAMILY
    for session in source.sample(sessions, len(sessions)):
        if opening := session[: min(left, _EVENTS_PER_SESSION)]:
            left -= len(opening)
            yield opening


def _redated(session: Session, name: str, start: datetime) -> Iterator[dict]:
    for turn, event in enumerate(session):
        id, at = f"{name}-{turn}", start + timedelta(minutes=turn)
        messages = [_cut(message, f"{id}-{place}") for place, message in enumerate(event["messages"])]
        yield {"id": id, "session": name, "at": at.isoformat(), "messages": messages}


def _cut(message: dict, id: str) -> dict:
    longest = _LONGEST_REPLY if message["role"] == "assistant" else None
    return {**message, "id": id, "content": message["content"][:longest]}


def _moment(day: int, source: Random) -> datetime:
    return START + timedelta(days=day, minutes=source.randrange(7 * 60, 22 * 60))

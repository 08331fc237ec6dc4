"""Queries that point at messages without describing them: "Where did we leave off?", "status of T-133"."""

import re
from dataclasses import replace
from sqlite3 import Connection

from producer.contract.filters import Condition
from resonance_worker.journal import episodes_search, keywords
from resonance_worker.journal.episodes_search import Filters
from resonance_worker.journal.memories import Memory
from resonance_worker.language.terms import terms
from resonance_worker.recall.pool import PAUSE

_LATEST_EVENTS = 500
_MOST_LABELS = 3
_LABEL = re.compile(r"(?<![\w-])(?=[\w./:-]*\d)(?=[\w./:-]*[^\W\d]|\d{5})\w[\w./:-]{1,126}\w")


def last_conversation(
    db: Connection, memory: Memory, filters: Filters, *, session: str | None, at: int
) -> Filters:
    """Narrow the filters to the latest conversation that is not the one going on."""
    runs: list[list[tuple[str | None, int]]] = []
    others = replace(filters, exclude_session=filters.exclude_session or session)
    for event in episodes_search.latest_events(db, memory.id, others, _LATEST_EVENTS):
        previous = runs[-1][-1] if runs else None
        if previous and previous[0] == event[0] and (event[0] is not None or previous[1] - event[1] <= PAUSE):
            runs[-1].append(event)
        elif event[0] is None or event[0] != session:
            runs.append([event])
    if not runs:
        return replace(filters, until=-(2**62))
    # A caller who names no session is taken to be in the one that was active a moment ago.
    is_going_on = session is None and len(runs) > 1 and 0 <= at - runs[0][0][1] <= PAUSE
    run = runs[is_going_on]
    if run[0][0] is not None:
        return replace(filters, session=run[0][0])
    return replace(others, since=run[-1][1], until=run[0][1])


def labelled(db: Connection, memory: Memory, filters: Filters, text: str) -> Filters:
    """Narrow the filters to a session or metadata value that the text names, and that no message does."""
    for label in _LABEL.findall(text)[:_MOST_LABELS]:
        parts = terms(label)
        if not parts or keywords.counts(db, memory.id, [max(parts, key=len)]):
            continue
        if session := episodes_search.session_named(db, memory.id, label):
            return replace(filters, session=session)
        for key, value in episodes_search.metadata_with(db, memory.id, label).items():
            if any(isinstance(one, Condition) and one.key == key for one in filters.metadata):
                return filters
            return replace(filters, metadata=(Condition(key, "$eq", value), *filters.metadata))
    return filters

"""Whether a message bears on the query at all. The ranker only says which messages do so most."""

import numpy as np

from resonance_worker.recall.features import term_uses
from resonance_worker.recall.lexical import Floats
from resonance_worker.recall.ranking import Field

BAR = 0.42
"""`python -m benchmarks.recall` prints what other values would keep and lose."""
_WORDS = 0.3
_DATE = 0.15
_ADJACENT = 0.9


def relevance(field: Field) -> Floats:
    """Closeness in meaning, with credit for the query's words and dates, of a message or the one beside it."""
    pool, found = field.pool, field.features
    words = (term_uses(pool, field.keywords) > 0) @ field.keywords.shares
    dated = np.maximum(found["said_in_period"], found["tells_of_period"])
    if field.meaning and len(pool.passage_rows):
        closeness = pool.best_passage(field.meaning.closeness(pool.passages.vectors))
    else:
        closeness = _WORDS * words
    own = closeness + _WORDS * words + (1.0 if field.query.only_dates else _DATE) * dated
    own = np.where(found["all_keywords"] + found["identifier"] > 0, np.maximum(own, BAR), own)
    events = np.array([row.event for row in pool.rows])
    replies = (pool.shifted(events, -1) == events) | (found["answers_similar"] > 0)
    return np.maximum(own, _ADJACENT * pool.shifted(own, -1) * replies)

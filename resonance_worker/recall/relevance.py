"""Whether a message bears on the query at all. The ranker only says which messages do so most."""

import math

import numpy as np

from resonance_worker.recall.features import term_uses
from resonance_worker.recall.lexical import Floats
from resonance_worker.recall.ranking import Candidates
from resonance_worker.recall.style import Mask

_LEAST = 0.22
_FAR_BEHIND = 3.0
_WORDS = 0.3
_DATE = 0.15
_REPLY = 0.9


def relevant(candidates: Candidates, log_odds: Floats) -> Mask:
    """Nothing, unless some message is closer than chance would make one. Then all that are not far behind."""
    closeness = np.where(candidates.allowed, _closeness(candidates), 0)
    if closeness.max() < _bar(candidates.passages):
        return np.zeros(len(closeness), bool)
    close = closeness >= _LEAST
    kept: Mask = close & (log_odds >= log_odds[close].max() - _FAR_BEHIND)
    return kept


def _bar(passages: int) -> float:
    """The more a memory holds, the closer its best chance resemblance to any query."""
    return min(0.40, 0.24 + 0.03 * math.log(max(1, passages / 24)))


def _closeness(candidates: Candidates) -> Floats:
    """In meaning, with credit for the query's words and dates. A reply has nearly that of what it answers."""
    pool, found = candidates.pool, candidates.features
    words = (term_uses(pool, candidates.keywords) > 0) @ candidates.keywords.shares
    dated = np.maximum(found["said_in_period"], found["tells_of_period"])
    own = _WORDS * words + (1.0 if candidates.query.only_dates else _DATE) * dated
    if candidates.meaning and len(pool.passage_rows):
        own += pool.best_passage(candidates.meaning.closeness(pool.passages.vectors))
    else:
        own += _WORDS * words
    exact = (
        found["all_keywords"] * (candidates.keywords.emphasis.max(initial=0) == 1) + found["identifier"] > 0
    )
    own = np.where(exact, np.maximum(own, _bar(candidates.passages)), own)
    replies = found["answers_similar"] + found["replies_to_similar"] > 0
    return np.maximum(own, _REPLY * pool.shifted(own, -1) * replies)

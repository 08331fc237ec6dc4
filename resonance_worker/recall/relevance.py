"""Whether a message bears on the query at all. The ranker only says which messages do so most."""

import math
import re
from itertools import compress

import numpy as np

from resonance_worker.language.terms import terms
from resonance_worker.recall.features import Features, term_uses
from resonance_worker.recall.lexical import Floats
from resonance_worker.recall.meaning import SAMPLE
from resonance_worker.recall.model import Model
from resonance_worker.recall.ranking import Candidates
from resonance_worker.recall.style import Mask

_LEAST = 0.22
_FAR_BEHIND = 3.0
_FURTHER_IN_A_CROWD = 4.0
CROWD = 200
_LARGEST = 4000
"""Passages in the largest memory that the gate was fitted on."""
_NAME = re.compile(r"(?<=[a-z,] )[A-Z][a-z]+")
_FEW = 12
_WORDS = 0.3
_DATE = 0.15
_REPLY = 0.9
_IMPERSONAL = 0.7
_OVER_CHANCE = 1.3
_MOST_EXCESS = 0.25


def relevant(candidates: Candidates, log_odds: Floats, gate: Model) -> Mask:
    """Nothing, unless some message is closer than chance would make one. Then all that are not far behind."""
    allowed = np.array(candidates.allowed)
    closeness = np.where(allowed, _closeness(candidates), 0)
    is_described = closeness.max() >= _bar(candidates.passages) + _excess(candidates)
    if candidates.is_pointed_at and (
        not is_described or len(closeness[allowed]) <= _FEW or candidates.query.only_dates
    ):
        return allowed
    crowding = min(1.0, candidates.passages / CROWD)
    is_crowded = crowding == 1 and allowed.any() and candidates.meaning is not None
    is_open = _is_open(gate, candidates, log_odds) if is_crowded else is_described
    # The gate expects a question to share words with its answer, which across languages it does not.
    if not is_open and candidates.meaning and candidates.meaning.is_multilingual:
        is_open, is_crowded = is_described, False
    if not is_open:
        return np.zeros(len(closeness), bool)
    # Among many messages, the answer is often one that only its neighbours or its speaker point to.
    close = allowed & ((closeness >= _LEAST) | is_crowded)
    kept: Mask = close & (log_odds >= log_odds[close].max() - _FAR_BEHIND - _FURTHER_IN_A_CROWD * crowding)
    return kept


def _is_open(gate: Model, candidates: Candidates, log_odds: Floats) -> bool:
    return bool(gate.log_odds(signs(candidates, log_odds))[0] >= 0) or candidates.query.only_dates


def signs(candidates: Candidates, log_odds: Floats) -> Features:
    """What the gate knows of a query as a whole."""
    pool, keywords, features = candidates.pool, candidates.keywords, candidates.features
    allowed = np.array(candidates.allowed)
    closeness, odds = _closeness(candidates)[allowed], log_odds[allowed]
    words = ((term_uses(pool, keywords) > 0) @ keywords.shares)[allowed]
    is_users = np.array([row.is_firsthand for row in pool.rows])[allowed]
    unknown = set(compress(keywords.terms, keywords.counts == 0))
    names = {term for name in _NAME.findall(candidates.query.topic) for term in terms(name)}
    found = {
        "closeness": closeness.max(),
        "closeness_of_best": closeness[np.argsort(odds)[-3:]].mean(),
        "closeness_of_users": (closeness * is_users).max(),
        "words": words.max(),
        "words_of_users": (words * is_users).max(),
        "best": odds.max(),
        "unknown_words": 1 - keywords.shares.sum(),
        "unknown_names": min(2, len(names & unknown)),
        "known_names": min(2, len(names - unknown)),
        "named_speaker": bool(candidates.query.speakers),
        "dated": np.maximum(features["said_in_period"], features["tells_of_period"])[allowed].max(),
        "terms": math.log1p(len(keywords.terms)),
        "passages": math.log(min(candidates.passages, _LARGEST)),
    }
    return {name: np.array([value], np.float64) for name, value in found.items()}


def _bar(passages: int) -> float:
    """The more a memory holds, the closer its best chance resemblance to any query."""
    return min(0.40, 0.24 + 0.03 * math.log(max(1, passages / 24)))


def _excess(candidates: Candidates) -> float:
    """What the bar must rise by, if this embedder finds more by chance in this memory than the default."""
    chance = candidates.meaning.chance if candidates.meaning else 0.0
    return min(_MOST_EXCESS, max(0.0, _OVER_CHANCE * chance - _bar(min(candidates.passages, SAMPLE))))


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
    if candidates.meaning and candidates.meaning.is_multilingual:
        own *= _discount(candidates)
    exact = (
        found["all_keywords"] * (candidates.keywords.emphasis.max(initial=0) == 1) + found["identifier"] > 0
    )
    own = np.where(exact, np.maximum(own, _bar(candidates.passages) + _excess(candidates)), own)
    replies = found["answers_similar"] + found["replies_to_similar"] > 0
    return np.maximum(own, _REPLY * pool.shifted(own, -1) * replies)


def _discount(candidates: Candidates) -> Floats:
    """A multilingual model's chance matches are mostly with questions, and with the assistant's replies."""
    tells = np.array([row.is_firsthand for row in candidates.pool.rows]) & (
        candidates.features["ends_asking"] == 0
    )
    return np.where(tells | ("assistant" in candidates.query.cues), 1.0, _IMPERSONAL)

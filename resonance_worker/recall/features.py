"""What the ranker knows about each message of the pool. docs/recall.md describes every feature."""

import re
from collections.abc import Mapping
from itertools import pairwise

import numpy as np

from producer.contract.times import DAY
from resonance_worker.journal.episodes import TERMS_READ
from resonance_worker.language.terms import light_terms
from resonance_worker.recall.lexical import (
    PREFIX,
    Floats,
    Keywords,
    is_identifier,
    is_word,
    saturated,
    shares,
)
from resonance_worker.recall.meaning import Meaning
from resonance_worker.recall.pool import Pool
from resonance_worker.recall.query import Query
from resonance_worker.recall.style import Mask, Style, style_of
from resonance_worker.rules.records import Period

Features = dict[str, Floats]

_LONG = 32
_MOST_PHRASES = 8
_COMPARED_CHARACTERS = 400
_LEAST_BEST = 0.15
_FULL_POOL = 100
_FEW = 3
_FAINT = 0.2


def features(
    pool: Pool, query: Query, keywords: Keywords, meaning: Meaning | None, associated: Mapping[int, float]
) -> Features:
    vectors = pool.passages.vectors
    similarity = pool.best_passage(meaning.similarity(vectors)) if meaning and len(vectors) else _zeros(pool)
    lengths = np.array([row.terms.count(" ") - 1 for row in pool.rows], np.float64)
    worded = style_of([row.opening for row in pool.rows])
    uses = term_uses(pool, keywords)
    complete = np.asarray((uses > 0).all(axis=1) & bool(keywords.terms))
    # In a query that is only a date, the words resemble other talk of dates, whichever those are.
    faint = _FAINT if query.only_dates else 1.0
    return {
        **{name: faint * value for name, value in _by_meaning(pool, query, similarity, worded).items()},
        **_by_words(pool, keywords, uses, lengths / keywords.mean_length),
        **_by_exact_words(pool, query, keywords, uses > 0, complete),
        "word_starts_nearby": _word_starts(pool, keywords, uses > 0),
        "associated": np.array([associated.get(row.id, 0.0) for row in pool.rows]),
        **_by_speaker(pool, query),
        **_by_date(pool, query),
        **_by_style(pool, query, worded),
        **_by_novelty(pool),
        # A long message matches many queries by chance, but not as the only one with all of the words.
        "long": np.log(np.clip(lengths / _LONG, 1, 8)) * ~(complete & (complete.sum() == 1)),
    }


def term_uses(pool: Pool, keywords: Keywords) -> Floats:
    """How often each row uses each term. The index speaks for the unread end of a long message."""
    uses = np.zeros((len(pool.rows), len(keywords.terms)))
    texts = [row.terms for row in pool.rows]
    unread = [index for index, text in enumerate(texts) if len(text) > TERMS_READ]
    for column in np.flatnonzero(keywords.counts):
        spaced = f" {keywords.terms[column]} "
        uses[:, column] = [text.count(spaced) for text in texts]
        if unread:
            indexed = np.isin(pool.ids[unread], keywords.holders[column])
            uses[unread, column] = np.maximum(uses[unread, column], indexed)
    return uses


def _by_meaning(pool: Pool, query: Query, similarity: Floats, worded: Style) -> Features:
    # "OK, thanks" answers nothing, whatever it follows.
    light = light_terms()
    hollow = np.array([len(row.terms) < 30 and light.issuperset(row.terms.split()) for row in pool.rows])
    before = pool.shifted(similarity, -1) * ~hollow
    events = np.array([row.event for row in pool.rows])
    replies = (pool.shifted(events, -1) == events) & ~_from_user(pool)
    return {
        "similarity": np.maximum(0, similarity) / max(_LEAST_BEST, similarity.max()),
        "similarity_before": before,
        "similarity_two_before": pool.shifted(similarity, -2),
        "similarity_after": pool.shifted(similarity, 1) * _from_user(pool),
        "answers_similar": before * pool.shifted(worded.asks, -1),
        "replies_to_similar": before * replies * ("self" not in query.cues),
        "conversation_similarity": pool.by_conversation(similarity)[pool.conversation],
    }


def _by_words(pool: Pool, keywords: Keywords, uses: Floats, lengths: Floats) -> Features:
    held = uses > 0
    before = pool.shifted(held, -1)
    in_conversation = pool.by_conversation(held)
    telling = shares(in_conversation.sum(axis=0), len(in_conversation), keywords.emphasis)
    return {
        "keywords": saturated(uses, lengths[:, None]) @ keywords.shares,
        "keywords_with_previous": (held | before) @ keywords.shares,
        "keywords_introduced": (held & ~before & ~pool.shifted(held, -2)) @ keywords.shares,
        "conversation_keywords": (in_conversation @ telling)[pool.conversation],
    }


def _by_exact_words(pool: Pool, query: Query, keywords: Keywords, held: Mask, complete: Mask) -> Features:
    return {
        "all_keywords": complete / np.sqrt(max(1, complete.sum())),
        "all_bare_keywords": complete * float("bare" in query.cues),
        "identifier": held @ _identifier_shares(keywords),
        "phrase": _phrases(pool, query),
    }


def _identifier_shares(keywords: Keywords) -> Floats:
    """An identifier counts in full while few messages hold it. A common one, like `utf8`, is just a word."""
    known = np.array([is_identifier(term) for term in keywords.terms], bool) & (keywords.counts > 0)
    rare: Floats = known * np.minimum(1, _FEW / np.maximum(1, keywords.counts))
    return rare / max(1, rare.sum())


def _word_starts(pool: Pool, keywords: Keywords, held: Mask) -> Floats:
    """Words that begin alike: "injury" and "injured", and many misspellings."""
    for column, term in enumerate(keywords.terms):
        if is_word(term) and keywords.prefix_shares[column]:
            start = f" {term[:PREFIX]}"
            held[:, column] |= np.array([start in row.terms for row in pool.rows])
    nearby = held | pool.shifted(held, -2) | pool.shifted(held, -1) | pool.shifted(held, 1)
    return nearby @ keywords.prefix_shares


def _phrases(pool: Pool, query: Query) -> Floats:
    found = _zeros(pool)
    phrases = list(dict.fromkeys(f" {a} {b} " for a, b in pairwise(query.terms)))[:_MOST_PHRASES]
    for phrase in phrases:
        found += [phrase in row.terms for row in pool.rows]
    return found / max(1, len(phrases))


def _by_speaker(pool: Pool, query: Query) -> Features:
    assistant = 1.0 - _from_user(pool)
    named = _zeros(pool)
    if query.speakers:
        speaker = query.speakers[0]
        # "Ana has moved" and "Ana's flat" tell of Ana, while "Thanks, Ana!" only addresses her.
        first_name = speaker.split()[0]
        told_of = re.compile(rf"(?<!, )\b{re.escape(first_name)}(?:['’]s| [a-z])").search
        named += [
            row.name == speaker or (first_name in row.opening and bool(told_of(row.opening)))
            for row in pool.rows
        ]
    return {
        "named_speaker": named * (len(query.speakers) == 1),
        "first_named_speaker": named * (len(query.speakers) > 1),
        "assistant_on_user": assistant * ("self" in query.cues and not query.speakers),
        "assistant_asked_for": assistant * ("assistant" in query.cues),
    }


def _by_date(pool: Pool, query: Query) -> Features:
    during, near, about = _zeros(pool), _zeros(pool), _zeros(pool)
    for since, until in query.periods:
        # Things are told after they happen more often than before.
        days = np.maximum(0, np.maximum(pool.at - until, 3.0 * (since - pool.at))) / DAY
        during = np.maximum(during, (pool.at >= since) & (pool.at < until))
        near = np.maximum(near, np.exp(-days / 7))
        about = np.maximum(about, [_overlap(row.periods, (since, until)) for row in pool.rows])
    dated = np.array([bool(row.periods) for row in pool.rows], np.float64)
    return {
        "said_in_period": during,
        "said_near_period": near,
        "tells_of_period": about,
        "time_asked_for": dated * ("time" in query.cues),
    }


def _overlap(told: list[list[int]], asked: Period) -> float:
    """The most of any period told of that lies within the one asked about."""
    if not told:
        return 0.0
    return max(
        max(0, min(until, asked[1]) - max(since, asked[0])) / max(1, until - since) for since, until in told
    )


def _by_style(pool: Pool, query: Query, worded: Style) -> Features:
    names = np.log1p(np.minimum(worded.names, 4))
    opens = pool.opens.astype(np.float64)
    found = {
        "opens_conversation": opens + pool.shifted(opens, -1),
        "recounts": np.log1p(np.minimum(worded.recounts, 4)),
        "numbers": worded.numbers,
        "names": names,
        "amount_asked_for": worded.numbers * ("amount" in query.cues),
        "name_asked_for": names * ("name" in query.cues),
        "taste_for_advice": worded.prefers * _from_user(pool) * ("advice" in query.cues),
        "users_own": _from_user(pool) * float("assistant" not in query.cues and "bare" not in query.cues),
    }
    # These choose among many messages on one topic. Among a few, they would outvote the topic itself.
    crowding = min(1.0, len(pool.rows) / _FULL_POOL)
    return {"ends_asking": worded.ends_asking, **{name: crowding * value for name, value in found.items()}}


def _by_novelty(pool: Pool) -> Features:
    """Whether a message brings words of its own, or hands back those of the one before."""
    words = [set(row.terms[:_COMPARED_CHARACTERS].split()) for row in pool.rows]
    sizes = np.array([len(one) for one in words])
    repeated = np.array([0, *(len(a & b) for a, b in pairwise(words))]) * pool.follows
    return {"new_words": np.log1p(np.minimum(sizes - repeated, _LONG)), "repeats": repeated / (sizes + 3)}


def _from_user(pool: Pool) -> Mask:
    return np.array([row.is_firsthand for row in pool.rows])


def _zeros(pool: Pool) -> Floats:
    return np.zeros(len(pool.rows))

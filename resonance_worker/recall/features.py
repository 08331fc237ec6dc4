"""What the ranker knows about each message of the pool. docs/recall.md describes every feature."""

import re
from collections.abc import Mapping
from itertools import pairwise

import numpy as np

from resonance_worker.language.dates import DAY
from resonance_worker.memory.records import Period
from resonance_worker.recall.lexical import PREFIX, Floats, Keywords, is_word, rarity, saturated
from resonance_worker.recall.manner import manner
from resonance_worker.recall.meaning import Meaning
from resonance_worker.recall.pool import Pool
from resonance_worker.recall.query import Query

Features = dict[str, Floats]

_LONG = 32
_MOST_PHRASES = 8
_NUMBER_WORDS = (" two ", " three ", " four ", " five ", " six ", " seven ", " eight ", " nine ", " ten ")


def features(
    pool: Pool, query: Query, keywords: Keywords, meaning: Meaning | None, associated: Mapping[int, float]
) -> Features:
    passages = pool.passages.vectors
    similarity = (
        pool.best_passage(meaning.similarity(passages)) if meaning and len(passages) else _zeros(pool)
    )
    lengths = np.array([row.terms.count(" ") - 1 for row in pool.rows], np.float64)
    uses = term_uses(pool, keywords)
    found = {
        **_by_meaning(pool, similarity),
        **_by_words(pool, keywords, uses, lengths / keywords.mean_length),
        **_by_stems(pool, keywords, uses),
        "phrase": _phrases(pool, query),
        **_by_speaker(pool, query),
        **_by_date(pool, query),
        **_by_manner(pool, query, lengths),
        "associated": np.array([associated.get(row.id, 0.0) for row in pool.rows]),
    }
    asked = pool.shifted(found["asks"], -1)
    return found | {
        "answers_similar": asked * found["similarity_before"],
        "answers_keywords": asked * pool.shifted(found["keywords"], -1),
    }


def term_uses(pool: Pool, keywords: Keywords) -> Floats:
    """How often each row uses each term. The index speaks for the end of a long message, which was not read."""
    uses = np.zeros((len(pool.rows), len(keywords.terms)))
    texts = [row.terms for row in pool.rows]
    unread = [index for index, text in enumerate(texts) if len(text) > 6000]
    for column, (term, holders) in enumerate(zip(keywords.terms, keywords.holders, strict=True)):
        if len(holders) or keywords.idf[column]:
            spaced = f" {term} "
            uses[:, column] = [text.count(spaced) for text in texts]
        if unread:
            uses[unread, column] = np.maximum(uses[unread, column], np.isin(pool.ids[unread], holders))
    return uses


def _by_meaning(pool: Pool, similarity: Floats) -> Features:
    return {
        "similarity": similarity,
        "similarity_high": np.maximum(0, similarity - 0.4),
        "similarity_before": pool.shifted(similarity, -1),
        "similarity_two_before": pool.shifted(similarity, -2),
        "similarity_after": pool.shifted(similarity, 1),
        "similarity_two_after": pool.shifted(similarity, 2),
        "conversation_similarity": pool.by_conversation(similarity)[pool.conversation],
    }


def _by_words(pool: Pool, keywords: Keywords, uses: Floats, lengths: Floats) -> Features:
    shares = _shares(keywords.idf)
    held = uses > 0
    own = saturated(uses, lengths[:, None]) @ shares
    steps = (-2, -1, 1, 2)
    window_uses = uses + sum(pool.shifted(uses, step) for step in steps)
    window_lengths = (lengths + sum(pool.shifted(lengths, step) for step in steps)) / 5
    earlier = pool.shifted(held, -1)
    in_conversation = pool.by_conversation(held)
    spread = rarity(in_conversation.sum(axis=0), len(in_conversation)) * in_conversation.any(axis=0)
    complete = (held @ shares * keywords.known > 0.999).astype(np.float64)
    return {
        "keywords": own,
        "keywords_best": own / (own.max() or 1),
        "coverage": held @ shares,
        "all_keywords": complete / np.sqrt(max(1.0, complete.sum())),
        "keywords_with_previous": (held | earlier) @ shares,
        "keywords_introduced": (held & ~earlier & ~pool.shifted(held, -2)) @ shares,
        "keywords_nearby": saturated(window_uses, window_lengths[:, None]) @ shares,
        "conversation_keywords": (in_conversation @ _shares(spread))[pool.conversation],
        "conversation_coverage": (in_conversation @ shares)[pool.conversation],
    }


def _by_stems(pool: Pool, keywords: Keywords, uses: Floats) -> Features:
    """Words that begin alike: "injury" and "injured", and many misspellings."""
    held = uses > 0
    for column, term in enumerate(keywords.terms):
        if is_word(term) and keywords.prefix_idf[column] != keywords.idf[column]:
            start = f" {term[:PREFIX]}"
            held[:, column] |= np.array([start in row.terms for row in pool.rows])
    nearby = held | pool.shifted(held, -2) | pool.shifted(held, -1) | pool.shifted(held, 1)
    shares = _shares(keywords.prefix_idf)
    return {"word_starts": held @ shares, "word_starts_nearby": nearby @ shares}


def _phrases(pool: Pool, query: Query) -> Floats:
    found = _zeros(pool)
    phrases = list(dict.fromkeys(f" {a} {b} " for a, b in pairwise(query.terms)))[:_MOST_PHRASES]
    for phrase in phrases:
        found += [phrase in row.terms for row in pool.rows]
    return found / max(1, len(phrases))


def _by_speaker(pool: Pool, query: Query) -> Features:
    assistant = np.array([row.role != "user" for row in pool.rows], np.float64)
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


def _by_manner(pool: Pool, query: Query, lengths: Floats) -> Features:
    worded = manner([row.opening for row in pool.rows])
    names = np.log1p(np.minimum(worded.names, 4))
    numbers = (worded.digits > 0) | np.array(
        [any(w in row.terms for w in _NUMBER_WORDS) for row in pool.rows]
    )
    opens = pool.opens.astype(np.float64)
    return {
        "substance": np.log1p(np.minimum(lengths, _LONG)),
        "long": np.log(np.clip(lengths / _LONG, 1, 8)),
        "opens_conversation": opens + pool.shifted(opens, -1),
        "asks": worded.questions,
        "ends_asking": worded.ends_asking,
        "first_person": np.log1p(np.minimum(worded.first_person, 4)),
        "second_person": np.log1p(np.minimum(worded.second_person, 4)),
        "past_tense": np.log1p(np.minimum(worded.past_tense, 4)),
        "numbers": numbers * 1.0,
        "names": names,
        "amount_asked_for": numbers * float("amount" in query.cues),
        "name_asked_for": names * ("name" in query.cues),
    }


def _shares(weights: Floats) -> Floats:
    return weights / (weights.sum() or 1)


def _zeros(pool: Pool) -> Floats:
    return np.zeros(len(pool.rows))

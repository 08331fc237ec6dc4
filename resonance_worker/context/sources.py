"""A ranking's messages as sources: each sentence's worth, and what it may not be quoted without."""

import math
import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import tzinfo
from sqlite3 import Connection

import numpy as np

from producer.contract.documents import DOCUMENT
from producer.contract.zones import zone_named
from resonance_worker.context import render
from resonance_worker.context.render import Part, Source
from resonance_worker.context.speakers import speaker
from resonance_worker.context.worth import Text, Wanted, chances
from resonance_worker.journal import episodes
from resonance_worker.journal.episodes import Candidate, MessageRow
from resonance_worker.language.sentences import Sentence, is_elliptical, sentences
from resonance_worker.recall.excerpts import Scored, best_passages, covering, scored
from resonance_worker.recall.lexical import Keywords
from resonance_worker.recall.linker import SURE, Revision
from resonance_worker.recall.model import Model
from resonance_worker.recall.pool import Pool
from resonance_worker.recall.query import is_acknowledgement
from resonance_worker.recall.ranking import Ranking

TEMPERATURE = 1.0
_LONG = 1200
_MOST_LONG = 6
"""Reading long messages is what takes time, so only the best few are read."""
_WHOLE = 4000
_BEST_PASSAGES = 4
_SHORT_QUESTION = 200
_SHORT_REPLY = 30
_POSSIBLE_REVISION = 2.0
_REVISED = 0.5
_YES_OR_NO = re.compile(
    r"\W*(?:yes|yeah|yep|yup|no|nope|nah|never|not|sure|correct|exactly|of course"
    r"|i (?:do|am|have|did)(?:n't)?)\b",
    re.IGNORECASE,
)


@dataclass(frozen=True, slots=True)
class Message:
    """`worth` is 1 for the best of a ranking. `answers` is the id of the message that it replies to."""

    row: MessageRow
    text: Text
    worth: float
    answers: int | None


def read(db: Connection, ranking: Ranking, *, longest: int) -> list[Message]:
    """The ranked messages, those that they answer, and those that revise them or that they revise."""
    pool = ranking.candidates.pool
    best = max(ranking.log_odds[ranking.rows], default=0)
    worths = {
        pool.rows[row].id: math.exp((ranking.log_odds[row] - best) / TEMPERATURE)
        for row in _worth_reading(ranking)
    }
    answers = dict(_replies(ranking, worths))
    ids = {*worths, *answers, *answers.values(), *(id for link in ranking.revisions for id in link[:2])}
    passages = scored(pool.passages, ids, ranking.candidates.meaning)
    revised = {id: span for link in ranking.revisions for id, span in zip(link[:2], link[3:], strict=True)}
    found = []
    for row in episodes.exchanges(db, ids, 0):
        text = _text(row, passages.get(row.id, []), ranking.candidates.keywords, revised.get(row.id), longest)
        if text.sentences:
            found.append(Message(row, text, worths.get(row.id, 0), answers.get(row.id)))
    return found


def _worth_reading(ranking: Ranking) -> Iterator[int]:
    pool, long = ranking.candidates.pool, 0
    lengths = np.zeros(len(pool.rows), np.int64)
    np.maximum.at(lengths, pool.passage_rows, pool.passages.stops)
    for row in ranking.rows:
        # The end of a message may have no vector, and its terms then tell that it is long.
        is_long = max(lengths[row], len(pool.rows[row].terms)) > _LONG and pool.rows[row].role != "user"
        long += is_long
        if (not is_long or long <= _MOST_LONG) and not _only_acknowledges(pool, row):
            yield row


def _only_acknowledges(pool: Pool, row: int) -> bool:
    """ "Noted." says nothing, but "Yes." after a question does."""
    reply = pool.rows[row]
    if reply.role == "user" or len(reply.opening) > _SHORT_REPLY:
        return False
    return is_acknowledgement(reply.opening) and not (pool.follows[row] and "?" in pool.rows[row - 1].opening)


def _replies(ranking: Ranking, ids: dict[int, float]) -> Iterator[tuple[int, int]]:
    """An assistant's answer is read with what it was asked, and so is anyone's answer to a question.

    No search finds a "Yes.", so it is read for the sake of its question, which would be left open without it.
    """
    pool, filters = ranking.candidates.pool, ranking.candidates.filters
    for row in np.flatnonzero(pool.follows).tolist():
        reply, before = pool.rows[row], pool.rows[row - 1]
        if reply.id in ids:
            added, is_wanted = before, reply.role != "user" or _may_ask(before)
        else:
            added, is_wanted = reply, before.id in ids and _may_ask(before) and _is_bare_answer(reply.opening)
        if is_wanted and reply.role != DOCUMENT and (reply.role, reply.name) != (before.role, before.name):
            passes_filters = filters.role in (None, added.role) and (
                reply.event == before.event or not filters
            )
            if passes_filters:
                yield reply.id, before.id


def _may_ask(message: Candidate) -> bool:
    return "?" in message.opening or len(message.opening) >= episodes.OPENING


def _is_bare_answer(text: str) -> bool:
    return len(text) <= _SHORT_REPLY and bool(_YES_OR_NO.match(text))


def _text(
    row: MessageRow, embedded: list[Scored], keywords: Keywords, revised: tuple[int, int] | None, longest: int
) -> Text:
    content = row.content
    passages, ranges = covering(content, embedded), [(0, len(content))]
    if len(content) > _WHOLE:
        best = best_passages(content, passages, keywords, _BEST_PASSAGES)
        ranges = _merged([*best, *([revised] if revised else [])])
    parts: list[Sentence] = []
    for start, stop in ranges:
        parts += [one.moved(len(parts)) for one in sentences(content, start, stop, longest=longest)]
    top, starts = max(passages, default=(0.0,))[0], [passage[1] for passage in passages]
    closeness = [passages[bisect_right(starts, one.start) - 1][0] - top for one in parts]
    return Text(content, parts, closeness, row.role == "user")


def _merged(ranges: list[tuple[int, int]]) -> list[tuple[int, int]]:
    merged: list[tuple[int, int]] = []
    for start, stop in sorted(ranges):
        if merged and start <= merged[-1][1] + 2:
            merged[-1] = merged[-1][0], max(stop, merged[-1][1])
        else:
            merged.append((start, stop))
    return merged


def wanted_by(ranking: Ranking) -> Wanted:
    keywords = ranking.candidates.keywords
    return Wanted(keywords.terms, keywords.shares, ranking.candidates.query.cues)


def sources(
    ranking: Ranking, messages: Sequence[Message], zone: tzinfo, model: Model, *, asker: str
) -> dict[int, Source]:
    """By message id."""
    found, chance_of = {}, {}
    for message, own in zip(
        messages, chances([one.text for one in messages], wanted_by(ranking), model), strict=True
    ):
        row = message.row
        heading = render.MESSAGES if row.title is None else render.DOCUMENTS
        day = render.day(row.at, zone_named(row.time_zone) if row.time_zone else zone)
        source = found[row.id] = Source(
            heading, day, speaker(row, asker), row.content, (row.at, row.event, row.position)
        )
        divide(source, message.text.sentences, [message.worth * chance for chance in own])
        chance_of[row.id] = own
    for message in messages:
        if message.answers in found:
            _tie_to_question(
                found[message.row.id], found[message.answers], chance_of[message.answers], message
            )
    for link in sorted(
        ranking.revisions, key=lambda link: found[link.earlier].order if link.earlier in found else ()
    ):
        if link.earlier in found and link.later in found:
            _tie_to_revision(found[link.earlier], found[link.later], link)
    return found


def divide(source: Source, parts: Sequence[Sentence], worths: Sequence[float]) -> None:
    source.parts = [
        Part(source, one.start, one.stop, worth) for one, worth in zip(parts, worths, strict=True)
    ]
    for part, one in zip(source.parts, parts, strict=True):
        part.needs += [source.parts[place] for place in (one.heading, one.antecedent) if place is not None]


def _tie_to_question(reply: Source, asked: Source, chance_of: list[float], message: Message) -> None:
    last_question = next((part for part in reversed(asked.parts) if part.text.endswith("?")), None)
    if last_question and _is_bare_answer(reply.text):
        last_question.needs += reply.parts
        for part in reply.parts:
            part.needs.append(last_question)
    elif message.row.role != "user":
        question = asked.parts[chance_of.index(max(chance_of))]
        for part in reply.parts:
            part.needs.append(question)
    elif asked.text.rstrip().endswith("?") and len(asked.parts[-1].text) <= _SHORT_QUESTION:
        # Only the start of a user's message answers what came before it, and a full sentence stands alone.
        for part in reply.parts[:1]:
            if is_elliptical(part.text):
                part.needs.append(asked.parts[-1])


def _tie_to_revision(earlier: Source, later: Source, link: Revision) -> None:
    """A sure revision is never left out. A possible one competes for its place, and has no mark."""
    old, new = _within(earlier, link.earlier_span), _within(later, link.later_span)
    if not (old and new):
        return
    old_worth, new_worth = max(part.worth for part in old), max(part.worth for part in new)
    for part in new:
        part.worth = max(part.worth, old_worth * min(1, _POSSIBLE_REVISION * link.confidence))
    for part in old:
        part.worth = max(part.worth, new_worth * _REVISED * link.confidence)
    if link.confidence >= SURE:
        for part in old:
            part.needs += new
            part.mark = render.EARLIER
        for part in new:
            part.revises += old


def _within(source: Source, span: tuple[int, int]) -> list[Part]:
    return [part for part in source.parts if part.start < span[1] and part.stop > span[0]]

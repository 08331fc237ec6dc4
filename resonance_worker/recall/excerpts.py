"""The text that is shown for a message: all of a short one, and the best passage of a long one."""

from collections.abc import Collection, Sequence
from operator import itemgetter
from sqlite3 import Connection

import numpy as np

from resonance_worker.journal import episodes
from resonance_worker.journal.episodes import MessageRow, Passages
from resonance_worker.language.passages import rough_spans
from resonance_worker.language.terms import folded, terms
from resonance_worker.recall.lexical import Keywords, rarity
from resonance_worker.recall.meaning import Meaning

WHOLE = 1200
"""A message of up to this many characters is never cut."""
_MOST_STEMMED = 24

Scored = tuple[float, int, int]
"""A passage's closeness to the query, its start and its stop."""


def excerpts(
    db: Connection, said: Sequence[MessageRow], keywords: Keywords, meaning: Meaning | None
) -> dict[int, str]:
    texts = {message.id: message.content for message in said}
    if long := [id for id, text in texts.items() if len(text) > WHOLE]:
        embedded = scored(episodes.all_passages(db, long), long, meaning)
        for id in long:
            best = best_passages(texts[id], covering(texts[id], embedded.get(id, [])), keywords, 1)
            texts[id] = texts[id][slice(*best[0])] if best else texts[id][:WHOLE]
    return texts


def scored(passages: Passages, messages: Collection[int], meaning: Meaning | None) -> dict[int, list[Scored]]:
    """Those of the passages that are of these messages, by message."""
    own = np.flatnonzero(np.isin(passages.messages, list(messages)))
    closeness = meaning.closeness(passages.vectors[own]) if meaning and len(own) else np.zeros(len(own))
    found: dict[int, list[Scored]] = {}
    columns = (passages.messages[own], closeness, passages.starts[own], passages.stops[own])
    for message, close, start, stop in zip(*(column.tolist() for column in columns), strict=True):
        found.setdefault(message, []).append((close, start, stop))
    return found


def covering(text: str, embedded: Sequence[Scored]) -> list[Scored]:
    """All of a text, in passages. What has no vector is taken to be as close as the least that has one."""
    least, end = min(embedded, default=(0.0,))[0], 0
    found: list[Scored] = []
    for close, start, stop in sorted(embedded, key=itemgetter(1)):
        found += [(least, *span) for span in rough_spans(text, end, start)]
        found += [(close, *span) for span in rough_spans(text, start, stop)]
        end = stop
    return found + [(least, *span) for span in rough_spans(text, end, len(text))]


def best_passages(
    text: str, passages: Sequence[Scored], keywords: Keywords, count: int
) -> list[tuple[int, int]]:
    """By closeness and by the query's words, best first."""
    pieces = [text[start:stop] for _, start, stop in passages]
    wanted = [term for term, weight in zip(keywords.terms, keywords.shares, strict=True) if weight]
    roots = list(map(root, wanted))
    plain = (folded(piece).casefold() for piece in pieces)
    held = np.array([[one in piece for one in roots] for piece in plain], bool).reshape(
        len(pieces), len(roots)
    )
    weights = keywords.shares[keywords.shares > 0] * np.sqrt(rarity(held.sum(axis=0), len(pieces)))
    weights /= weights.sum() or 1
    closeness = np.array([passage[0] for passage in passages])
    scores = closeness + held @ weights
    # Stemming every passage of a huge message is slow, so only those that lead by substrings are stemmed.
    is_exact = np.array(~held.any(axis=1) | (len(pieces) <= count))
    for _ in range(_MOST_STEMMED):
        leaders = np.argsort(-scores, kind="stable")[:count]
        if is_exact[leaders].all():
            break
        row = leaders[np.argmin(is_exact[leaders])]
        exact = set(terms(pieces[row]))
        scores[row] = closeness[row] + np.array([term in exact for term in wanted]) @ weights
        is_exact[row] = True
    return [passages[row][1:] for row in np.argsort(-scores, kind="stable")[:count]]


def root(term: str) -> str:
    """A stem's last letter may not be in the word: "cities" gives "citi", and so does "city"."""
    return term[:-1] if len(term) > 3 and term.endswith(("i", "e")) else term

"""The text that is shown for a message: all of a short one, and the best passage of a long one."""

from collections.abc import Sequence
from sqlite3 import Connection

import numpy as np

from resonance_worker.journal import episodes
from resonance_worker.journal.episodes import MessageRow, Passages
from resonance_worker.language.terms import folded, terms
from resonance_worker.recall.lexical import Floats, Keywords, rarity
from resonance_worker.recall.meaning import Meaning

WHOLE = 1200
"""A message of up to this many characters is never cut."""
_SHORTLIST = 3
_CLOSE = 0.1


def excerpts(
    db: Connection, said: Sequence[MessageRow], keywords: Keywords, meaning: Meaning | None
) -> dict[int, str]:
    texts = {message.id: message.content for message in said}
    long = [id for id, text in texts.items() if len(text) > WHOLE]
    if long:
        passages = episodes.all_passages(db, long)
        closeness = (
            meaning.closeness(passages.vectors) if meaning and len(passages.starts) else 0.0 * passages.starts
        )
        texts |= {id: _best(texts[id], id, passages, closeness.astype(np.float64), keywords) for id in long}
    return texts


def _best(text: str, message: int, passages: Passages, closeness: Floats, keywords: Keywords) -> str:
    own = np.flatnonzero(passages.messages == message)
    pieces = [text[passages.starts[row] : passages.stops[row]] for row in own]
    if not pieces:
        return text[:WHOLE]
    wanted = [term for term, weight in zip(keywords.terms, keywords.shares, strict=True) if weight]
    # Stemming every passage of a huge message is slow, so a search for substrings makes a shortlist first.
    plain = [folded(piece).casefold() for piece in pieces]
    held = np.array([[root(term) in piece for term in wanted] for piece in plain], bool).reshape(
        len(pieces), -1
    )
    weights = keywords.shares[keywords.shares > 0] * np.sqrt(rarity(held.sum(axis=0), len(pieces)))
    weights /= weights.sum() or 1
    rough = closeness[own] + held @ weights
    shortlist = [
        int(one)
        for one in np.argsort(-rough, kind="stable")[:_SHORTLIST]
        if rough[one] > rough.max() - _CLOSE
    ]

    def score(index: int) -> float:
        exact = set(terms(pieces[index]))
        return float(closeness[own[index]] + np.array([term in exact for term in wanted]) @ weights)

    return pieces[max(shortlist, key=score) if held[shortlist[1:]].any() else shortlist[0]]


def root(term: str) -> str:
    """A stem's last letter may not be in the word: "cities" gives "citi", and so does "city"."""
    return term[:-1] if len(term) > 3 and term.endswith(("i", "e")) else term

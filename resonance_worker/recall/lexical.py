"""A query's terms weighed against the memories that are searched, and the messages that hold them."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from sqlite3 import Connection

import numpy as np
from numpy.typing import NDArray

from resonance_worker.journal import keywords
from resonance_worker.journal.memories import Memory
from resonance_worker.language.terms import light_terms

Floats = NDArray[np.float64]
Ids = NDArray[np.int64]

MOST_TERMS = 16
PREFIX = 4
POSTINGS = 6000
"""How many entries of the index one query may read."""
_CONJUNCTION = 200
_K1, _B = 1.2, 0.4
_LIGHT = 0.35
_UNKNOWN = 0.4
_QUANTITY = r"(?:19|20)\d\d|\d+00|\d+\.\d\d?|\d+[a-z]{1,3}"


@dataclass(frozen=True, slots=True)
class Keywords:
    """The arrays and lists run parallel to `terms`, which are rarest first.

    `shares` divides the query's weight among its terms, and `prefix_shares` among their first letters. A
    term that no message holds keeps some back, so that matching what is left does not look like a full match.
    """

    terms: list[str]
    counts: Ids
    emphasis: Floats
    shares: Floats
    prefix_shares: Floats
    holders: list[Ids]
    ranked: Ids
    mean_length: float


def search(
    db: Connection, searched: Sequence[Memory], terms: list[str], *, postings: int = POSTINGS
) -> Keywords:
    counts, total = term_counts(db, searched, terms), sum(memory.messages for memory in searched)
    unknown = [term for term in dict.fromkeys(terms) if term not in counts]
    chosen = [*sorted(counts, key=counts.__getitem__), *unknown][:MOST_TERMS]
    starts = [term[:PREFIX] for term in chosen if is_word(term)]
    prefixes = _summed(keywords.prefix_counts(db, memory.id, starts) for memory in searched)
    held = np.array([counts.get(term, 0) for term in chosen], np.int64)
    alike = np.array([prefixes[term[:PREFIX]] if is_word(term) else counts.get(term, 0) for term in chosen])
    emphasis = np.array([_LIGHT if term in light_terms() else 1.0 for term in chosen])
    weights, prefix_weights = (shares(each, total, emphasis) for each in (held, alike))
    lists = _lists(db, searched, {term: counts[term] for term in chosen if term in counts}, postings)
    holders = [ids for ids, _ in lists] + [np.empty(0, np.int64)] * (len(chosen) - len(lists))
    mean_length = max(1.0, sum(memory.terms for memory in searched) / max(1, total))
    ranked = _ranked(lists, weights, mean_length)
    return Keywords(chosen, held, emphasis, weights, prefix_weights, holders, ranked, mean_length)


def term_counts(db: Connection, searched: Sequence[Memory], terms: Sequence[str]) -> Counter[str]:
    return _summed(keywords.counts(db, memory.id, terms) for memory in searched)


def _summed(counts: Iterable[Mapping[str, int]]) -> Counter[str]:
    total: Counter[str] = Counter()
    for each in counts:
        total.update(each)
    return total


def shares(holding: Ids, total: int, emphasis: Floats) -> Floats:
    weights = rarity(np.maximum(holding, 1), total) * emphasis * np.where(holding > 0, 1, _UNKNOWN)
    result: Floats = weights * (holding > 0) / (weights.sum() or 1)
    return result


def is_identifier(term: str) -> bool:
    """An order number, a version or an error code, but not a year, a round number or a measure."""
    return len(term) >= 4 and any(map(str.isdigit, term)) and not re.fullmatch(_QUANTITY, term)


def is_word(term: str) -> bool:
    """Whether terms that begin alike are likely to mean alike, as identifiers and numbers do not."""
    return len(term) >= PREFIX and term.isalpha()


def rarity(holding: NDArray[np.int64], total: int) -> Floats:
    held = np.minimum(holding, total)
    result: Floats = np.log1p((total - held + 0.5) / (held + 0.5))
    return result


def saturated(frequencies: Floats | float, relative_lengths: Floats) -> Floats:
    """BM25's credit for a term: 1 for a single use in a text of average length."""
    return frequencies * (_K1 + 1) / (frequencies + _K1 * (1 - _B + _B * relative_lengths))


def _lists(
    db: Connection, searched: Sequence[Memory], counts: dict[str, int], budget: int
) -> list[tuple[Ids, Floats]]:
    """Rare terms are read whole, and common ones share what is left of the budget, newest messages first."""
    lists, cut, ids = [], [], [memory.id for memory in searched]
    for index, (term, count) in enumerate(counts.items()):
        left = len(counts) - index
        allowed = count if count <= budget // min(2, left) else budget // left
        lists.append(keywords.holding(db, ids, [term], allowed))
        budget -= allowed
        if allowed < count:
            cut.append(index)
    if cut and len(counts) > 1:
        _add_conjunctions(db, ids, list(counts), lists)
    return lists


def _add_conjunctions(
    db: Connection, memory_ids: list[int], terms: list[str], lists: list[tuple[Ids, Floats]]
) -> None:
    """An old message may be past the end of every list that was cut, and yet be the one that has them all."""
    for size in sorted({2, min(4, len(terms))}):
        ids, lengths = keywords.holding(db, memory_ids, terms[:size], _CONJUNCTION)
        for index, (listed, listed_lengths) in enumerate(lists[:size]):
            older = ids < (listed[-1] if len(listed) else np.inf)
            lists[index] = (
                np.concatenate([listed, ids[older]]),
                np.concatenate([listed_lengths, lengths[older]]),
            )


def _ranked(lists: list[tuple[Ids, Floats]], weights: Floats, mean_length: float) -> Ids:
    if not lists:
        return np.empty(0, np.int64)
    ids, places = np.unique(np.concatenate([ids for ids, _ in lists]), return_inverse=True)
    credit = [
        weight * saturated(1.0, lengths / mean_length)
        for weight, (_, lengths) in zip(weights, lists, strict=False)
    ]
    return ids[np.argsort(np.bincount(places, np.concatenate(credit)), kind="stable")[::-1]]

"""What the words of two statements say about whether the later one revises the earlier."""

import math
from collections.abc import Iterable, Iterator, Sequence
from sqlite3 import Connection
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from resonance_worker.journal import statements
from resonance_worker.journal.statements import Statements
from resonance_worker.language import changes
from resonance_worker.language.changes import Sentence
from resonance_worker.language.foreign import is_foreign
from resonance_worker.language.outright_changes import is_outright

_WHOLE = 240
_MOST_TERMS = 24


class Pair(NamedTuple):
    """Two rows of `Statements`, with what the weights are applied to."""

    rows: tuple[int, int]
    earlier_span: tuple[int, int]
    later_span: tuple[int, int]
    features: dict[str, float]


class Wording:
    """The statements' text, for one query. A term is as rare as it is among the `counted` rows."""

    def __init__(
        self, db: Connection, said: Statements, counted: NDArray[np.bool_], asked: frozenset[str]
    ) -> None:
        self._db, self._said, self._counted, self._asked = db, said, counted, asked
        self._total = int(counted.sum())
        self._is_cut = self._total < len(said)
        self._rarity: dict[str, float] = {}
        self.sentences: dict[int, tuple[Sentence, ...]] = {}
        """Of the rows that have been `read`."""

    def compared(self, earlier: int, later: int) -> Pair:
        old, new = self.sentences[earlier], self.sentences[later]
        self._weigh({term for one in old for term in one.terms})
        stated = self._stated(old, {term for one in new for term in one.terms})
        wanted = set(terms_of(stated))
        total = self._weight(wanted) or 1.0
        focus = self._focus(stated, new, wanted, total)
        revising = _window(new, focus)
        shared = self._weight(wanted.intersection(terms_of(revising)))
        features = changes.signs(stated, revising, new[focus]) | changes.added_words(stated, revising)
        features["overlap"] = shared / total
        features["shared"] = math.log1p(shared)
        features["never_shared"] = features["never"] * features["shared"]
        features["differs_shared"] = features["same_kind"] * features["shared"]
        features["earlier_length"] = math.log(max(stated[-1].stop - stated[0].start, 60) / 60)
        return Pair((earlier, later), self._span(earlier, stated), self._span(later, revising), features)

    def _stated(self, said: Sequence[Sentence], answered: set[str]) -> Sequence[Sentence]:
        """The part of the earlier passage that the query is about, or else the later passage."""
        if len(said) == 1 or said[-1].stop <= _WHOLE / 2:
            return said
        self._weigh(self._asked)
        scores = [
            2 * self._weight(self._asked.intersection(one.terms))
            + self._weight(answered.intersection(one.terms))
            for one in said
        ]
        return _window(said, scores.index(max(scores)), _WHOLE // 2)

    def _focus(
        self, stated: Sequence[Sentence], said: Sequence[Sentence], wanted: set[str], total: float
    ) -> int:
        """Which sentence of the later passage bears most on what was stated."""
        if len(said) == 1:
            return 0
        values = frozenset(value for one in stated for value in changes.claim(one.text).values)
        kinds = {value.kind for value in values}

        def score(index: int) -> float:
            claim = changes.claim(said[index].text)
            differs = any(value.kind in kinds for value in claim.values - values)
            changed = not claim.cues.isdisjoint(("change", "end", "present", "never"))
            shared = self._weight(wanted.intersection(said[index].terms)) / total
            return shared + 0.12 * differs + 0.08 * changed + 0.1 * claim.asserted

        return max(range(len(said)), key=score)

    def is_outright(self, pair: Pair) -> bool:
        """The weights were fitted on oblique revisions and close misses, and doubt the plainest ones."""
        if not pair.features["change"]:
            return False
        old, new = self.said_in(pair)
        return any(is_outright(earlier.text, later.text) for earlier in old for later in new)

    def said_in(self, pair: Pair) -> Iterator[list[Sentence]]:
        """The sentences of its earlier span, and then of its later."""
        for row, span in zip(pair.rows, (pair.earlier_span, pair.later_span), strict=True):
            start, stop = (end - self._said.place(row).start for end in span)
            yield [one for one in self.sentences[row] if start <= one.start < stop]

    def tells_of_change(self, pair: Pair) -> bool:
        """Resemblance alone is never enough, and the signs are read in English only."""
        found = pair.features
        has_sign = not found["no_cue"] or found["value_differs"] or found["name_differs"] or found["never"]
        text = " ".join(one.text for one in self.sentences[pair.rows[1]])
        return bool(has_sign) and not found["nothing_asserted"] and not is_foreign(text)

    def _span(self, row: int, said: Sequence[Sentence]) -> tuple[int, int]:
        start = self._said.place(row).start
        return start + said[0].start, start + said[-1].stop

    def read(self, rows: Iterable[int]) -> None:
        if unread := [row for row in rows if row not in self.sentences]:
            texts = statements.texts(self._db, map(self._said.place, unread))
            self.sentences.update(zip(unread, map(changes.sentences, texts), strict=True))

    def overlaps(self, row: int) -> NDArray[np.float64]:
        """The share of a row's terms that each row holds, rare terms counting for more."""
        said = self.sentences[row]
        wanted = terms_of(self._stated(said, set()) if self._asked and said else said)[:_MOST_TERMS]
        self._weigh(wanted)
        holders, weights = self._said.holding(wanted), [self._rarity[term] for term in wanted]
        if not wanted:
            return np.zeros(len(self._said))
        each = np.repeat(weights, [len(rows) for rows in holders])
        return np.bincount(np.concatenate(holders), each, len(self._said)) / sum(weights)

    def _weigh(self, terms: Iterable[str]) -> None:
        if new := [term for term in terms if term not in self._rarity]:
            total = max(self._total, 100)
            for term, rows in zip(new, self._said.holding(new), strict=True):
                held = np.count_nonzero(self._counted[rows]) if self._is_cut else len(rows)
                self._rarity[term] = math.log(1 + total / max(held, 2)) / math.log(1 + total / 2)

    def _weight(self, terms: Iterable[str]) -> float:
        return math.fsum(map(self._rarity.__getitem__, terms))


def terms_of(said: Iterable[Sentence]) -> list[str]:
    return list(dict.fromkeys(term for one in said for term in one.terms))


def _window(said: Sequence[Sentence], focus: int, characters: int = _WHOLE) -> Sequence[Sentence]:
    """A sentence with those beside it that fit, since a change is often told in two or three."""
    first = last = focus
    for _ in range(3):
        if last + 1 < len(said) and said[last + 1].stop - said[first].start <= characters:
            last += 1
        if first and said[last].stop - said[first - 1].start <= characters:
            first -= 1
    return said[first : last + 1]

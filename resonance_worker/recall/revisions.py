"""Which later message of a user revises an earlier one. Links are found when asked for, and never stored."""

import math
from collections.abc import Iterable, Mapping, Sequence
from sqlite3 import Connection
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from resonance_worker.agent_stores import AgentStores
from resonance_worker.journal import episodes_search, keywords, statements
from resonance_worker.journal.memories import Memory
from resonance_worker.journal.passages import Matrix
from resonance_worker.journal.statements import RecentStatements, Statements
from resonance_worker.language import changes
from resonance_worker.language.changes import Sentence
from resonance_worker.recall.meaning import Meaning

SURE = 0.6
"""From this confidence a link is reported as a revision."""
POSSIBLE = 0.1
"""From this confidence the later message is worth quoting. Weaker links are not returned."""

# `python -m benchmarks.true_now.revision_fit` prints these.
WEIGHTS = {
    "change": -0.42,
    "end": 1.47,
    "present": 0.85,
    "new": 0.63,
    "past": 0.83,
    "self": -0.54,
    "pronoun": 0.35,
    "addition": -0.8,
    "sameness": -1.4,
    "theirs": -1.46,
    "unasserted": -1.88,
    "nothing_asserted": -1.51,
    "earlier_unasserted": -1.01,
    "denial": 0.29,
    "never": -0.8,
    "other_person": -0.07,
    "person": -0.33,
    "other_subject": -0.03,
    "subject_swapped": 0.19,
    "subject_kept": 0.01,
    "other_modifier": -1.86,
    "several": 0.64,
    "value_differs": 1.06,
    "same_kind": 0.54,
    "value_missing": -0.17,
    "value_repeated": 0.11,
    "name_differs": 0.82,
    "name_added": -0.77,
    "name_repeated": 0.76,
    "overlap": -1.76,
    "shared": 0.09,
    "bias": 0.57,
    "closeness": 2.88,
    "behind_later": -6.17,
    "behind_earlier": -10.22,
    "earlier_crowd": -3.71,
    "later_crowd": -8.18,
}

_ANCHORS = 5
_LATER_EACH = (4, 3, 2, 2, 2)
_LONGEST_CHAIN = 4
_FOLLOWED = 3
_LEAST_RESEMBLANCE = 0.2
_OVERLAP = 0.3
_CROWD = 4
_USUAL_CROWD = 0.2
_COPY = 0.95
_WHOLE = 240
_MOST_TERMS = 24
_SEARCHED = 2
_NEIGHBOURS = 24
_RARE_TERMS = 3
_POSTINGS = 12

_recent: WeakKeyDictionary[AgentStores, tuple[object, RecentStatements]] = WeakKeyDictionary()


class Revision(NamedTuple):
    """`earlier` and `later` are message ids, and the spans are ranges of their characters."""

    earlier: int
    later: int
    confidence: float
    earlier_span: tuple[int, int]
    later_span: tuple[int, int]


class Pair(NamedTuple):
    """Two rows of `Statements`, with what the weights are applied to."""

    rows: tuple[int, int]
    earlier_span: tuple[int, int]
    later_span: tuple[int, int]
    features: dict[str, float]


def revisions(
    stores: AgentStores,
    db: Connection,
    memory: Memory,
    anchors: Sequence[int],
    *,
    until: int | None,
    terms: Sequence[str] = (),
    meaning: Meaning | None = None,
    pool: Sequence[int] = (),
) -> list[Revision]:
    """Links from and to the first few `anchors`, and onward from their revisions, the surest first.

    The query's `terms` and `meaning` choose the part of a long anchor that is meant. `pool` holds messages
    that were found for the query, which a memory too large to scan needs as candidates.
    """
    anchors = list(dict.fromkeys(anchors))[:_ANCHORS]
    if not anchors:
        return []
    if memory.messages <= statements.MOST_MESSAGES:
        said = _held(stores).of(db, memory)
    else:
        said = _neighbourhood(stores, db, memory, anchors, pool)
    return Linker(db, said, until=until, terms=terms, meaning=meaning).links(anchors)


def _held(stores: AgentStores) -> RecentStatements:
    embedder, held = _recent.get(stores, (None, None))
    if held is None or embedder != stores.embedder:
        held = RecentStatements()
        _recent[stores] = stores.embedder, held
    return held


def _neighbourhood(
    stores: AgentStores, db: Connection, memory: Memory, anchors: list[int], pool: Sequence[int]
) -> Statements:
    """The anchors, the pool, and what the indexes find for the first anchors."""
    first = statements.among(db, memory, anchors[:_SEARCHED])
    rows = np.unique(first.column("message"), return_index=True)[1].tolist()
    found = {*anchors, *pool[: 4 * _NEIGHBOURS]}
    for row, text in zip(rows, statements.texts(db, map(first.place, rows)), strict=True):
        if first.vectors[row].any():
            nearest = stores.vectors.nearest(db, memory, first.vectors[row], _NEIGHBOURS)
            found.update(message for _, message in episodes_search.owners(db, nearest))
        counts = keywords.counts(db, memory.id, _terms(changes.sentences(text)))
        shared = sorted((term for term in counts if counts[term] > 1), key=counts.__getitem__)
        for term in shared[:_RARE_TERMS]:
            found.update(keywords.holding(db, memory.id, [term], _POSTINGS)[0].tolist())
    return statements.among(db, memory, found)


def confidence(features: Mapping[str, float], weights: Mapping[str, float] = WEIGHTS) -> float:
    return 1 / (1 + math.exp(-sum(weight * features[name] for name, weight in weights.items())))


class Linker:
    """The links among one memory's statements, for one query."""

    def __init__(
        self,
        db: Connection,
        said: Statements,
        *,
        until: int | None = None,
        terms: Sequence[str] = (),
        meaning: Meaning | None = None,
        weights: Mapping[str, float] = WEIGHTS,
    ) -> None:
        self._db, self._said, self._meaning, self._weights = db, said, meaning, weights
        self._asked = frozenset(terms)
        self._messages, self._speakers = said.column("message"), said.column("speaker")
        self._counted = said.column("at") <= (math.inf if until is None else until)
        self._total = int(self._counted.sum())
        self._is_cut = self._total < len(said)
        self._sentences: dict[int, tuple[Sentence, ...]] = {}
        self._rarity: dict[str, float] = {}

    def links(self, anchors: Sequence[int]) -> list[Revision]:
        rows = self.rows(anchors)
        best: dict[tuple[int, int], Revision] = {}
        followed = set(rows)
        pairs = self.pairs(rows, _LATER_EACH, backward=True)
        for _ in range(_LONGEST_CHAIN):
            onward: dict[int, float] = {}
            for pair in pairs:
                link = self._revision(pair)
                known = best.get(link[:2])
                if link.confidence >= (known.confidence if known else POSSIBLE):
                    best[link[:2]] = link
                    onward[pair.rows[1]] = max(link.confidence, onward.get(pair.rows[1], 0))
            rows = sorted(onward.keys() - followed, key=lambda row: -onward[row])[:_FOLLOWED]
            followed.update(rows)
            pairs = self.pairs(rows, [2] * len(rows))
        return sorted(best.values(), key=lambda link: -link.confidence)

    def rows(self, messages: Iterable[int]) -> list[int]:
        """The passage of each message that is closest to the query."""
        own = (np.flatnonzero((self._messages == message) & self._counted).tolist() for message in messages)
        return [rows[0] if len(rows) == 1 else self._closest(rows) for rows in own if rows]

    def _closest(self, rows: list[int]) -> int:
        self._read(rows)
        asked = len(self._asked) or 1
        scores = np.array(
            [len(self._asked.intersection(_terms(self._sentences[row]))) / asked for row in rows]
        )
        if self._meaning and self._said.vectors.shape[1]:
            scores += self._meaning.closeness(self._said.vectors[rows])
        return rows[int(scores.argmax())]

    def pairs(self, rows: list[int], each: Sequence[int], *, backward: bool = False) -> list[Pair]:
        """Each row with the later ones that resemble it most and, if `backward`, with one earlier."""
        if not rows:
            return []
        self._read(rows)
        resemblance = self._closeness(rows) + _OVERLAP * np.array([self._overlaps(row) for row in rows])
        after, before = self._around(rows)
        chosen = []
        for row, most, later, earlier in zip(
            rows, each, resemblance * after, resemblance * before, strict=False
        ):
            chosen += [(row, other) for other in _best(later, most)]
            chosen += [(other, row) for other in _best(earlier, 1)] if backward else []
        return self._described(list(dict.fromkeys(chosen)))

    def _described(self, chosen: list[tuple[int, int]]) -> list[Pair]:
        rows = list({row for pair in chosen for row in pair})
        self._read(rows)
        if not rows:
            return []
        closeness, index = self._closeness(rows), {row: place for place, row in enumerate(rows)}
        after, before = self._around(rows)
        best_later, best_earlier = ((closeness * side).max(axis=1).tolist() for side in (after, before))
        crowds = _crowds(closeness * (after | before))
        self._weigh({term for row in rows for one in self._sentences[row] for term in one.terms})
        pairs = []
        for earlier, later in chosen:
            if self._sentences[earlier] and self._sentences[later]:
                pair, old, new = self._compared(earlier, later), index[earlier], index[later]
                # Only a missing vector gives exactly 0, and shared words then have to stand for it.
                close = float(closeness[old, later]) or _USUAL_CROWD + pair.features["overlap"] / 2
                pair.features.update(
                    bias=1.0,
                    closeness=min(close, 0.6),
                    behind_later=max(0, best_later[old] - close),
                    behind_earlier=max(0, best_earlier[new] - close),
                    earlier_crowd=crowds[old],
                    later_crowd=crowds[new],
                )
                pairs.append(pair)
        return pairs

    def _compared(self, earlier: int, later: int) -> Pair:
        old, new = self._sentences[earlier], self._sentences[later]
        stated = self._stated(old, {term for one in new for term in one.terms})
        wanted = set(_terms(stated))
        total = self._weight(wanted) or 1.0
        focus = self._focus(stated, new, wanted, total)
        revising = _window(new, focus)
        shared = self._weight(wanted.intersection(_terms(revising)))
        features = changes.signs(stated, revising, new[focus])
        features["overlap"] = shared / total
        features["shared"] = math.log1p(shared)
        features["length"] = math.log(max(new[-1].stop, 60) / 60)
        features["earlier_length"] = math.log(max(old[-1].stop, 60) / 60)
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

    def _revision(self, pair: Pair) -> Revision:
        earlier, later = map(self._said.place, pair.rows)
        sureness = confidence(pair.features, self._weights)
        if earlier.at == later.at and earlier.event != later.event:
            # Nothing but their arrival says which of the two came later.
            sureness = min(sureness, math.nextafter(SURE, 0))
        return Revision(earlier.message, later.message, sureness, pair.earlier_span, pair.later_span)

    def _span(self, row: int, said: Sequence[Sentence]) -> tuple[int, int]:
        start = self._said.place(row).start
        return start + said[0].start, start + said[-1].stop

    def _read(self, rows: Iterable[int]) -> None:
        if unread := [row for row in rows if row not in self._sentences]:
            texts = statements.texts(self._db, map(self._said.place, unread))
            self._sentences.update(zip(unread, map(changes.sentences, texts), strict=True))

    def _closeness(self, rows: list[int]) -> Matrix:
        cosines, floor = (
            self._said.vectors[rows] @ self._said.vectors.T,
            self._meaning.floor if self._meaning else 0,
        )
        # The weights were fitted with an embedder whose unrelated texts have a cosine near 0.
        return np.where(cosines == 0, 0, (cosines - floor) / (1 - floor)) if floor > 0.1 else cosines

    def _around(self, rows: list[int]) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
        """For each row, what its speaker said after it and before it."""
        at, messages = self._said.column("at"), self._messages
        own_at, own_message = at[rows, None], messages[rows, None]
        comparable = (
            self._counted & (self._speakers == self._speakers[rows, None]) & (messages != own_message)
        )
        after = (at > own_at) | ((at == own_at) & (messages > own_message))
        return comparable & after, comparable & ~after

    def _overlaps(self, row: int) -> NDArray[np.float64]:
        """The share of a row's terms that each row holds, rare terms counting for more."""
        said = self._sentences[row]
        wanted = _terms(self._stated(said, set()) if self._asked and said else said)[:_MOST_TERMS]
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


def _terms(said: Iterable[Sentence]) -> list[str]:
    return list(dict.fromkeys(term for one in said for term in one.terms))


def _best(scores: NDArray[np.float64], most: int) -> list[int]:
    passing = np.flatnonzero(scores >= _LEAST_RESEMBLANCE)
    best: list[int] = passing[np.argsort(-scores[passing], kind="stable")[:most]].tolist()
    return best


def _crowds(closeness: Matrix) -> list[float]:
    """How close each row's neighbours are. Where much is said on one subject, resemblance means less."""
    if closeness.shape[1] < _CROWD:
        return [_USUAL_CROWD] * len(closeness)
    others = np.where(closeness < _COPY, closeness, 0)
    crowds: list[float] = np.maximum(np.partition(others, -_CROWD)[:, -_CROWD], _USUAL_CROWD).tolist()
    return crowds


def _window(said: Sequence[Sentence], focus: int, characters: int = _WHOLE) -> Sequence[Sentence]:
    """A sentence with those beside it that fit, since a change is often told in two or three."""
    first = last = focus
    for _ in range(3):
        if last + 1 < len(said) and said[last + 1].stop - said[first].start <= characters:
            last += 1
        if first and said[last].stop - said[first - 1].start <= characters:
            first -= 1
    return said[first : last + 1]

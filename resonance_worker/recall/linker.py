"""Comparing a user's statements in pairs, for the chance that the later one revises the earlier."""

import json
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path
from sqlite3 import Connection
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from resonance_worker.journal import statements
from resonance_worker.journal.passages import Matrix
from resonance_worker.journal.statements import Statements
from resonance_worker.language import changes
from resonance_worker.language.changes import Sentence
from resonance_worker.language.foreign import is_foreign
from resonance_worker.language.outright_changes import is_outright, is_personal
from resonance_worker.recall.meaning import Meaning

SURE = 0.75
"""From this confidence a link is reported as a revision."""
POSSIBLE = 0.004
"""From this confidence the later message is worth quoting. Weaker links are not returned."""
_POSSIBLE_AMONG_FEW = 0.15
"""Among few statements a revision has no rivals to lower its confidence, so more is asked of it."""
_MANY = 100

WEIGHTS_FILE = Path(__file__).with_name("revision_weights.json")

_LATER_EACH = (8, 4, *[2] * 18)
"""How many later messages each anchor is compared with. Any that a block quotes may have been revised."""
MOST_ANCHORS = len(_LATER_EACH)
_LONGEST_CHAIN = 4
_FOLLOWED = 3
_LEAST_RESEMBLANCE = 0.15
_OVERLAP = 0.2
_ASKED = 0.4
_CHANGE = 0.7
_RIVAL = 0.5
_OUTDONE = 0.3
_WORTH_FOLLOWING = 0.1
_CROWD = 4
_USUAL_CROWD = 0.2
_COPY = 0.95
_WHOLE = 240
_MOST_TERMS = 24

Weights = Mapping[str, Mapping[str, float]]
"""For each other account of a pair (it is unrelated, it is a near miss), what speaks against that account."""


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


class _Nearby(NamedTuple):
    """How close a row's nearest later and earlier rows are, and its fourth nearest."""

    later: float
    earlier: float
    crowd: float


@cache
def fitted() -> Weights:
    """`python -m benchmarks.true_now.revision_fit` writes them."""
    weights: Weights = json.loads(WEIGHTS_FILE.read_text("utf-8"))
    return weights


def confidence(features: Mapping[str, float], weights: Weights) -> float:
    present = [(name, value) for name, value in features.items() if value]
    log_odds = (math.fsum(each.get(name, 0) * value for name, value in present) for each in weights.values())
    return 1 / (1 + sum(math.exp(-one) for one in log_odds))


class Linker:
    """The links among statements, for one query. `own` is the id of the asker's memory."""

    def __init__(
        self,
        db: Connection,
        said: Statements,
        *,
        until: int | None = None,
        terms: Sequence[str] = (),
        meaning: Meaning | None = None,
        weights: Weights | None = None,
        own: int | None = None,
    ) -> None:
        self._db, self._said, self._meaning, self._weights = db, said, meaning, weights or fitted()
        self._asked = frozenset(terms)
        self._messages, self._speakers = said.column("message"), said.column("speaker")
        self._is_shared = (said.column("is_contributed") > 0) | (
            own is not None and said.column("memory") != own
        )
        self._counted = said.unrepeated() & (said.column("at") <= (math.inf if until is None else until))
        self._total = int(self._counted.sum())
        self._is_cut = self._total < len(said)
        self._sentences: dict[int, tuple[Sentence, ...]] = {}
        self._rarity: dict[str, float] = {}
        self._nearby: dict[int, _Nearby] = {}
        self._on_topic = self._changing = np.zeros(len(said), np.float32)
        if meaning and said.vectors.shape[1]:
            self._on_topic = np.maximum(0, meaning.closeness(said.vectors))
            self._changing = said.vectors @ meaning.change

    def links(self, anchors: Sequence[int]) -> list[Revision]:
        rows = self.rows(anchors)
        best: dict[tuple[int, int], Revision] = {}
        followed = set(rows)
        least = max(POSSIBLE, _POSSIBLE_AMONG_FEW * (1 - self._total / _MANY))
        pairs = self.pairs(rows, _LATER_EACH, backward=True)
        for _ in range(_LONGEST_CHAIN):
            onward: dict[int, float] = {}
            for pair in filter(self._may_link, pairs):
                link = self._revision(pair)
                known = best.get(link[:2])
                if link.confidence >= (known.confidence if known else least):
                    best[link[:2]] = link
                    if link.confidence >= _WORTH_FOLLOWING:
                        onward[pair.rows[1]] = max(link.confidence, onward.get(pair.rows[1], 0))
            rows = sorted(onward.keys() - followed, key=lambda row: -onward[row])[:_FOLLOWED]
            followed.update(rows)
            pairs = self.pairs(rows, [2] * len(rows))
        links = sorted(best.values(), key=lambda link: -link.confidence)
        sure = {link.earlier for link in links if link.confidence >= SURE}
        return [link for link in links if link.confidence >= _OUTDONE or link.earlier not in sure]

    def rows(self, messages: Iterable[int]) -> list[int]:
        """The passage of each message that is closest to the query."""
        own = (np.flatnonzero((self._messages == message) & self._counted).tolist() for message in messages)
        return [rows[0] if len(rows) == 1 else self._closest(rows) for rows in own if rows]

    def _closest(self, rows: list[int]) -> int:
        self._read(rows)
        asked = len(self._asked) or 1
        scores = np.array(
            [len(self._asked.intersection(terms_of(self._sentences[row]))) / asked for row in rows]
        )
        return rows[int((scores + self._on_topic[rows]).argmax())]

    def pairs(self, rows: list[int], each: Sequence[int], *, backward: bool = False) -> list[Pair]:
        """Each row with the later ones that resemble it most and, if `backward`, with one earlier."""
        if not rows:
            return []
        self._read(rows)
        closeness, after, before = self._survey(rows)
        resemblance = closeness + _OVERLAP * np.array([self._overlaps(row) for row in rows])
        promise = resemblance + _ASKED * self._on_topic + _CHANGE * self._changing
        shortlists = [_best(later, 2 * most) for later, most in zip(promise * after, each, strict=False)]
        sources = [_best(earlier, int(backward)) for earlier in resemblance * before]
        if others := list({row for found in shortlists + sources for row in found} - self._nearby.keys()):
            self._survey(others)
        chosen = {}
        for index, row in enumerate(rows):
            # What resembles another earlier message much more is about that one.
            scores = {
                other: promise[index, other] - _RIVAL * self._nearby[other].earlier
                for other in shortlists[index]
            }
            for other in sorted(scores, key=scores.__getitem__, reverse=True)[: each[index]]:
                chosen[row, other] = float(closeness[index, other])
            chosen |= {(other, row): float(closeness[index, other]) for other in sources[index]}
        self._read({row for pair in chosen for row in pair})
        return [
            self._described(*pair, close)
            for pair, close in chosen.items()
            if all(map(self._sentences.get, pair))
        ]

    def _survey(self, rows: list[int]) -> tuple[Matrix, NDArray[np.bool_], NDArray[np.bool_]]:
        closeness, (after, before) = self._closeness(rows), self._around(rows)
        later, earlier = closeness * after, closeness * before
        found = map(
            _Nearby, later.max(axis=1).tolist(), earlier.max(axis=1).tolist(), _crowds(later + earlier)
        )
        self._nearby.update(zip(rows, found, strict=True))
        return closeness, after, before

    def _described(self, earlier: int, later: int, closeness: float) -> Pair:
        self._weigh({term for one in self._sentences[earlier] for term in one.terms})
        pair, old, new = self._compared(earlier, later), self._nearby[earlier], self._nearby[later]
        # Only a missing vector gives exactly 0, and shared words then have to stand for it.
        closeness = closeness or _USUAL_CROWD + pair.features["overlap"] / 2
        pair.features.update(
            bias=1.0,
            closeness=min(closeness, 0.6),
            very_close=max(closeness - 0.6, 0),
            behind_later=max(0, old.later - closeness),
            behind_earlier=max(0, new.earlier - closeness),
            earlier_crowd=old.crowd,
            later_crowd=new.crowd,
            on_topic=float(self._on_topic[later]),
            off_topic=max(0, float(self._on_topic[earlier] - self._on_topic[later])),
            changing=float(self._changing[later]),
            earlier_changing=float(self._changing[earlier]),
        )
        return pair

    def _compared(self, earlier: int, later: int) -> Pair:
        old, new = self._sentences[earlier], self._sentences[later]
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

    def _revision(self, pair: Pair) -> Revision:
        earlier, later = map(self._said.place, pair.rows)
        sureness = confidence(pair.features, self._weights)
        if _WORTH_FOLLOWING <= sureness < SURE and self._is_outright(pair):
            sureness = SURE
        # With equal times, nothing but their arrival says which of the two came later.
        is_unordered = earlier.at == later.at and earlier.event != later.event
        if sureness >= SURE and (is_unordered or self._personal(pair) or not self._tells_of_change(pair)):
            sureness = min(sureness, math.nextafter(SURE, 0))
        return Revision(earlier.message, later.message, sureness, pair.earlier_span, pair.later_span)

    def _is_outright(self, pair: Pair) -> bool:
        """The weights were fitted on oblique revisions and close misses, and doubt the plainest ones."""
        if not pair.features["change"]:
            return False
        old, new = self._said_in(pair)
        return any(is_outright(earlier.text, later.text) for earlier in old for later in new)

    def _may_link(self, pair: Pair) -> bool:
        return _has_grounds(pair) and self._personal(pair) < 2

    def _personal(self, pair: Pair) -> int:
        """How many of two speakers tell of themselves alone. Bob's move is no news of Dana's home."""
        if self._speakers[pair.rows[0]] == self._speakers[pair.rows[1]]:
            return 0
        return sum(is_personal(" ".join(one.text for one in said)) for said in self._said_in(pair))

    def _said_in(self, pair: Pair) -> Iterator[list[Sentence]]:
        """The sentences of its earlier span, and then of its later."""
        for row, span in zip(pair.rows, (pair.earlier_span, pair.later_span), strict=True):
            start, stop = (end - self._said.place(row).start for end in span)
            yield [one for one in self._sentences[row] if start <= one.start < stop]

    def _tells_of_change(self, pair: Pair) -> bool:
        """Resemblance alone is never enough, and the signs are read in English only."""
        found = pair.features
        has_sign = not found["no_cue"] or found["value_differs"] or found["name_differs"] or found["never"]
        text = " ".join(one.text for one in self._sentences[pair.rows[1]])
        return bool(has_sign) and not found["nothing_asserted"] and not is_foreign(text)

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
        """For each row, what was said after it and before it: by its speaker or, once shared, by anyone."""
        at, messages = self._said.column("at"), self._messages
        own_at, own_message = at[rows, None], messages[rows, None]
        may_revise = (
            (self._speakers == self._speakers[rows, None]) | self._is_shared | self._is_shared[rows, None]
        )
        comparable = self._counted & may_revise & (messages != own_message)
        after = (at > own_at) | ((at == own_at) & (messages > own_message))
        return comparable & after, comparable & ~after

    def _overlaps(self, row: int) -> NDArray[np.float64]:
        """The share of a row's terms that each row holds, rare terms counting for more."""
        said = self._sentences[row]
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


def _has_grounds(pair: Pair) -> bool:
    """Being the only later message is not enough, though the weights make much of having no rival."""
    found = pair.features
    is_alike = found["closeness"] >= _USUAL_CROWD or found["shared"]
    return bool(is_alike or not found["no_cue"] or found["value_differs"] or found["name_differs"])


def terms_of(said: Iterable[Sentence]) -> list[str]:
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

"""Choosing pairs of statements to compare, and the chance that the later one revises the earlier."""

import json
import math
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from pathlib import Path
from sqlite3 import Connection
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from resonance_worker.journal.passages import Matrix
from resonance_worker.journal.statements import Statements
from resonance_worker.language.outright_changes import is_personal
from resonance_worker.recall.meaning import Meaning
from resonance_worker.recall.wording import Pair, Wording, terms_of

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

Weights = Mapping[str, Mapping[str, float]]
"""For each other account of a pair (it is unrelated, it is a near miss), what speaks against that account."""


class Revision(NamedTuple):
    """`earlier` and `later` are message ids, and the spans are ranges of their characters."""

    earlier: int
    later: int
    confidence: float
    earlier_span: tuple[int, int]
    later_span: tuple[int, int]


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
        self._said, self._meaning, self._weights = said, meaning, weights or fitted()
        self._asked = frozenset(terms)
        self._messages, self._speakers = said.column("message"), said.column("speaker")
        self._is_shared = (said.column("is_contributed") > 0) | (
            own is not None and said.column("memory") != own
        )
        self._counted = said.unrepeated() & (said.column("at") <= (math.inf if until is None else until))
        self._total = int(self._counted.sum())
        self._wording = Wording(db, said, self._counted, self._asked)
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
        self._wording.read(rows)
        asked = len(self._asked) or 1
        scores = np.array(
            [len(self._asked.intersection(terms_of(self._wording.sentences[row]))) / asked for row in rows]
        )
        return rows[int((scores + self._on_topic[rows]).argmax())]

    def pairs(self, rows: list[int], each: Sequence[int], *, backward: bool = False) -> list[Pair]:
        """Each row with the later ones that resemble it most and, if `backward`, with one earlier."""
        if not rows:
            return []
        self._wording.read(rows)
        closeness, after, before = self._survey(rows)
        resemblance = closeness + _OVERLAP * np.array([self._wording.overlaps(row) for row in rows])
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
        self._wording.read({row for pair in chosen for row in pair})
        return [
            self._described(*pair, close)
            for pair, close in chosen.items()
            if all(map(self._wording.sentences.get, pair))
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
        pair, old, new = self._wording.compared(earlier, later), self._nearby[earlier], self._nearby[later]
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

    def _revision(self, pair: Pair) -> Revision:
        earlier, later = map(self._said.place, pair.rows)
        sureness = confidence(pair.features, self._weights)
        if _WORTH_FOLLOWING <= sureness < SURE and self._wording.is_outright(pair):
            sureness = SURE
        # With equal times, nothing but their arrival says which of the two came later.
        is_unordered = earlier.at == later.at and earlier.event != later.event
        if sureness >= SURE and (
            is_unordered or self._personal(pair) or not self._wording.tells_of_change(pair)
        ):
            sureness = min(sureness, math.nextafter(SURE, 0))
        return Revision(earlier.message, later.message, sureness, pair.earlier_span, pair.later_span)

    def _may_link(self, pair: Pair) -> bool:
        return _has_grounds(pair) and self._personal(pair) < 2

    def _personal(self, pair: Pair) -> int:
        """How many of two speakers tell of themselves alone. Bob's move is no news of Dana's home."""
        if self._speakers[pair.rows[0]] == self._speakers[pair.rows[1]]:
            return 0
        return sum(is_personal(" ".join(one.text for one in said)) for said in self._wording.said_in(pair))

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


def _has_grounds(pair: Pair) -> bool:
    """Being the only later message is not enough, though the weights make much of having no rival."""
    found = pair.features
    is_alike = found["closeness"] >= _USUAL_CROWD or found["shared"]
    return bool(is_alike or not found["no_cue"] or found["value_differs"] or found["name_differs"])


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

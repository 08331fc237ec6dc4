"""The messages to be ranked: the seeds and their neighbours, with who follows whom."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from sqlite3 import Connection
from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from resonance_worker.journal import contributions, episodes
from resonance_worker.journal.episodes import Candidate, Passages
from resonance_worker.journal.memories import Memory
from resonance_worker.recall.lexical import Ids
from resonance_worker.recall.seeds import Seeds

PAUSE = 30 * 60 * 1_000_000
"""Without sessions, a silence this long ends a conversation."""

Values = TypeVar("Values", bound=NDArray[Any])


@dataclass(frozen=True, slots=True)
class Pool:
    """Arrays run parallel to `rows`, which are in the order in which they were said, session by session.

    `follows` marks a row that comes straight after the row before it, and `opens` the first of a session.
    """

    rows: list[Candidate]
    ids: Ids
    at: Ids
    follows: NDArray[np.bool_]
    opens: NDArray[np.bool_]
    conversation: Ids
    passages: Passages
    passage_rows: Ids

    def shifted(self, values: Values, step: int) -> Values:
        """For each row, the value of the message `step` places on, or 0 if the pool does not hold it."""
        result: Values = np.zeros_like(values)
        run = np.cumsum(~self.follows)
        early, late = slice(None, -abs(step)), slice(abs(step), None)
        here, there = (early, late) if step > 0 else (late, early)
        linked = run[here] == run[there]
        result[here][linked] = values[there][linked]
        return result

    def by_conversation(self, values: Values) -> Values:
        """The greatest value in each conversation."""
        starts = np.flatnonzero(np.diff(self.conversation, prepend=-1))
        return cast(Values, np.maximum.reduceat(values, starts))

    def best_passage(self, scores: NDArray[np.float32]) -> NDArray[np.float64]:
        """Each row's greatest score among its passages."""
        best = np.full(len(self.rows), -1.0)
        np.maximum.at(best, self.passage_rows, scores.astype(np.float64))
        return np.where(best > -1, best, 0.0)


def gather(db: Connection, searched: Sequence[Memory], seeds: Seeds) -> Pool | None:
    around = episodes.surroundings(db, seeds.messages)
    chains = [[*reversed(before), seed, *after] for seed, before, after in around]
    reached = {message for chain in chains for message in chain}
    rows = episodes.candidates(db, reached - contributions.repeated(db, searched, reached))
    seeded = set(seeds.messages)
    rows = sorted((row for row in rows if row.id in seeded or not row.opening.isspace()), key=_order)
    if not rows:
        return None
    links = {pair for chain in chains for pair in pairwise(chain)}
    firsts = {before[0] if before else seed for seed, before, _ in around if len(before) < 2}
    apart = np.array([True, *(_are_apart(a, b) for a, b in pairwise(rows))])
    linked = np.array([False, *((a.id, b.id) in links for a, b in pairwise(rows))])
    opens = np.array([row.id in firsts for row in rows]) | (linked & apart)
    ids, at = np.array([row.id for row in rows]), np.array([row.at for row in rows])
    passages = episodes.leading_passages(db, ids.tolist(), also=seeds.passages, of=seeded)
    by_id = np.argsort(ids)
    owners = by_id[np.searchsorted(ids, passages.messages, sorter=by_id)]
    return Pool(rows, ids, at, linked & ~apart, opens, np.cumsum(apart) - 1, passages, owners)


def _order(row: Candidate) -> tuple[str, str, int, int, int, int]:
    return row.thread, row.session or "", row.at, row.submitted, row.event, row.position


def _are_apart(earlier: Candidate, later: Candidate) -> bool:
    is_elsewhere = (earlier.thread, earlier.session) != (later.thread, later.session)
    return is_elsewhere or (later.session is None and later.at - earlier.at > PAUSE)

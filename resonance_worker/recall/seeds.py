"""The messages worth a closer look: the best by vector, by keyword, by date and through the graph."""

from collections.abc import Sequence
from dataclasses import dataclass
from sqlite3 import Connection

import numpy as np

from resonance_worker.indexes.vectors import Vectors
from resonance_worker.journal import contributions, episodes, episodes_search
from resonance_worker.journal.episodes_search import Filters
from resonance_worker.journal.memories import Memory
from resonance_worker.recall.lexical import Ids
from resonance_worker.recall.meaning import Vector
from resonance_worker.recall.query import Query

DEPTH = 24
"""Messages taken from the vector index, and as many from the keyword index."""
MOST_SCANNED = 50_000
"""Under a filter that few of the nearest messages pass, this many of the latest that do are compared."""
_PASSAGES_EACH = 2
_FEW_EVENTS = 5000
_RARE = 20
_BY_GRAPH = 5
_REACH = 4
_DATED_MESSAGES = 200
_DATED_EVENTS = 150

Hit = tuple[int, int]
"""A passage's id and its message's."""


@dataclass(frozen=True, slots=True)
class Seeds:
    """Message ids, and the passages by which the vector index found them."""

    messages: list[int]
    passages: list[int]


@dataclass(frozen=True, slots=True)
class Seeder:
    db: Connection
    searched: Sequence[Memory]
    index: Vectors
    filters: Filters
    depth: int

    def seeds(self, query: Query, vector: Vector | None, by_keyword: Ids, by_graph: list[int]) -> Seeds:
        hits, worded = self._filtered(vector, by_keyword) if self.filters else self._open(vector, by_keyword)
        nearest = list(dict.fromkeys(message for _, message in hits))
        others = [*self._dated(query, vector, by_keyword), *self._passing(by_graph)[:_BY_GRAPH]]
        repeated = contributions.repeated(self.db, self.searched, {*nearest, *worded, *others})
        nearest, worded, others = (
            [one for one in found if one not in repeated] for found in (nearest, worded, others)
        )
        messages = dict.fromkeys([*self._leading(nearest), *self._leading(worded), *others])
        return Seeds(list(messages), [passage for passage, message in hits if message in messages])

    def _leading(self, ranked: list[int]) -> list[int]:
        """The best, and the user's best: long answers would crowd out the few words that they answer."""
        own = episodes_search.passing(self.db, ranked, Filters(role="user"))
        return [*ranked[: self.depth], *[message for message in ranked if message in own][: self.depth]]

    def _open(self, vector: Vector | None, by_keyword: Ids) -> tuple[list[Hit], list[int]]:
        wanted = self.depth * _REACH
        k = wanted * _PASSAGES_EACH
        found = [] if vector is None else nearest_passages(self.db, self.index, self.searched, vector, k)
        return episodes_search.owners(self.db, found), by_keyword[:wanted].tolist()

    def _filtered(self, vector: Vector | None, by_keyword: Ids) -> tuple[list[Hit], list[int]]:
        """Most filters pass most messages. One that does not is searched from its own side."""
        if (few := self._few_passing()) is not None:
            hits = self._nearest_among(few, vector, self.depth * _PASSAGES_EACH)
            return hits, by_keyword[np.isin(by_keyword, few)][: self.depth * _PASSAGES_EACH].tolist()
        hits, worded = self._open(vector, by_keyword)
        allowed = set(self._passing([*(message for _, message in hits), *worded]))
        hits, kept = [hit for hit in hits if hit[1] in allowed], [one for one in worded if one in allowed]
        if len(hits) >= self.depth and (len(kept) >= self.depth or len(worded) == len(by_keyword)):
            return hits, kept
        eligible = [
            message
            for memory in self.searched
            for message in episodes_search.latest_passing(self.db, memory.id, self.filters, MOST_SCANNED)
        ]
        worded = list(
            dict.fromkeys([*kept, *by_keyword[np.isin(by_keyword, eligible)][: self.depth].tolist()])
        )
        if len(hits) < self.depth:
            hits += self._nearest_among(eligible, vector, self.depth * _PASSAGES_EACH)
        return hits, worded

    def _few_passing(self) -> list[int] | None:
        """All that pass, if an index shows them to be too few for a search of the whole to meet enough."""
        found: list[int] = []
        most = min(_FEW_EVENTS, sum(memory.events for memory in self.searched) // _RARE)
        for memory in self.searched:
            few = episodes_search.few_passing(
                self.db, memory.id, self.filters, events=most, limit=MOST_SCANNED
            )
            if few is None:
                return None
            found += few
        return found

    def _dated(self, query: Query, vector: Vector | None, by_keyword: Ids) -> list[int]:
        """The best of what was said in or about the periods that the query names."""
        found: list[int] = []
        share = self.depth // 4
        for period in query.periods:
            during, about = [], []
            for memory in self.searched:
                during += episodes_search.said_during(self.db, memory.id, period, _DATED_MESSAGES)
                about += episodes_search.referring_to(
                    self.db, memory.id, period, scanned=_DATED_EVENTS, limit=_DATED_MESSAGES
                )
            for group in map(self._passing, (during, about)):
                found += by_keyword[np.isin(by_keyword, group)][:share].tolist()
                found += [message for _, message in self._nearest_among(group, vector, share)] or group[
                    :share
                ]
        return found

    def _nearest_among(self, messages: list[int], vector: Vector | None, k: int) -> list[Hit]:
        if vector is None or not messages:
            return []
        return episodes_search.owners(self.db, episodes_search.nearest_among(self.db, messages, vector, k))

    def _passing(self, messages: list[int]) -> list[int]:
        if not self.filters or not messages:
            return messages
        allowed = episodes_search.passing(self.db, messages, self.filters)
        return [message for message in messages if message in allowed]


def nearest_passages(
    db: Connection, index: Vectors, searched: Sequence[Memory], vector: Vector, k: int
) -> list[int]:
    """Of all these memories, most similar first."""
    found = [passage for memory in searched for passage in index.nearest(db, memory, vector, k)]
    return episodes.closest_of(db, found, vector, k) if len(searched) > 1 else found

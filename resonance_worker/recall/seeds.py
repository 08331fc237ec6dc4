"""The messages worth a closer look: the best by vector, by keyword, by date and through the graph."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from sqlite3 import Connection

import numpy as np

from resonance_worker.indexes.vectors import Vectors, most_similar
from resonance_worker.journal import contributions, episodes_search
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
_FURTHER = 5
_BY_GRAPH = 5
_REACH = 4
_DATED_MESSAGES = 200
_DATED_EVENTS = 150


@dataclass(frozen=True, slots=True)
class Seeds:
    """Message ids, and the passages that the vector index found, whether of these messages or not."""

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
        passages, worded = (self._filtered if self.filters else self._open)(vector, by_keyword)
        others = [*self._dated(query, vector, by_keyword), *self._passing(by_graph)[:_BY_GRAPH]]
        leading = [
            *self._leading(map(self._owners, self._runs(passages))),
            *self._leading(self._runs(worded)),
        ]
        return Seeds(list(dict.fromkeys([*leading, *self._unrepeated(others)])), passages)

    def _runs(self, ranked: list[int], first: int = 0) -> Iterator[list[int]]:
        """Ever longer. Each row looked up costs a page of the journal, and the first run often has enough."""
        start, stop = 0, first or self.depth * 5 // 4
        while start < len(ranked):
            yield ranked[start:stop]
            start, stop = stop, 2 * stop

    def _leading(self, runs: Iterable[list[int]]) -> list[int]:
        """The best, and the user's best: long answers would crowd out the few words that they answer."""
        best: dict[int, bool] = {}
        for run in map(self._unrepeated, runs):
            own = episodes_search.passing(self.db, run, Filters(role="user"))
            best |= {message: message in own for message in run}
            if sum(best.values()) >= self.depth:
                break
        return [*islice(best, self.depth), *islice(filter(best.get, best), self.depth)]

    def _unrepeated(self, messages: list[int]) -> list[int]:
        repeated = contributions.repeated(self.db, self.searched, set(messages))
        return [message for message in messages if message not in repeated]

    def _owners(self, passages: list[int]) -> list[int]:
        return [message for _, message in episodes_search.owners(self.db, passages)] if passages else []

    def _open(self, vector: Vector | None, by_keyword: Ids) -> tuple[list[int], list[int]]:
        """Passages by vector, and messages by keyword."""
        wanted = self.depth * _REACH
        k = wanted * _PASSAGES_EACH
        found = [] if vector is None else nearest_passages(self.db, self.index, self.searched, vector, k)
        return found, by_keyword[:wanted].tolist()

    def _filtered(self, vector: Vector | None, by_keyword: Ids) -> tuple[list[int], list[int]]:
        """Most filters pass most messages. One that does not is searched from its own side."""
        most = self.depth * _PASSAGES_EACH
        if (few := self._few_passing()) is not None:
            return self._nearest_among(few, vector, most), by_keyword[np.isin(by_keyword, few)][
                :most
            ].tolist()
        worded: list[int] = []
        for run in self._runs(by_keyword.tolist(), self.depth * _REACH):
            worded += self._passing(run)
            if len(worded) >= self.depth:
                break
        return [] if vector is None else self._nearest_passing(vector), worded

    def _nearest_passing(self, vector: Vector) -> list[int]:
        """Those of the nearest that pass, or of five times as many, or else the nearest of all that pass."""
        usual = self.depth * _REACH * _PASSAGES_EACH
        for k in (usual, _FURTHER * usual):
            passages = nearest_passages(self.db, self.index, self.searched, vector, k)
            owners = episodes_search.owners(self.db, passages)
            allowed = set(self._passing([message for _, message in owners]))
            hits = [passage for passage, message in owners if message in allowed]
            if len(hits) >= self.depth:
                return hits
        eligible = [
            message
            for memory in self.searched
            for message in episodes_search.latest_passing(self.db, memory.id, self.filters, MOST_SCANNED)
        ]
        return hits + self._nearest_among(eligible, vector, self.depth * _PASSAGES_EACH)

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
                found += self._owners(self._nearest_among(group, vector, share)) or group[:share]
        return found

    def _nearest_among(self, messages: list[int], vector: Vector | None, k: int) -> list[int]:
        return [] if vector is None else episodes_search.nearest_among(self.db, messages, vector, k)

    def _passing(self, messages: list[int]) -> list[int]:
        if not self.filters or not messages:
            return messages
        allowed = episodes_search.passing(self.db, messages, self.filters)
        return [message for message in messages if message in allowed]


def nearest_passages(
    db: Connection, index: Vectors, searched: Sequence[Memory], vector: Vector, k: int
) -> list[int]:
    """Of all these memories, most similar first."""
    found: dict[int, float] = {}
    for memory in searched:
        found |= index.similarities(db, memory, vector, k)
    return most_similar(found, k)

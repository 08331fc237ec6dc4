"""Edges changed since the graph file was written, and the strongest edges of recently asked concepts."""

from collections import OrderedDict
from dataclasses import dataclass
from typing import NamedTuple

from resonance_worker.journal.edges import Counts
from resonance_worker.rules.strength import Curve, decayed

POOL = 100
"""How many of a concept's strongest neighbours recall chooses among, unless it is asked for more."""

_CACHED_LINKS = 100_000

Around = dict[int, tuple[int, int]]
"""Activations and last generation, by the neighbour's id."""

RankedEdge = tuple[float, int, int, int]
"""Decayed strength, activations, the neighbour's id and last generation. The greatest is the strongest."""


class EdgeFilter(NamedTuple):
    """What decides which edges are seen, and how strong. `least` is the lowest base strength."""

    generation: int
    curve: Curve
    least: float

    def strongest(self, around: Around, depth: int) -> list[RankedEdge]:
        links = []
        for concept, (activations, last) in around.items():
            base, lifespan = self.curve.at(activations)
            if base >= self.least and (elapsed := self.generation - last) <= lifespan:
                strength = decayed(base, elapsed=elapsed, rate=self.curve.rate) if elapsed > 0 else base
                links.append((strength, activations, concept, last))
        return sorted(links, reverse=True)[:depth]


@dataclass(slots=True)
class _Pool:
    edge_filter: EdgeFilter
    links: list[RankedEdge]
    changed: Around


class Overlay:
    """Values replace and never add, and a write only strengthens, so a cached pool plus the changes is exact.

    Whatever weakens an edge must call `drop_pools`. Not safe for two threads at once.
    """

    def __init__(self) -> None:
        self.changes = 0
        self._layers: list[dict[int, Around]] = [{}]
        self._pools: OrderedDict[int, _Pool] = OrderedDict()
        self._pooled = 0

    def add(self, counts: Counts) -> None:
        top, pools = self._layers[-1], self._pools
        for (a, b), value in counts.items():
            around = top.setdefault(a, {})
            self.changes += b not in around
            around[b] = top.setdefault(b, {})[a] = value
            if a in pools:
                self._touch(pools[a], b, value)
            if b in pools:
                self._touch(pools[b], a, value)
        self._trim()

    def _touch(self, pool: _Pool, neighbour: int, value: tuple[int, int]) -> None:
        self._pooled += neighbour not in pool.changed
        pool.changed[neighbour] = value

    def begin_flush(self) -> None:
        """Later changes go to a new layer, which `end_flush` keeps."""
        # Flushes that keep failing must not leave a layer each.
        oldest, *later = self._layers
        for layer in later:
            for concept, around in layer.items():
                oldest.setdefault(concept, {}).update(around)
        self._layers = [oldest, {}]
        self.changes = 0

    def end_flush(self) -> None:
        del self._layers[:-1]

    def cached(self, concept: int, edge_filter: EdgeFilter) -> list[RankedEdge] | None:
        pool = self._pools.get(concept)
        if pool is None or pool.edge_filter != edge_filter:
            return None
        self._pools.move_to_end(concept)
        if pool.changed:
            same = [link for link in pool.links if link[2] not in pool.changed]
            self.keep(
                concept, edge_filter, sorted(same + edge_filter.strongest(pool.changed, POOL), reverse=True)
            )
        return self._pools[concept].links

    def laid_over(self, concept: int, flushed: Around) -> Around:
        for layer in self._layers:
            flushed |= layer.get(concept, {})
        return flushed

    def keep(self, concept: int, edge_filter: EdgeFilter, links: list[RankedEdge]) -> None:
        if concept in self._pools:
            self._drop(concept)
        pool = self._pools[concept] = _Pool(edge_filter, links[:POOL], {})
        self._pooled += 1 + len(pool.links)
        self._trim()

    def drop_pools(self) -> None:
        self._pools.clear()
        self._pooled = 0

    def _trim(self) -> None:
        while self._pooled > _CACHED_LINKS:
            self._drop(next(iter(self._pools)))

    def _drop(self, concept: int) -> None:
        pool = self._pools.pop(concept)
        self._pooled -= 1 + len(pool.links) + len(pool.changed)

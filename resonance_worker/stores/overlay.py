"""Edges changed since the graph file was written, and the strongest neighbours of recent concepts."""

from collections import OrderedDict
from collections.abc import Iterable
from dataclasses import dataclass

from resonance_worker.memory.associations import Neighbour, rank
from resonance_worker.memory.strength import Curve, decayed

POOL = 500
"""How many of a concept's strongest neighbours recall chooses among."""

_CACHED_NEIGHBOURS = 50_000

Change = tuple[int, int, str, str, int, int]
"""Both concepts' ids, both names, activations and last generation."""

Around = dict[str, tuple[int, int]]
"""Activations and last generation, by neighbour."""


def ranked(around: Around, generation: int, curve: Curve, least: float) -> list[Neighbour]:
    found = []
    for name, (activations, last) in around.items():
        base, lifespan = curve.at(activations)
        if base >= least and generation - last <= lifespan:
            strength = decayed(base, elapsed=max(0, generation - last), rate=curve.rate)
            found.append(Neighbour(name, strength, base, activations, last))
    return sorted(found, key=rank)[:POOL]


@dataclass(slots=True)
class _Pool:
    generation: int
    neighbours: list[Neighbour]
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

    def add(self, changes: Iterable[Change]) -> None:
        top, pools = self._layers[-1], self._pools
        for a, b, name_a, name_b, activations, last in changes:
            value = activations, last
            around = top.setdefault(a, {})
            self.changes += name_b not in around
            around[name_b] = top.setdefault(b, {})[name_a] = value
            if a in pools:
                self._touch(a, name_b, value)
            if b in pools:
                self._touch(b, name_a, value)

    def _touch(self, concept: int, name: str, value: tuple[int, int]) -> None:
        changed = self._pools[concept].changed
        self._pooled += name not in changed
        changed[name] = value
        self._trim()

    def begin_flush(self) -> None:
        """Later changes go to a new layer, which `end_flush` keeps."""
        if self._layers[-1]:
            self._layers.append({})
        self.changes = 0

    def end_flush(self) -> None:
        del self._layers[:-1]

    def cached(self, concept: int, generation: int, curve: Curve, least: float) -> list[Neighbour] | None:
        pool = self._pools.get(concept)
        if pool is None or pool.generation != generation:
            return None
        self._pools.move_to_end(concept)
        if not pool.changed:
            return pool.neighbours
        same = [one for one in pool.neighbours if one.concept not in pool.changed]
        merged = sorted(same + ranked(pool.changed, generation, curve, least), key=rank)
        return self._keep(concept, generation, merged[:POOL])

    def laid_over(
        self, concept: int, flushed: Around, generation: int, curve: Curve, least: float
    ) -> list[Neighbour]:
        for layer in self._layers:
            flushed |= layer.get(concept, {})
        return self._keep(concept, generation, ranked(flushed, generation, curve, least))

    def drop_pools(self) -> None:
        self._pools.clear()
        self._pooled = 0

    def _keep(self, concept: int, generation: int, neighbours: list[Neighbour]) -> list[Neighbour]:
        if concept in self._pools:
            self._drop(concept)
        self._pools[concept] = _Pool(generation, neighbours, {})
        self._pooled += 1 + len(neighbours)
        self._trim()
        return neighbours

    def _trim(self) -> None:
        while self._pooled > _CACHED_NEIGHBOURS:
            self._drop(next(iter(self._pools)))

    def _drop(self, concept: int) -> None:
        pool = self._pools.pop(concept)
        self._pooled -= 1 + len(pool.neighbours) + len(pool.changed)

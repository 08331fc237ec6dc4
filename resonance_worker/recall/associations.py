"""A query's concepts, and what the graph links them with."""

import random
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from sqlite3 import Connection
from typing import Any, NamedTuple

from resonance_worker.agent_stores import AgentStores
from resonance_worker.journal import concepts, episodes, episodes_search, keywords
from resonance_worker.journal.memories import Memory
from resonance_worker.language.terms import terms
from resonance_worker.rules.strength import Neighbour, choose

MOST_CONCEPTS = 16
_STAND_INS = 3
_STAND_IN_MESSAGES = 30
_BRIDGES = 8
_BRIDGED = 50
_INDIRECT_SHARE = 4
_LEADS = 16
_COMMON = 24
_SOURCES = 5


class Link(NamedTuple):
    """`via` is the concept in between, if the two are not linked directly. `edge` is the last step."""

    strength: float
    edge: Neighbour
    via: str | None = None


@dataclass
class Associations:
    """`held` has the ids of the `concepts` that the memory knows, and `understood` says that is all."""

    stores: AgentStores
    db: Connection
    memory: Memory
    depth: int
    concepts: list[str] = field(default_factory=list)
    held: dict[str, int] = field(default_factory=dict)
    understood: bool = True
    _neighbours: dict[int, list[Neighbour]] = field(default_factory=dict)

    def look_up(self, spellings: Sequence[Sequence[str]]) -> None:
        known = concepts.ids(self.db, self.memory.id, {name for names in spellings for name in names})
        tries = _STAND_INS
        for names in spellings:
            found = next(({name: known[name]} for name in names if name in known), {})
            if not found and tries:
                found, tries = self._compounds_with(names), tries - 1
            self.understood &= bool(found)
            self.held |= found
            self.concepts += [name for name in found or names[:1] if name not in self.concepts]
        self.held = dict(list(self.held.items())[:MOST_CONCEPTS])

    def _compounds_with(self, names: Sequence[str]) -> dict[str, int]:
        """Compounds are stored whole, so "dashboard" finds `customer_dashboard` through its messages."""
        words = {name for name in names if "_" not in name}
        wanted = terms(min(words, key=len))[:1] if words else []
        if not wanted:
            return {}
        messages, _ = keywords.holding(self.db, [self.memory.id], wanted, _STAND_IN_MESSAGES)
        uses = Counter(episodes.concepts_of(self.db, messages.tolist()))
        named = concepts.names(self.db, uses)
        compounds = [id for id, _ in uses.most_common() if words.intersection(named.get(id, "").split("_"))]
        return {named[id]: id for id in compounds[:_STAND_INS]}

    def links(self, limit: int, *, hops: int, source: random.Random) -> dict[str, list[Link]]:
        """For each concept that has any, up to `limit` links, strongest first."""
        found = {}
        rate = self.stores.parameters.exploration_rate
        for name, id in self.held.items():
            neighbours = self._around(id)
            indirect = self._indirect(name, neighbours) if hops > 1 else []
            # Second-hop links are weaker by nature, and would never show beside a well-connected concept.
            indirect = indirect[: max(limit - len(neighbours), limit // _INDIRECT_SHARE)]
            chosen = choose(neighbours, limit - len(indirect), exploration_rate=rate, source=source)
            links = [*(Link(edge.strength, edge) for edge in chosen), *indirect]
            if links:
                found[name] = sorted(links, key=lambda link: -link.strength)
        return found

    def _indirect(self, name: str, neighbours: list[Neighbour]) -> list[Link]:
        """A path is as strong as the product of its steps, on the scale of `max_strength`."""
        direct = {name, *(edge.concept for edge in neighbours)}
        bridges = neighbours[:_BRIDGES]
        ids = self._ids(bridge.concept for bridge in bridges)
        best: dict[str, Link] = {}
        for bridge in bridges:
            for edge in self._around(ids[bridge.concept])[:_BRIDGED] if bridge.concept in ids else ():
                strength = bridge.strength * edge.strength / self.stores.parameters.max_strength
                if edge.concept not in direct and (
                    edge.concept not in best or strength > best[edge.concept].strength
                ):
                    best[edge.concept] = Link(strength, edge, bridge.concept)
        return sorted(best.values(), key=lambda link: (-link.strength, link.edge.concept))

    def messages(self) -> dict[int, float]:
        """Messages about the concepts most closely tied to the query's, closest first.

        A tie is the share of a neighbour's mentions that came with the query's concept, so that "dog" leads
        to the dog's name and not to a word that turns up everywhere.
        """
        together: Counter[str] = Counter()
        for id in self.held.values():
            edges = self._around(id)[:_LEADS]
            together.update(
                {edge.concept: edge.activations for edge in edges if edge.concept not in self.held}
            )
        ids = self._ids(name for name, _ in together.most_common(_LEADS))
        mentions = episodes_search.latest_mentions(self.db, ids.values(), _COMMON) if ids else {}
        ties: dict[int, float] = {}
        for name, id in ids.items():
            for message in mentions[id] if len(mentions[id]) < _COMMON else ():
                ties[message] = max(ties.get(message, 0), min(1.0, together[name] / (len(mentions[id]) + 1)))
        return dict(sorted(ties.items(), key=lambda tie: (-tie[1], -tie[0])))

    def explained(self, links: dict[str, list[Link]]) -> dict[str, list[dict[str, Any]]]:
        every = [link for listed in links.values() for link in listed]
        ids = self.held | self._ids(name for link in every for name in (link.edge.concept, link.via) if name)
        return {name: [self._explained(name, link, ids) for link in listed] for name, listed in links.items()}

    def _explained(self, name: str, link: Link, ids: dict[str, int]) -> dict[str, Any]:
        near, far = ids.get(link.via or name), ids.get(link.edge.concept)
        events = concepts.events_of_pair(self.db, near, far, _SOURCES) if near and far else []
        return {**link.edge._asdict(), "strength": link.strength, "via": link.via, "events": events}

    def _around(self, concept: int) -> list[Neighbour]:
        if concept not in self._neighbours:
            self._neighbours[concept] = self.stores.graph.neighbours(
                self.db, self.memory, concept, self.depth
            )
        return self._neighbours[concept]

    def _ids(self, names: Iterable[str]) -> dict[str, int]:
        wanted = set(names)
        return concepts.ids(self.db, self.memory.id, wanted) if wanted else {}


def strongest(found: Sequence[dict[str, list[Link]]], limit: int) -> dict[str, list[Link]]:
    """The links of several memories as one. They are not added, since an event may be in more than one."""
    best: dict[str, dict[str, Link]] = {}
    for links in found:
        for name, listed in links.items():
            known = best.setdefault(name, {})
            for link in listed:
                known[link.edge.concept] = max(known.get(link.edge.concept, link), link, key=_strength)
    return {name: sorted(known.values(), key=_strength, reverse=True)[:limit] for name, known in best.items()}


def explained(
    chosen: dict[str, list[Link]], found: Iterable[tuple[Associations, dict[str, list[Link]]]]
) -> dict[str, list[dict[str, Any]]]:
    """Each link is explained by the memory that it came from."""
    reasons = {
        (name, link): reason
        for associations, links in found
        for name, listed in associations.explained(links).items()
        for link, reason in zip(links[name], listed, strict=True)
    }
    return {name: [reasons[name, link] for link in listed] for name, listed in chosen.items()}


def _strength(link: Link) -> float:
    return link.strength

"""The rules of memory in their plainest form, sharing no code with the engine."""

import math
import sqlite3
import struct
from contextlib import closing
from dataclasses import dataclass, field, replace
from itertools import combinations


class Reference:
    """One memory."""

    def __init__(self, *, decay_rate=0.01, max_strength=1.0, prune_below=0.01, growth="compounding"):
        self.decay_rate, self.max_strength, self.prune_below = decay_rate, max_strength, prune_below
        self.growth = growth
        self.generation = 0
        self.active = False
        self.events = {}

    def remember(self, event_id, pairs, generation=None):
        if event_id not in self.events:
            generation = self.generation if generation is None else generation
            self.events[event_id] = ({tuple(sorted(pair)) for pair in pairs}, generation)
            self.generation = max(self.generation, generation)
            self.active = True

    def forget(self, event_id):
        self.events.pop(event_id, None)

    def advance(self):
        self.generation += 1
        self.active = False

    def tick(self):
        if self.active:
            self.advance()

    def base(self, activations):
        strength = 0.1
        for repeat in range(1, activations):
            strength = (strength if self.growth == "compounding" else 0.1) + 0.1 * math.log(1 + repeat)
        return min(strength, self.max_strength)

    def counts(self):
        """(activations, last generation) by pair, faded or not."""
        counts = {}
        for pairs, generation in self.events.values():
            for pair in pairs:
                activations, last = counts.get(pair, (0, 0))
                counts[pair] = (activations + 1, max(last, generation))
        return counts

    def strength(self, activations, last):
        base = self.base(activations)
        return base * math.exp(-self.decay_rate * (self.generation - last) / base)

    def live(self):
        return {
            pair: edge for pair, edge in self.counts().items() if self.strength(*edge) >= self.prune_below
        }

    def neighbours(self, concept, min_strength=0.1):
        return {
            (b if a == concept else a): self.strength(*edge)
            for (a, b), edge in self.live().items()
            if concept in (a, b) and self.base(edge[0]) >= min_strength
        }


@dataclass(eq=False)
class Said:
    """An event in one memory. It has an `id` only where it was sent to. Its copies share its `origin`."""

    texts: list[str]
    id: str | None = None
    author: str | None = None
    generation: int = 0
    origin: object = field(default_factory=object)


@dataclass
class OnItsWay:
    user: str | None
    said: Said
    shared: list[str]
    erased: set[str] = field(default_factory=set)


class Team:
    """Several memories of one agent, in which every word of a text is a concept."""

    def __init__(self, names):
        self.held = {name: [] for name in names}
        self.generations = dict.fromkeys(names, 0)
        self.queued = []

    def remember(self, user, said, shared, generation=None):
        if said.id and any(one.id == said.id for one in self.held[user]):
            return False
        said.generation = self.generations[user] if generation is None else generation
        self.held[user].append(said)
        for name in set(shared) - {user}:
            self.held[name].append(replace(said, id=None, author=user, generation=self.generations[name]))
        return True

    def queue(self, user, said, shared):
        self.queued.append(OnItsWay(user, said, [name for name in shared if name != user]))
        return self.queued[-1]

    def deliver(self, late):
        if late.user:
            self.remember(late.user, late.said, set(late.shared) - late.erased)
        late.user = None

    def replace(self, user, old, new, shared):
        known_to = [name for name, held in self.held.items() if any(one.origin is old.origin for one in held)]
        self.forget(user, old, old.texts)
        self.remember(user, new, [*known_to, *shared], old.generation)

    def forget(self, user, said, texts):
        """An author's erasure reaches every copy, and a shared memory's only its own."""
        texts = set(texts)
        for name in [user] if said.author else self.held:
            for one in self.held[name]:
                one.texts = [text for text in one.texts if text not in texts]
            self.held[name] = [one for one in self.held[name] if one.texts]

    def forget_user(self, user):
        self.held[user], self.generations[user] = [], 0
        for name, held in self.held.items():
            self.held[name] = [one for one in held if one.author != user]
        for late in self.queued:
            late.user = None if late.user == user else late.user
            late.shared = [name for name in late.shared if name != user]
            late.erased.add(user)

    def merge(self, user, into):
        present = max(self.generations[user], self.generations[into])
        for name in (user, into):
            for one in self.held[name]:
                one.generation += present - self.generations[name]
        known = {one.origin for one in self.held[into] if one.author != user}
        moved = [
            replace(one, id=None) for one in self.held[user] if one.origin not in known and one.author != into
        ]
        self.held[into] = [*(one for one in self.held[into] if one.author != user), *moved]
        self.held[user], self.generations[user], self.generations[into] = [], 0, present
        for one in (one for held in self.held.values() for one in held if one.author == user):
            one.author = into
        for late in self.queued:
            late.user = into if late.user == user else late.user
            late.shared = [into if name == user else name for name in late.shared]

    def graph(self, user):
        memory = Reference()
        for place, said in enumerate(self.held[user]):
            memory.remember(place, combinations(set(" ".join(said.texts).split()), 2), said.generation)
        memory.generation = self.generations[user]
        return memory


def replay_journal(folder, **parameters):
    """A Reference for each user, from nothing but the journal's events."""
    with closing(sqlite3.connect(f"{(folder / 'journal.sqlite').as_uri()}?mode=ro", uri=True)) as db:
        names = dict(db.execute("SELECT id, name FROM concepts"))
        replayed = {}
        for memory, user, generation in db.execute("SELECT id, user, generation FROM memories").fetchall():
            reference = replayed[user] = Reference(**parameters)
            for key, at, blob in db.execute(
                "SELECT key, generation, pairs FROM events WHERE memory = ?", [memory]
            ):
                reference.remember(
                    key, [(names[a], names[b]) for a, b in struct.iter_unpack("<II", blob)], at
                )
            reference.generation = generation
        return replayed


def read_graph(folder, engine="kuzu"):
    """By user, (activations, last generation) by pair, from the graph file itself."""
    with closing(sqlite3.connect(f"{(folder / 'journal.sqlite').as_uri()}?mode=ro", uri=True)) as db:
        users = dict(db.execute("SELECT id, user FROM memories"))
    graph = {user: {} for user in users.values()}
    query = """MATCH (a:Concept)-[e:Associated]->(b:Concept)
               RETURN a.memory, a.name, b.name, e.total_activations, e.last_accessed_generation"""
    for memory, a, b, activations, last in query_graph(folder, query, engine):
        graph[users[memory]][min(a, b), max(a, b)] = (activations, last)
    return graph


def query_graph(folder, query, engine="kuzu"):
    path, module = folder / f"graph.{engine}", __import__(engine)
    if not path.exists():
        return []
    database = module.Database(str(path), read_only=True, buffer_pool_size=2**27, max_db_size=2**34)
    with (
        closing(database),
        closing(module.Connection(database)) as connection,
        closing(connection.execute(query)) as result,
    ):
        return result.get_all()

"""The rules of memory in their plainest form, sharing no code with the engine."""

import math
import sqlite3
import struct
from contextlib import closing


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

"""Whatever the batching, repeats, ticks, erasures, flushes and reopenings, the engine follows the rules."""

import shutil
import tempfile
from pathlib import Path

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from producer.contract.times import stamp
from resonance_worker.engine.apply import apply
from resonance_worker.engine.forget import forget
from resonance_worker.engine.generations import advance
from resonance_worker.engine.selection import Selection
from resonance_worker.engine.tick import tick
from resonance_worker.journal import edges, memories
from tests.support.extractions import extracted, neighbours, open_stores
from tests.support.reference import Reference, read_graph

USERS, WORDS = ("ana", "Ana"), "abcde"
users, keys = st.sampled_from(USERS), st.integers(0, 24).map(str)
events = st.tuples(users, keys, st.sets(st.sampled_from(WORDS), min_size=1, max_size=4).map(sorted))


class Engine(RuleBasedStateMachine):
    @initialize(
        decay_rate=st.sampled_from([0, 0.01, 0.08, 0.3]),
        growth=st.sampled_from(["compounding", "diminishing"]),
        max_strength=st.sampled_from([0.25, 1.0]),
        least=st.sampled_from([0.1, 0.15]),
    )
    def start(self, least, **parameters):
        self.folder = Path(tempfile.mkdtemp())
        self.parameters, self.least, self.slot, self.flushes = parameters, least, 0, 0
        self.stores = open_stores(self.folder, min_strength=least, **parameters)
        self.models = {user: Reference(**parameters) for user in USERS}

    @rule(batch=st.lists(events, min_size=1, max_size=6))
    def remember(self, batch):
        extractions = [extracted(" ".join(words), user=user, id=key) for user, key, words in batch]
        expected = []
        for (user, key, _), extraction in zip(batch, extractions, strict=True):
            expected.append("repeat" if key in self.models[user].events else "stored")
            self.models[user].remember(key, extraction.pairs)
        assert [outcome.status for outcome in apply(self.stores, extractions)] == expected

    @rule(step=st.sampled_from([1, 1, 0, -1]))
    def deliver_tick(self, step):
        tick(self.stores, slot=max(1, self.slot + step), now=stamp())
        if max(1, self.slot + step) > self.slot:
            self.slot += 1
            for model in self.models.values():
                model.tick()

    @rule(user=users, times=st.integers(1, 4))
    def advance_by_hand(self, user, times):
        for _ in range(times):
            self.models[user].advance()
            assert advance(self.stores, user, now=0) == self.models[user].generation

    @rule(user=users, key=keys)
    def forget_event(self, user, key):
        forget(self.stores, user, Selection(event_id=key), submitted=stamp())
        self.models[user].forget(key)

    @rule(decay_rate=st.sampled_from([0.01, 0.3]))
    def change_decay(self, decay_rate):
        self.stores.configure({"decay_rate": decay_rate})
        for model in self.models.values():
            model.decay_rate = decay_rate

    @precondition(lambda self: self.flushes < 3)
    @rule()
    def flush_graph(self):
        self.flushes += 1
        self.stores.graph.flush()
        for user, held in read_graph(self.folder).items():
            assert self.models[user].live().items() <= held.items() <= self.models[user].counts().items()

    @rule()
    def reopen(self):
        self.stores.close()
        self.stores = open_stores(self.folder, min_strength=self.least, **self.parameters)

    @invariant()
    def agrees_with_the_reference(self):
        for user, model in self.models.items():
            for word in WORDS:
                assert neighbours(self.stores, word, user) == pytest.approx(
                    model.neighbours(word, self.least)
                )
            with self.stores.journal.read() as db:
                if memory := memories.find(db, user):
                    live = model.live()
                    totals = (
                        len({one for pair in live for one in pair}),
                        len(live),
                        sum(n for n, _ in live.values()),
                    )
                    assert edges.totals(db, memory) == totals
                    assert (memory.generation, memory.events) == (model.generation, len(model.events))

    def teardown(self):
        if hasattr(self, "stores"):
            self.stores.close()
            shutil.rmtree(self.folder)


TestEngine = Engine.TestCase
TestEngine.settings = settings(max_examples=15, stateful_step_count=25)

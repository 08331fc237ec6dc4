"""Whatever the order of sharing, merging, replacing, erasing and late delivery, the engine follows the rules,
and no recall shows text from a memory that it did not name."""

import re
import shutil
import tempfile
from itertools import count
from pathlib import Path
from random import Random

import numpy as np
import pytest
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from producer.contract.times import stamp
from resonance_worker.engine.apply import apply
from resonance_worker.engine.forget import forget
from resonance_worker.engine.generations import advance
from resonance_worker.engine.merge import merge
from resonance_worker.engine.selection import Selection
from resonance_worker.journal import events, memories
from resonance_worker.operations import recall
from resonance_worker.operations.base import Call
from tests.support.extractions import extracted, neighbours, open_stores, vector_of
from tests.support.reference import Said, Team

NAMES, WORDS = ("ana", "bob", "visitor", "acme"), ("kiwi", "lime", "pear")
names = st.sampled_from(NAMES)
others = st.lists(names, max_size=2, unique=True)
words = st.lists(st.sampled_from(WORDS), min_size=1, max_size=2, unique=True)
picks = st.integers(0, 99)


class WordModels:
    """Reads a query as `extracted` reads an event."""

    embedder_name = "test"
    calibration = None

    def embed(self, texts):
        return np.array([vector_of(text) for text in texts])

    def query_concepts(self, text, lexicon):
        return [[word] for word in text.split()]


MODELS = WordModels()


class Engine(RuleBasedStateMachine):
    @initialize()
    def start(self):
        self.folder = Path(tempfile.mkdtemp())
        self.stores = open_stores(self.folder, exploration_rate=0)
        self.team, self.serials, self.queued = Team(NAMES), count(), []

    def draft(self, words, **fields):
        """Each message ends in a mark that no other has."""
        texts = [" ".join([*words, f"mark{next(self.serials)}x"]) for _ in range(2)]
        return texts, extracted(*texts, **fields)

    def stored(self, user):
        with self.stores.journal.read() as db:
            memory = memories.find(db, user)
            return [one for _, one in events.page(db, memory.id, events.BEFORE_ALL, 1000)] if memory else []

    def picked(self, user, pick):
        """One of the events that a memory holds, as the model and as the engine have it."""
        if not (held := self.team.held[user]):
            return None, None
        said = held[pick % len(held)]
        return said, next(one for one in self.stored(user) if one["messages"][0]["content"] == said.texts[0])

    @rule(user=names, id=st.sampled_from("12"), words=words, shared=others)
    def remember(self, user, id, words, shared):
        texts, extraction = self.draft(words, user=user, id=id, shared=shared)
        expected = "stored" if self.team.remember(user, Said(texts, id), shared) else "repeat"
        assert [outcome.status for outcome in apply(self.stores, [extraction])] == [expected]

    @rule(user=names, words=words, shared=others)
    def queue(self, user, words, shared):
        texts, extraction = self.draft(words, user=user, shared=shared)
        self.queued.append((self.team.queue(user, Said(texts), shared), extraction))

    @precondition(lambda self: self.queued)
    @rule(pick=picks)
    def deliver(self, pick):
        on_its_way, extraction = self.queued[pick % len(self.queued)]
        self.team.deliver(on_its_way)
        apply(self.stores, [extraction, extraction])

    @rule(user=names, pick=picks, words=words, shared=others)
    def replace(self, user, pick, words, shared):
        said, event = self.picked(user, pick)
        if said and said.author is None:
            texts, extraction = self.draft(words, user=user, id=event["id"], replace=True, shared=shared)
            self.team.replace(user, said, Said(texts, event["id"]), shared)
            apply(self.stores, [extraction])

    @rule(user=names, into=names)
    def merge(self, user, into):
        if user != into:
            self.team.merge(user, into)
            merge(self.stores, user, into, submitted=stamp())

    @rule(user=names)
    def forget_user(self, user):
        self.team.forget_user(user)
        forget(self.stores, user, Selection(), submitted=stamp())

    @rule(user=names, pick=picks, is_whole=st.booleans())
    def forget_part(self, user, pick, is_whole):
        said, event = self.picked(user, pick)
        if said:
            message = None if is_whole else event["messages"][0]["id"]
            self.team.forget(user, said, said.texts[: None if is_whole else 1])
            forget(self.stores, user, Selection(event_id=event["id"], message_id=message), submitted=stamp())

    @rule(user=names)
    def advance(self, user):
        self.team.generations[user] += 1
        assert advance(self.stores, user, now=0) == self.team.generations[user]

    @rule()
    def reopen(self):
        self.stores.close()
        self.stores = open_stores(self.folder, exploration_rate=0)

    @invariant()
    def holds_what_the_reference_does(self):
        for user in NAMES:
            held = [
                ([one["content"] for one in event["messages"]], event.get("author", {}).get("user"))
                for event in self.stored(user)
            ]
            assert sorted(held) == sorted((said.texts, said.author) for said in self.team.held[user])
            model = self.team.graph(user)
            for word in WORDS:
                assert neighbours(self.stores, word, user) == pytest.approx(model.neighbours(word))

    @rule(user=names, shared=others, word=st.sampled_from(WORDS))
    def recall(self, user, shared, word):
        named = [said for name in (user, *shared) for said in self.team.held[name]]
        allowed = set(re.findall(r"mark\d+x", str([said.texts for said in named])))
        call, asked = (
            Call(self.stores, MODELS, stamp(), Random(0), True),
            {"query": word, "user": user, "shared": shared},
        )
        found = recall.recall(call, recall.RecallRequest(**asked, semantic_results=100))
        block = recall.build_context(call, recall.ContextRequest(**asked))
        assert allowed.issuperset(re.findall(r"mark\d+x", str([found, block])))
        shown = [one["text"] for one in found["episodes"]]
        assert len(shown) == len(set(shown))
        assert {
            text for said in self.team.held[user] if not said.author for text in said.texts if word in text
        } <= set(shown)

    def teardown(self):
        if hasattr(self, "stores"):
            for user in NAMES:
                self.recall(user, [], WORDS[0])
            self.stores.close()
            shutil.rmtree(self.folder)


TestEngine = Engine.TestCase
TestEngine.settings = settings(max_examples=25, stateful_step_count=40, phases=[Phase.generate])

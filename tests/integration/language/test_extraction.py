import itertools
import string

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from producer.contract.events import accept
from resonance_worker.language.concepts.pipeline import Pipeline
from resonance_worker.language.reader import Language
from resonance_worker.rules.parameters import Lexicon
from resonance_worker.settings import load_model_settings

LEXICON = Lexicon()
FILLER = "The committee reviewed the budget for the harbour and the museum.\n\n"


class Lengths:
    def embed(self, texts):
        return [[1.0, len(text)] for text in texts]


@pytest.fixture(scope="module")
def quick():
    return Language(Lengths(), cache_dir=load_model_settings().cache_dir)


def exchange(asked, answered="", **fields):
    return accept({"user_input": asked, "agent_response": answered, **fields})


def extract(language, event, lexicon=LEXICON):
    return language.extract([event], lexicon)[0]


def test_the_first_exchange_links_shollublip_to_elephant(memory):
    counts = memory.remember_interaction("Tell me about Shollublip", "Shollublip is an elephant")
    memory.increment_generation()
    assert (counts["concepts_found"], counts["associations_created"]) == (2, 1)
    assert memory.recall("elephants")["associations"] == {
        "elephant": [("shollublip", pytest.approx(0.090, abs=0.001))]
    }


@pytest.mark.parametrize("recital", ["{names}", "I recall that elephants go with {names}."])
def test_an_agent_that_recites_its_context_strengthens_nothing(memory, recital):
    memory.remember_interaction("Shollublip is an elephant who studies data science and justice", "")
    before = memory.stats()["activations"]
    for _ in range(5):
        context = memory.recall("Tell me about elephants")
        names = ", ".join(name for name, _ in context["associations"]["elephant"])
        memory.remember_interaction("Tell me about elephants", recital.format(names=names), context=context)
    assert memory.stats()["activations"] == before == 6


def test_messages_are_never_read_as_one_text(quick):
    found = extract(quick, exchange("Tell me about Shollublip", "Shollublip likes coffee"))
    assert [reading.concepts for reading in found.readings] == [["shollublip"], ["shollublip", "coffee"]]


def test_an_events_extraction_does_not_depend_on_its_batch(language):
    events = [
        exchange("I love jazz", FILLER * 3),
        exchange("", "```\nx\n```"),
        exchange("Tea?", "With ginger."),
    ]
    assert language.extract(events, LEXICON) == [extract(language, event) for event in events]


def test_an_imported_event_counts_its_own_pairs(quick):
    assert extract(quick, exchange("tea and ginger", pairs=[["b", "a"]])).pairs == [("a", "b")]
    assert extract(quick, exchange("tea and ginger", pairs=[])).pairs == []


def test_a_system_prompt_can_be_found_but_strengthens_nothing(quick):
    messages = [
        {"role": "system", "content": "You sell bicycles"},
        {"role": "user", "content": "tea or coffee"},
    ]
    found = extract(quick, accept({"messages": messages}))
    assert found.pairs == [("coffee", "tea")]
    assert found.readings[0].passages
    assert found.readings[0].terms


def test_findings_come_from_the_user_alone_and_from_anywhere_in_a_long_message(language):
    found = extract(language, exchange(FILLER * 40 + "I love jazz.", "I love puzzles."))
    assert [(finding.message, finding.details["item"]) for finding in found.findings] == [(0, "jazz")]


@pytest.mark.parametrize("separator", [", ", " ", "\n"])
def test_two_thousand_nouns_stay_within_the_cap(quick, separator):
    letters = itertools.product(string.ascii_lowercase, repeat=3)
    text = separator.join(f"{''.join(start)}ium" for start in itertools.islice(letters, 2000))
    assert len(extract(quick, exchange(text), Lexicon(max_pairs=80)).pairs) == 80


def test_late_in_a_long_answer_only_what_concerns_the_question_is_read(quick):
    answer = FILLER * 100 + "Otters use tools.\n\nElephants eat acacia.\n\n" + FILLER * 100
    found = extract(quick, exchange("What do elephants eat?", answer))
    assert ("acacia", "elephant") in found.pairs
    assert "otter" not in found.concepts


def test_of_a_megabyte_that_repeats_itself_the_models_read_a_little(quick, monkeypatch):
    text = "Zorvane keeps bees.\n\n" + FILLER * 15_000 + "The spare key is under the flowerpot."
    tagged, tag = [], Pipeline.tag
    monkeypatch.setattr(
        Pipeline, "tag", lambda self, texts: tag(self, (tagged.append(t) or t for t in texts))
    )
    reading = extract(quick, exchange(text)).readings[0]
    assert sum(map(len, tagged)) < 20_000
    assert {"zorvane", "flowerpot"} <= set(reading.concepts)
    first, last = reading.passages
    assert (first.start, last.end) == (0, len(text))


def test_a_passage_carries_the_vector_of_its_text_under_its_speakers_name(language):
    event = accept({"messages": [{"role": "user", "name": "Ana", "content": "The ferry is late"}]})
    (passage,) = extract(language, event).readings[0].passages
    assert np.frombuffer(passage.vector, "<f2") == pytest.approx(
        language.embed(["Ana: The ferry is late"])[0], abs=1e-3
    )


PIECES = [
    *"\n\n  -_.`*#|'(",
    "```",
    "C#",
    "Bank of England",
    "tea",
    "k8s",
    "猫",
    "İ",
    "ﬁ",
    "é",
    "\r",
    "\u2028",
    "1",
]


@settings(max_examples=60)
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=25).map("".join))
def test_any_text_gives_well_formed_concepts(quick, text):
    lexicon = Lexicon(protected_terms=("k8s", "猫", "tea tea", "(", "_"))
    found = extract(quick, exchange(text), lexicon)
    names = found.concepts + [name for spellings in quick.query_concepts(text, lexicon) for name in spellings]
    assert all(name == name.lower() and name.split() == [name] for name in names)

import gc
import logging
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from resonance import FolderLockedError, InvalidInputError, MismatchError, ResonanceError, ResonanceMemory
from resonance_worker.journal.lock import FolderLock
from tests.support.extractions import files_holding
from tests.support.service import wait_until


def texts(memory, query, **options):
    return [episode["text"] for episode in memory.recall(query, **options)["episodes"]]


def test_the_first_example(memory):
    found = memory.remember_interaction("Tell me about Shollublip", "Shollublip is an elephant")
    assert found == {"concepts_found": 2, "associations_created": 1}
    assert (memory.increment_generation(), memory.get_generation()) == (1, 1)
    result = memory.recall("elephants")
    assert result["concepts"] == ["elephant"]
    assert result["associations"] == {"elephant": [("shollublip", pytest.approx(0.090, abs=0.001))]}
    assert result["semantic_context"] == ["Tell me about Shollublip\nShollublip is an elephant"]
    assert (result["generation"], result["degraded"]) == (1, None)


def test_a_pair_counts_only_in_events_that_mention_both(memory):
    memory.remember_interaction("Tell me about Shollublip", "Shollublip is an elephant")
    memory.remember_interaction("What does Sholluplip do?", "Shollublip dispenses justice")
    around = dict(memory.recall("Shollublip")["associations"]["shollublip"])
    assert (around["elephant"], around["justice"]) == (0.1, 0.1)


def test_a_repeated_event_is_remembered_once(memory):
    event = {"id": "e1", "messages": [{"role": "user", "content": "I moved to Lisbon with my dog"}]}
    memory.remember(event)
    before = memory.stats()
    assert memory.remember_many([event, event]) == [{"concepts_found": 0, "associations_created": 0}] * 2
    assert memory.stats() == before


@pytest.mark.parametrize("as_block", [False, True])
def test_an_agent_that_repeats_its_context_strengthens_nothing(memory, as_block):
    memory.remember_interaction("Tell me about Shollublip", "Shollublip is an elephant")
    for _ in range(50):
        context = memory.context("Shollublip") if as_block else memory.recall("Shollublip")
        memory.remember_interaction("Go on", "Shollublip is an elephant", context=context)
    assert memory.recall("elephant")["associations"] == {"elephant": [("shollublip", 0.1)]}


def test_extraction_can_be_inspected(memory):
    assert memory.extract_concepts("Elephants eat bananas") == ["elephant", "banana"]
    assert memory.extract_concept_pairs("Elephants eat bananas") == [("banana", "elephant")]
    assert memory.extract_concepts("") == []


def test_every_constructor_argument_and_the_default_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(logging.getLogger("resonance_worker"), "level", logging.NOTSET)
    arguments = {"exploration_rate": 0.3, "min_strength": 0.05, "max_strength": 0.9, "decay_rate": 0.02}
    places = {"graph_path": "./my_graph", "chroma_path": "./my_chroma", "chroma_collection_name": "my_memory"}
    with ResonanceMemory(**places, **arguments, spacy_model="en_core_web_sm", debug=True) as memory:
        memory.remember_interaction("Tell me about elephants", "Elephants are large mammals...")
        assert {name: getattr(memory, name) for name in arguments} == arguments
    ResonanceMemory().close()
    assert sorted(path.name for path in tmp_path.iterdir()) == ["my_chroma", "my_graph", "resonance_memory"]
    assert (len(list(tmp_path.glob("my_chroma/*/chroma.sqlite3"))), list(tmp_path.glob("my_graph/vec*"))) == (
        1,
        [],
    )


@pytest.mark.parametrize(
    ("preset", "expected"),
    [
        ("personal_assistant", (0.2, 0.005, 0.15)),
        ("customer_support", (0.1, 0.02, 0.1)),
        ("research", (0.35, 0.01, 0.05)),
    ],
)
def test_a_preset_is_saved_in_the_folder(tmp_path, preset, expected):
    ResonanceMemory(tmp_path, preset=preset).close()
    with ResonanceMemory(tmp_path) as memory:
        assert (memory.exploration_rate, memory.decay_rate, memory.min_strength) == expected


def test_setting_a_parameter_as_an_attribute_takes_effect(memory):
    memory.remember_interaction("Tell me about Shollublip", "Shollublip is an elephant")
    memory.min_strength = 0.5
    assert not memory.recall("elephant")["associations"].get("elephant")


@pytest.mark.parametrize(
    ("arguments", "error"),
    [
        ({"decay_rate": -1}, InvalidInputError),
        ({"preset": "x"}, InvalidInputError),
        ({"decay": 1}, TypeError),
    ],
)
def test_a_bad_argument_is_named_and_makes_no_folder(tmp_path, arguments, error):
    with pytest.raises(error, match=next(iter(arguments))):
        ResonanceMemory(tmp_path / "m", **arguments)
    assert list(tmp_path.iterdir()) == []


def test_memories_never_share_an_index_even_when_one_is_a_copy(tmp_path):
    shared = {"chroma_path": tmp_path / "chroma", "chroma_collection_name": "same"}
    with ResonanceMemory(tmp_path / "a", **shared) as first:
        first.remember_interaction("I keep bees", "")
    shutil.copytree(tmp_path / "a", tmp_path / "b")
    with (
        ResonanceMemory(tmp_path / "a", **shared) as first,
        ResonanceMemory(tmp_path / "b", **shared) as second,
    ):
        first.remember_interaction("My bees swarmed", "")
        second.remember_interaction("My bees sleep", "")
        assert first.flush() and second.flush()
        assert set(texts(first, "bees")) == {"I keep bees", "My bees swarmed"}
        assert set(texts(second, "bees")) == {"I keep bees", "My bees sleep"}
    assert len(list((tmp_path / "chroma").iterdir())) == 2


def test_a_folder_opened_twice_in_a_process_is_shared(memory):
    with ResonanceMemory(memory.graph_path) as second:
        second.remember_interaction("I keep bees", "")
    assert texts(memory, "bees") == ["I keep bees"]
    with pytest.raises(ResonanceError, match="closed"):
        second.stats()


def test_a_second_process_is_told_who_holds_the_folder(memory):
    code = "import sys, resonance; resonance.ResonanceMemory(sys.argv[1])"
    ran = subprocess.run([sys.executable, "-c", code, memory.graph_path], capture_output=True, text=True)
    assert f"is open in process {os.getpid()}" in ran.stderr


def test_a_memory_that_is_dropped_lets_go_of_its_folder(tmp_path):
    def is_free():
        try:
            FolderLock(tmp_path).release()
        except FolderLockedError:
            return False
        return True

    ResonanceMemory(tmp_path).remember_interaction("I keep bees", "")
    gc.collect()
    wait_until(is_free)
    with ResonanceMemory(tmp_path) as memory:
        assert texts(memory, "bees") == ["I keep bees"]


def test_a_folder_deleted_while_open_starts_empty(memory):
    memory.remember_interaction("I keep bees", "")
    shutil.rmtree(memory.graph_path)
    with ResonanceMemory(memory.graph_path) as fresh:
        assert fresh.stats()["events"] == 0


def test_threads_can_share_a_memory(memory):
    def turn(number):
        memory.remember_interaction(f"Hive {number} has honey", "Bees make honey")
        return memory.recall("honey")["degraded"]

    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(turn, range(24))) == {None}
    assert (memory.stats()["events"], memory.recall("bee")["associations"]["bee"][0][1]) == (24, 1.0)


def test_a_refused_event_is_named_and_those_before_it_are_kept(memory):
    with pytest.raises(InvalidInputError, match="Event 1"):
        memory.remember_many([{"user_input": "a", "agent_response": "b"}, {"messages": 3}])
    assert memory.stats()["events"] == 1


def test_forgetting_leaves_no_bytes(memory):
    memory.remember_interaction("My sons are called Zorvane and Tam", "Zorvane has asthma")
    memory.remember_interaction("I keep bees", "Bees make honey")
    memory.flush()
    assert memory.forget("default", concept="ZORVANE")["messages"] == 2
    assert (files_holding(memory.graph_path, "zorvane"), memory.stats()["events"]) == ([], 1)


def test_a_concept_is_forgotten_in_any_number_but_not_by_one_of_its_words(memory):
    memory.remember_interaction("The elephant sleeps", "My car is blue")
    assert memory.forget("default", concept="red car")["messages"] == 0
    assert memory.forget("default", concept="elephants")["messages"] == 1


class Letters:
    def embed(self, texts):
        return np.array([[text.count(letter) + 0.1 for letter in "abcdefgh"] for text in texts])


def test_another_embedder_is_refused_until_a_rebuild(tmp_path):
    with ResonanceMemory(tmp_path) as memory:
        memory.remember_interaction("I keep bees", "Bees make honey")
        before = memory.stats()
    with pytest.raises(MismatchError, match=r"MiniLM.*384.*Letters.*resonance rebuild"):
        ResonanceMemory(tmp_path, embedder=Letters())
    with ResonanceMemory(tmp_path, embedder=Letters(), rebuild=True) as memory:
        assert (memory.stats(), texts(memory, "honey")[0]) == (before, "Bees make honey")
        assert memory._call("verify", {})["ok"]


def test_a_rebuild_applies_a_new_lexicon_to_old_events(tmp_path):
    with ResonanceMemory(tmp_path) as memory:
        memory.remember_interaction("I keep bees", "Bees make honey")
    with ResonanceMemory(tmp_path, aliases={"bee": "insect"}, rebuild=True) as memory:
        assert memory.recall("honey")["associations"] == {"honey": [("insect", 0.1)]}

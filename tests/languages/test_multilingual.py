"""The multilingual setting on its real model. `make test-languages` runs this, with torch."""

import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch

from benchmarks.languages.__main__ import MULTILINGUAL
from benchmarks.languages.cases import people
from benchmarks.languages.scoring import ask, figures
from producer.contract.errors import InvalidInputError
from resonance import MismatchError, Producer, ResonanceMemory
from resonance_worker.language.calibration import DEFAULT_CLOSENESS, calibrate
from resonance_worker.language.local_embedder import is_at_hand
from resonance_worker.language.onnx_embedder import local_file
from resonance_worker.language.reader import Language
from tests.support.deployment import Deployment
from tests.support.service import service_settings

FACTS = [
    "Mi hermano arregla relojes antiguos en su taller.",
    "Unsere Tochter spielt seit einem Jahr Geige.",
    "私は毎朝、駅まで自転車で行きます。",
]


@pytest.fixture(scope="module")
def multilingual(tmp_path_factory):
    with ResonanceMemory(tmp_path_factory.mktemp("languages"), embedder=MULTILINGUAL, seed=0) as opened:
        yield opened


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return Language(MULTILINGUAL, cache_dir=tmp_path_factory.mktemp("cache"))


@pytest.mark.parametrize("size", ["small", "crowded"])
def test_held_out_questions_meet_their_targets(multilingual, size):
    asked = people("held-out", crowded=size == "crowded")
    found = figures([one for person in asked for one in ask(multilingual, person, size + person.name)])
    assert (found.questions, found.unrelated) == (90, 60)
    assert found.recall_at_5 >= 0.85
    assert found.empty >= 0.8
    assert found.in_block >= 0.6


def test_a_note_is_found_across_languages_and_only_when_it_is_asked_for(multilingual):
    multilingual.add_note("Es alérgica a los frutos secos", user="notes")
    assert "frutos secos" in multilingual.context("Is she allergic to nuts?", user="notes")
    assert multilingual.context("Wann fährt der nächste Bus?", user="notes") == ""


def test_an_english_memory_moves_to_the_setting_by_a_rebuild(tmp_path):
    with ResonanceMemory(tmp_path) as before:
        for fact in [*FACTS, "I love green tea."]:
            before.remember_interaction(fact, "OK")
    with pytest.raises(MismatchError, match="rebuild"):
        ResonanceMemory(tmp_path, embedder=MULTILINGUAL)
    with ResonanceMemory(tmp_path, embedder=MULTILINGUAL, rebuild=True, exploration_rate=0) as after:
        assert after.recall("How do I get to the station?")["episodes"][0]["text"] == FACTS[2]
        assert "駅" in dict(after.recall("自転車はどこ？")["associations"]["自転車"])
        assert "green tea" in after.recall("Which tea do I love?")["notes"][0]["content"]


def test_the_service_needs_only_the_variable(tmp_path):
    with Deployment(service_settings(tmp_path / "data", embedder=MULTILINGUAL)) as service:
        with Producer(url=service.settings.store_address, timeout=60) as memory:
            receipts = [memory.remember_interaction(fact, "OK") for fact in FACTS]
            block = memory.context(
                "Which instrument does our daughter play?", after=receipts[-1], timeout=120
            )
            assert "Geige" in block and "自転車" not in block
            assert memory.context("¿Cuál es la contraseña del router?", strict=True) == ""
        assert "Loading weights" not in service.log


def test_the_end_of_a_long_passage_is_read(model):
    opening = "Hoy hemos hablado de muchas cosas distintas. " * 16
    assert not np.allclose(*model.embed([opening + "Tengo un perro.", opening + "Odio el queso."]), atol=1e-3)


def test_threads_get_one_threads_vectors_and_leave_torch_as_it_was(model):
    threads = torch.get_num_threads()
    together = model.embed(FACTS * 8)
    with ThreadPoolExecutor(4) as pool:
        alone = np.concatenate(list(pool.map(lambda fact: model.embed([fact]), FACTS * 8)))
    assert alone == pytest.approx(together, abs=1e-5)
    assert torch.get_num_threads() == threads


def test_a_folder_holds_the_model_as_well_as_the_hub(model, tmp_path):
    expected = model.embed(FACTS)
    assert is_at_hand(MULTILINGUAL)
    folder = shutil.copytree(local_file(MULTILINGUAL, "modules.json").parent, tmp_path / "model")
    assert Language(folder, cache_dir=tmp_path).embed(FACTS) == pytest.approx(expected, abs=1e-5)
    with pytest.raises(InvalidInputError, match="ONNX"):
        Language(tmp_path, cache_dir=tmp_path).embed(FACTS)


def test_the_default_embedder_runs_on_the_tokenizers_that_the_extra_brings(tmp_path):
    language = Language(cache_dir=tmp_path)
    assert language.embed(["word " * 1000]).shape == (1, 384)
    assert DEFAULT_CLOSENESS / calibrate(language.embed).stretch == pytest.approx(0.325, abs=0.01)

"""The bars and the concepts under embedders other than the default. tests/languages has a real one."""

import numpy as np
import pytest

from benchmarks.recall_data import chats
from producer.contract.errors import UnavailableError
from resonance import ResonanceMemory
from resonance_worker.language.calibration import calibrate
from resonance_worker.language.reader import Language
from resonance_worker.rules.parameters import Lexicon

CLOCKS = "My brother repairs old clocks."
TRANSLATED = {"Мой брат чинит старые часы.": CLOCKS, "Mein Bruder repariert alte Uhren.": CLOCKS}


class Narrow:
    """The default model with its cosines squeezed between 0.8 and 1, as E5's and BGE's are."""

    def __init__(self, language):
        self._language = language

    def embed(self, texts):
        return np.pad(self._language.embed(texts), ((0, 0), (0, 1)), constant_values=2)


class Translating(Narrow):
    is_down = False

    def embed(self, texts):
        if self.is_down:
            raise UnavailableError("The embedder is away.")
        return super().embed([TRANSLATED.get(text, text) for text in texts])


@pytest.fixture(scope="module")
def narrow(tmp_path_factory, language):
    with ResonanceMemory(tmp_path_factory.mktemp("narrow"), embedder=Narrow(language)) as opened:
        yield opened


def test_the_bar_follows_the_embedders_scale(narrow):
    home = chats()[0]
    narrow.remember_many(home.events)
    quoted = {one: narrow.context_block(one.query)["message_ids"] for one in home.questions}
    answered = [bool(one.evidence.intersection(ids)) for one, ids in quoted.items() if one.evidence]
    assert np.mean(answered) >= 0.85
    assert {tuple(ids) for one, ids in quoted.items() if not one.evidence} == {()}


def test_the_bar_for_notes_follows_it_too(narrow):
    narrow.add_note("Is allergic to peanuts", user="notes")
    assert narrow.recall("Which foods give me an allergy?", user="notes")["notes"]
    assert not narrow.recall("Who won the election?", user="notes")["notes"]


def test_high_cosines_do_not_pass_for_reading_other_languages(language):
    assert not calibrate(Language(Narrow(language), cache_dir=None).embed).is_multilingual
    assert not calibrate(language.embed).is_multilingual


@pytest.mark.parametrize(
    ("text", "concepts"),
    [
        ("Mi galgo y la gata de Ana. Enhorabuena.", ["galgo", "gata", "ana", "enhorabuena"]),
        ("Unser Kater Moritz ist auf dem Dach. I love green tea.", ["kater", "moritz", "dach", "green_tea"]),
        ("私は新しいカメラで富士山を撮りました。", ["カメラ", "富士山"]),
        ("Je suis sur l'ordinateur de mon frère", ["ordinateur", "frère"]),
        ("Wir haben das auf K8s", ["kubernetes"]),
        ("Large mammals at the Bank of England", ["mammal", "bank_of_england"]),
    ],
)
def test_a_multilingual_embedder_brings_each_languages_stop_words(language, text, concepts):
    reader, lexicon = (
        Language(Translating(language), cache_dir=language._cache_dir),
        Lexicon(aliases={"k8s": "Kubernetes"}),
    )
    assert reader.concepts(text, lexicon) == concepts
    assert set(concepts) <= {name for names in reader.query_concepts(text, lexicon) for name in names}


@pytest.mark.parametrize("is_multilingual", [True, False])
def test_the_english_finders_pass_over_other_languages(language, tmp_path, is_multilingual):
    with ResonanceMemory(tmp_path, embedder=Translating(language) if is_multilingual else None) as memory:
        for text in (
            "Me han puesto una multa de noventa euros por aparcar en doble fila.",
            "No puedo comer marisco, se me hincha la garganta.",
            "No soporto el cilantro, me sabe a jabón.",
            "Son muy duras. Mucho ánimo para ella.",
        ):
            memory.remember_interaction(text, "Vaya.")
        assert memory.search_notes() == []
        assert memory.context("ok") == ""
        memory.remember_interaction("Gracias por todo. From now on, answer in metric units.", "I will.")
        assert "metric" in memory.context("ok")


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("Call me Ana de la Vega.", "Ana"),
        ("whenever u answer put a tldr on top", "tldr"),
        ("Always sign off with un abrazo de la familia.", "abrazo"),
    ],
)
def test_a_few_foreign_words_do_not_hide_an_english_note(tmp_path, text, kept):
    with ResonanceMemory(tmp_path) as memory:
        memory.remember_interaction(text, "I will.")
        assert any(kept in note["content"] for note in memory.search_notes())


def test_a_foreign_query_is_answered_by_keyword_while_the_embedder_is_away(language, tmp_path):
    embedder = Translating(language)
    with ResonanceMemory(tmp_path, embedder=embedder) as memory:
        memory.remember_interaction("The Router is in the attic", "Noted.")
        embedder.is_down = True
        found = memory.context_block("Wo ist der Router?")
    assert "attic" in found["context"] and "unavailable" in found["degraded"]

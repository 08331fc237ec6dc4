import pytest

from resonance_worker.language.foreign import language_of
from resonance_worker.language.stop_words import without_stop_words


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("Mi hermano arregla relojes antiguos", "es"),
        ("¿Dónde vivo?", "es"),
        ("No me gusta la casa", "es"),
        ("Was mache ich in Köln?", "de"),
        ("Wann ist mein Termin", "de"),
        ("新しいパソコンはMacBook Airにしました", "ja"),
        ("Je ne mange pas de viande", "fr"),
        ("Eu não tenho carro", "pt"),
        ("Mio fratello è un medico", "it"),
        ("Mijn broer heeft een hond", "nl"),
        ("Мой брат чинит старые часы", "ru"),
        ("I love green tea", "en"),
        ("Call me Sam", "en"),
        ("We flew to Los Angeles and then to Las Vegas", "en"),
        ("My son has a pet rat", "en"),
        ("The sign said ありがとう on the door", "en"),
        ("Kubernetes", None),
        ("12:30", None),
        ("", None),
    ],
)
def test_a_texts_language_is_told_by_its_script_and_its_common_words(text, language):
    assert language_of(text) == language


@pytest.mark.parametrize(
    ("text", "language", "words"),
    [
        ("Dónde está mi pedido ES-4471", "es", ["pedido", "ES-4471"]),
        ("Wie heißt unser Kater", "de", ["Kater"]),
        ("私の新しいカメラの型番はZX-4471ですか", "ja", ["カメラ", "型番", "ZX-4471"]),
    ],
)
def test_stop_words_go_and_identifiers_stay_whole(text, language, words):
    assert without_stop_words(text, language).split() == words

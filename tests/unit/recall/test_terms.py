import pytest
from hypothesis import given
from hypothesis import strategies as st

from resonance_worker.language.terms import LONGEST_TERM, terms


@pytest.mark.parametrize(
    ("written", "asked"),
    [
        ("Köln", "koln"),
        ("Straße", "STRASSE"),
        ("Tromsø", "tromso"),
        ("ＡＢＣ１２", "abc12"),
        ("Ana’s", "Ana"),
        ("elephants", "elephant"),
        ("bought", "buying"),
        ("children", "child"),
        ("ZX-4471", "zx4471"),
        ("ZX4471", "4471"),
        ("config.load_user_file()", "loadUserFile"),
        ("parseHTTPHeader", "http header"),
        ("e-mail", "email"),
        ("1,250", "1250"),
        ("我的猫叫豆腐", "豆腐"),
        ("我的猫叫豆腐", "猫"),
        ("iPhone手机", "iphone"),
        ("ฉันชอบแมวมาก", "แมว"),
        ("मुझे हिन्दी पसंद है", "हिन्दी"),
        ("Привет, МИР", "мир"),
    ],
)
def test_other_spellings_of_a_word_are_found(written, asked):
    assert terms(asked)
    assert set(terms(asked)) <= set(terms(written))


@pytest.mark.parametrize(("one", "other"), [("c++", "c#"), ("LH400", "LH401"), ("3.14", "31.4")])
def test_near_identifiers_stay_apart(one, other):
    assert terms(one)[0] not in terms(other)


def test_function_words_and_punctuation_give_no_terms():
    assert terms("It's what they didn't do, and... *why*?") == []


@given(st.text())
def test_any_text_gives_short_terms_with_no_space_or_quote(text):
    for term in terms(text + "x" * 500):
        assert 0 < len(term) <= LONGEST_TERM
        assert term.split() == [term]
        assert '"' not in term

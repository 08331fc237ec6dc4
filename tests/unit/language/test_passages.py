import pytest
from hypothesis import given
from hypothesis import strategies as st

from resonance_worker.language.passages import MAX_CHARACTERS, MAX_PIECES, embedded_text, split


def parts(text):
    return [text[start:end] for start, end in split(text)]


def test_a_short_message_is_one_passage_and_a_blank_one_is_none():
    assert parts("  I moved to Lisbon.\n") == ["I moved to Lisbon."]
    assert parts(" \n\t") == []


@given(st.lists(st.tuples(st.text(max_size=12), st.integers(1, 300)), max_size=8))
def test_passages_hold_all_of_the_text_in_order(runs):
    text = "".join(piece * times for piece, times in runs)
    found = parts(text)
    assert "".join("".join(found).split()) == "".join(text.split())
    assert all(0 < len(part) <= MAX_CHARACTERS for part in found)


@pytest.mark.parametrize(
    "unit", ["The ferry leaves at dawn. ", "One line\nof two. And more\n\n", "猫在睡觉。"]
)
def test_passages_end_where_the_text_does(unit):
    assert all(part.endswith(unit.strip()) for part in parts(unit * 200))


@pytest.mark.parametrize("unit", ["猫", "{}", "1,"])
def test_text_with_a_token_for_each_character_gets_short_passages(unit):
    assert max(map(len, parts(unit * 2000))) <= MAX_PIECES


def test_the_embedder_reads_the_speakers_name_and_no_decoration():
    assert embedded_text("**Tea** | ──── | ginger", "Ana").split() == ["Ana:", "Tea", "ginger"]
    assert embedded_text("-----") == "-----"

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from producer.contract.times import parse_time
from resonance_worker.context.quoting import quoted
from resonance_worker.language.sentences import sentences
from resonance_worker.recall.lexical import is_identifier
from resonance_worker.recall.query import read_query
from resonance_worker.recall.style import style_of


def read(text, *speakers):
    return read_query(text, at=parse_time("2024-03-10"), speakers=speakers)


def test_speakers_and_dates_are_taken_out_of_the_topic():
    query = read("What did Bo say of ana's garden last week?", "Ana Silva", "Bo", "Cy")
    assert query.speakers == ["Bo", "Ana Silva"]
    assert query.topic == "What did say of garden ?"
    assert len(query.periods) == 1


def test_a_query_that_is_only_a_name_keeps_it():
    assert read("Ana", "Ana").terms == ["ana"]


def test_a_name_that_is_a_common_word_needs_its_capital():
    assert read("What will happen?", "Will").speakers == []
    assert read("Where does Will live?", "Will").speakers == ["Will"]
    assert read("mark it as done", "Mark", "(", " ").terms == ["mark"]


@pytest.mark.parametrize(
    ("text", "cues"),
    [
        ("When did I move?", {"time", "self"}),
        ("Which one did you pick for my trip?", {"name", "assistant"}),
        ("Can you help with my garden?", {"self", "advice"}),
        ("How do I prune it?", {"instructions"}),
        ("garden shed", {"bare"}),
    ],
)
def test_wording_says_what_kind_of_answer_is_wanted(text, cues):
    assert read(text).cues == cues


def test_quantities_are_not_identifiers():
    assert all(map(is_identifier, ["zx4471", "88213", "kx9plm", "2.14.1"]))
    assert not any(map(is_identifier, ["2023", "1000", "500g", "21st", "19.99", "42", "word"]))


def test_manner_is_judged_text_by_text():
    worded = style_of(
        ["Yesterday I finally visited Oslo and Bergen. We", "walked three miles, right?", "", "猫？"]
    )
    assert worded.recounts.tolist() == [1, 0, 0, 0]
    assert worded.names.tolist() == [2, 0, 0, 0]
    assert worded.numbers.tolist() == [0, 1, 0, 0]
    assert worded.ends_asking.tolist() == [0, 1, 0, 1]


@given(st.text(st.sampled_from('<>"\\\n\r\x85\u2028\u202e\U000e0041a猫') | st.characters(codec="utf-8")))
def test_a_quotation_is_one_line_with_no_tag_and_reads_back(text):
    line = quoted(text)
    assert json.loads(line) == text
    assert line.splitlines() == [line]
    assert not set(line) & set("<\u202e\U000e0041")


@given(st.text("ab AB1.?!\n-*#`:,é好。", max_size=600), st.integers(40, 300))
def test_sentences_hold_all_of_a_text_and_keep_within_the_length(text, longest):
    parts = [text[one.start : one.stop] for one in sentences(text, longest=longest)]
    assert "".join("".join(parts).split()) == "".join(text.split())
    assert all(0 < len(part) <= longest for part in parts)


@pytest.mark.parametrize(
    "whole", ["Dr. Amara Okafor", "3.75 million", "will not renew", "J. R. Hartley", "12,500.50"]
)
@pytest.mark.parametrize("before", range(14))
def test_no_cut_falls_inside_a_name_a_number_or_a_negation(whole, before):
    text = f"We {'later ' * before}heard {whole} {'said again ' * 12}today"
    assert any(whole in text[one.start : one.stop] for one in sentences(text, longest=100))


def test_a_sentence_that_points_back_needs_the_one_before():
    text = "I have a Brompton and a Dahon. Which of these is lighter? I cycle a lot these days."
    assert [one.antecedent for one in sentences(text)] == [None, 0, None]

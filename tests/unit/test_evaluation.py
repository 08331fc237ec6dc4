import pytest

from resonance_worker.evaluation import evidence_recall, missing_needs, needs_carried

NEED = "one two three four five six seven eight nine ten"


def test_evidence_counts_only_among_the_first_k():
    assert evidence_recall(["a", "b", "c", "d"], ["x", "b", "a", "c"], 3) == 0.5


def test_a_repeated_id_counts_once():
    assert evidence_recall(["a", "a", "b"], ["a", "a"], 10) == 0.5


def test_six_of_eight_runs_carry_a_need_and_five_do_not():
    assert needs_carried([NEED], "one two three four five six seven eight") == 1
    assert needs_carried([NEED], "one two three four five six seven") == 0
    assert needs_carried([NEED], NEED.replace("five", "V")) == 0


def test_the_share_is_of_needs():
    assert needs_carried(["Lisbon", "Porto", "in May", "June"], "I moved to Lisbon in May") == 0.5
    assert missing_needs(["Lisbon", "Porto"], "I moved to Lisbon") == ["Porto"]


@pytest.mark.parametrize(
    ("need", "block"),
    [
        ("it s due on friday", r"It\u2019s due\non FRIDAY!"),
        ("It’s due on Friday.", "it's due on friday"),
        ("user id", "user_id"),
        (r"C:\new", r'"C:\\new"'),
        ("café", "CAFE\u0301"),
        ("straße", "STRASSE"),
        ("istanbul", "İstanbul"),
        ("step 1 mix", "step 1\ufe0f\u20e3 mix"),
        ("Москве", "Я живу в Москве."),
        ("北京", "我住在北京市。"),
        ("コーヒー", "私はコーヒーが好きです"),
        ("กาแฟ", "ฉันชอบกาแฟมาก"),
        ("दिल्ली में", "मैं दिल्ली में रहता हूँ"),
    ],
)
def test_case_punctuation_escapes_and_script_do_not_hide_a_need(need, block):
    assert needs_carried([need], block) == 1


@pytest.mark.parametrize(
    ("need", "block"),
    [
        ("art", "a party"),
        ("12", "120"),
        ("new york", "york is new"),
        ("京北", "北京"),
        ("दिल", "दाल"),
        ("a", ""),
    ],
)
def test_a_short_need_must_be_there_whole_and_in_order(need, block):
    assert needs_carried([need], block) == 0


def test_nothing_to_look_for_is_an_error_and_not_a_score():
    with pytest.raises(ValueError, match="at least one need"):
        needs_carried([], "text")
    with pytest.raises(ValueError, match="a letter or a digit"):
        needs_carried(["?"], "text")
    with pytest.raises(ValueError, match="evidence"):
        evidence_recall([], ["a"], 1)

import pytest

from resonance_worker.rules.erasure import mentions, phrase


@pytest.mark.parametrize(
    ("concept", "text", "expected"),
    [
        ("Zorvane", "That is ZORVANE's coat", True),
        ("koln", "Wir fahren nach Köln.", True),
        ("data science", "the data_science team", True),
        ("豆腐", "我的猫叫豆腐", True),
        ("c++", "I write C++ at work", True),
        ("c++", "vitamin C helps", False),
        ("মা", "আমার মা ভালো", True),
        ("মা", "আমি মাছ খাই", False),
        ("كتب", "كَتَبَ الولد", True),
        (".NET", "we moved to .NET", True),
        (".NET", "a fishing net", False),
        ("ann", "planning the annual trip", False),
        ("university", "the universe is large", False),
        ("data science", "science needs data", False),
    ],
)
def test_a_mention_is_the_whole_phrase_in_any_case_or_accent(concept, text, expected):
    assert mentions(text, [phrase(concept)]) is expected

"""What is found in a text. The numbers are the published examples and test numbers of their schemes."""

import re

import pytest

from producer import InvalidInputError
from producer.contract.masker import masker

EVERYTHING = masker(personal_data=True)
UNMISTAKABLE = {
    "card": [
        *("4111111111111111", "4111 1111 1111 1111", "5555-5555-5555-4444", "2223 0031 2200 3222"),
        *("3782 822463 10005", "378282246310005", "3056 930902 5904", "6011.1111.1111.1117"),
        *(
            "6205 5000 0000 0000 004",
            "4111\u00a01111\u00a01111\u00a01111",
            "４１１１１１１１１１１１１１１１",
        ),
        "4111 1111\n1111 1111",
    ],
    "iban": [
        *("DE89370400440532013000", "DE89 3704 0044 0532 0130 00", "gb82 west 1234 5698 7654 32"),
        *("FR14 2004 1010 0505 0001 3M02 606", "NO9386011117947", "BE68-5390-0754-7034"),
    ],
    "national_id": [
        *("536-90-4399", "536 90 4399", "AB 12 34 56 C", "AB123456C", "54362315K", "X2482300W"),
        *("390.533.447-05", "RCCMNL83S18D969H", "2 95 10 99 126 111 93", "880320-0016", "131052-308T"),
        *("360426199101010071", "2341 2341 2346", "756.9217.0769.85", "BOXW310820HNERXN09"),
    ],
    "phone": [
        *("+1 415 555 2671", "+14155552671", "+44 (0)20 7946 0958", "+49 30 901820", "0049 30 901820"),
        *(
            "(415) 555-2671",
            "415-555-2671",
            "415.555.2671",
            "1-800-555-0199",
            "020 7946 0958",
            "07911 123456",
        ),
        *("01 42 68 53 00", "06.12.34.56.78", "0171/2345678", "090-1234-5678", "612 34 56 78", "98765 43210"),
        *("(11) 96123-4567", "+44 7700 900123", "+1 (555) 123-4567", "(555) 123-4567", "+91-98765-43210"),
    ],
    "email": [
        *(
            "ana@example.com",
            "Ana.Silva+shop@mail.example.co.uk",
            "o'brien@example.ie",
            "josé@bücher.example",
        ),
        *("bob@corp.local", "ana%40example.com"),
    ],
}
CASES = [(kind, value) for kind, values in UNMISTAKABLE.items() for value in values]
SENTENCES = [
    "{}",
    "Use {}.",
    "Here ({}), thanks",
    "这是{}谢谢",
    '{{"x": "{}"}}',
    "1,{},2",
    "x={}&y=1",
    "'{}'",
]


@pytest.mark.parametrize(("kind", "value"), CASES)
def test_personal_data_is_masked_and_the_words_around_it_stay(kind, value):
    for sentence in SENTENCES:
        for chosen in (masker(personal_data=[kind]), EVERYTHING):
            assert chosen.text(sentence.format(value)) == sentence.format("[masked]")


@pytest.mark.parametrize(
    "marked",
    [
        "My phone number is <4155552671>, or <4155552672>",
        "Call me back on <555-123-4567> about order 4155552671",
        "<4155552671> is my cell",
        "Tel.: <030901820>",
        "Meine Handynummer ist <01712345678>",
        "電話番号は<09012345678>です",
        "my number's <4155552671>",
        "SSN: <536904399>, and her ssn is <078-05-1120>",
        "The phone number for the delivery is <4155552671>, otherwise try <555-123-4567>",
        "CC<4242424242424242>, IBAN<DE89370400440532013000>, <4242_4242_4242_4242>",
        "My BSN is <111222333> and my PESEL <44051401359>",
        "NHS number <943 476 5919>",
        "national insurance number is <qq 12 34 56 c>",
        "<4111 1111 1111 1111> 12/28 123",
        "<4111 1111 1111 1111> 123",
        "Room 2024 <4111 1111 1111 1111>",
        "<4111111111111111> <5555555555554444>",
        "Card for the order: <4111111111111111>",
        "Visa <4222222222222>",
        r"line\n<4111111111111111>\nline",
        "Pay <DE89 3704 0044 0532 0130 00> by Friday",
        "<+1 415 555 2671> 24 hours a day",
        "<415-555-2671>/<415-555-2672>",
        "<020 7946 0958> <020 7946 0959>",
        "Write...<ana@example.com>,<bob@example.com>.",
    ],
)
def test_labels_and_neighbours_are_read(marked):
    assert EVERYTHING.text(re.sub("[<>]", "", marked)) == re.sub("<.*?>", "[masked]", marked)


@pytest.mark.parametrize(
    "text",
    [
        "Order 112-4567890-1234567, order #4155552671 and order number 415-555-2671",
        "My order number is 4111111111111111, invoice INV-2024-000123, ticket 536-90-4399",
        "4111 1111 1111 1112 fails its check, as does DE88 3704 0044 0532 0130 00",
        "Tracking 1Z999AA10123456784, 9400 1000 0000 0000 0000 00 and 123456789012",
        "On 2024-03-14, 14.03.2024, 03/14/2024 10:30, 01-02-2024 1030 or 2024-03-14T09:30:00+01:00",
        "Call me on 2024-03-14, call on 14.03.2024, or call at 10:30",
        "From 1999-2004, in 2021 2022 2023 2024, at 1710408600 or 1710408600000",
        "Versions 3.11.7, 10.0.19045.3803, v2.14.1-20240314 and lodash@4.17.21",
        "It costs $1,299.99, 1 234 567,89 €, €4155552671, +12 000 000 or 1.234.567",
        "192.168.100.200, 37.7749295,-122.4194155 and 0.4111111111111111",
        "ISBN 978-0-306-40615-7, 0-306-40615-2, EAN 4006381333931, ZIP 02134-1234",
        "550e8400-e29b-41d4-a716-446655440000 and commit 9fceb02d0ae598e95dc970b74767f19372d61af8",
        "icon@2x.png, git@github.com:a/b.git, @ana, @app.route, root@localhost and x @ y.T",
        "Flight LH400, error ZX-415-555-2671, 123456789 rows, 4155552671 bytes",
        "I called about 12345678. The graph 1234567 stays",
        "My customer number is 12345678, contact_id: 12345678",
    ],
)
def test_other_numbers_stay(text):
    assert EVERYTHING.text(text) == text


def test_only_the_kinds_asked_for_are_masked():
    text = "ana@example.com 4111111111111111 +14155552671"
    assert masker(personal_data="Email, phone").text(text) == "[masked] 4111111111111111 [masked]"
    assert masker().text(text) == masker(personal_data="off").text(text) == text


def test_fields_label_their_values_and_numbers_and_keys_are_masked_too():
    metadata = {
        "homePhone": "4155552671",
        "phone_number": 4155552671,
        "order_id": 4155552671,
        "paid": [{"with": 4111111111111111, "total": 12.5, "ok": True}],
        "seen": {"ana@example.com": 1, "bob@example.com": 2},
    }
    assert EVERYTHING.json(metadata) == {
        "homePhone": "[masked]",
        "phone_number": "[masked]",
        "order_id": 4155552671,
        "paid": [{"with": "[masked]", "total": 12.5, "ok": True}],
        "seen": {"[masked] 1": 1, "[masked] 2": 2},
    }


@pytest.mark.parametrize(
    "patterns",
    [r"EMP-\d+|\bK\d\b", [r"EMP-\d+", re.compile(r"\bk\d\b", re.I), "x*"], r'["EMP-\\d+", "K\\d"]'],
)
def test_patterns_of_the_caller_are_masked(patterns):
    assert masker(patterns=patterns).text("EMP-123456 has locker K7") == "[masked] has locker **"


def test_the_function_gets_what_the_rest_left():
    assert masker(True, ["email"], None, str.upper).text("to ana@example.com") == "TO [MASKED]"
    assert masker(function="string:capwords").text("a b") == "A B"


@pytest.mark.parametrize("function", [int, lambda text: None])
def test_a_function_that_fails_refuses_the_text_without_quoting_it(function):
    with pytest.raises(InvalidInputError, match="mask_function") as refusal:
        masker(function=function).text("Ana Silva")
    assert "Silva" not in str(refusal.value) and refusal.value.__context__ is None


@pytest.mark.parametrize(
    "wrong",
    [
        *({"personal_data": value} for value in ("cards", ["email", 3], 7)),
        *({"patterns": value} for value in ("(", '["a"', [b"a"], 7)),
        *({"function": value} for value in ("no_such_module:f", "string:digits", "a b", 7)),
    ],
)
def test_a_wrong_choice_is_refused_by_name(wrong):
    with pytest.raises(InvalidInputError, match=f"mask_{next(iter(wrong))}"):
        masker(**wrong)


@pytest.mark.parametrize(
    "piece", ["1", "1 ", "a", "a.", "a@", "@a.", "+", "(0", "call ", "ssn is ", "DE89", "."]
)
def test_a_long_text_of_near_misses_is_finished(piece):
    """A rule that rescanned would take many minutes on one of these."""
    assert EVERYTHING.text(piece * (100_000 // len(piece)) + " ana@example.com").endswith(" [masked]")

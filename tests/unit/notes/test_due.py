import pytest

from producer.contract.times import parse_time
from resonance_worker.language.findings.reminders import take_due

MONDAY_AFTERNOON = parse_time("2023-05-08T13:56:00Z")


@pytest.mark.parametrize(
    ("text", "rest", "due"),
    [
        ("call mom tomorrow", "call mom", "2023-05-09"),
        ("go the day after tomorrow", "go", "2023-05-10"),
        ("pay on Friday at 5pm", "pay", "2023-05-12T17:00:00Z"),
        ("pay on Monday", "pay", "2023-05-15"),
        ("pay next week", "pay", "2023-05-15"),
        ("pay on the 1st", "pay", "2023-06-01"),
        ("pay by 3 May", "pay", "2024-05-03"),
        ("pay on June 2nd, 2025", "pay", "2025-06-02"),
        ("stir in half an hour", "stir", "2023-05-08T14:26:00Z"),
        ("renew in two weeks", "renew", "2023-05-22"),
        ("run at 9am", "run", "2023-05-09T09:00:00Z"),
        ("leave at 5", "leave", "2023-05-08T17:00:00Z"),
        ("ring tomorrow evening at 7:30", "ring", "2023-05-09T19:30:00Z"),
        ("prepare Monday's talk tonight", "prepare Monday's talk", "2023-05-08T20:00:00Z"),
        ("meet at 5 Main Street", "meet at 5 Main Street", None),
        ("pay on 31 February", "pay on 31 February", None),
        ("wake at 29:00", "wake at 29:00", None),
        ("bins every Monday", "bins every Monday", None),
    ],
)
def test_a_due_date_is_taken_out_and_lies_ahead(text, rest, due):
    assert take_due(text, MONDAY_AFTERNOON) == (rest, due)

import pytest

from resonance_worker.language.outright_changes import is_outright, is_personal

ERP = "Our ERP is NetSuite."


@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        (ERP, "We moved our ERP to SAP."),
        (ERP, "FYI, we switched from NetSuite to SAP last week."),
        ("We use NetSuite for ERP", "We’ve finally migrated the ERP from NetSuite to SAP"),
        ("The meeting is on Monday.", "The meeting has been moved to Tuesday."),
        ("My rent is £900.", "My rent was raised to £950."),
    ],
)
def test_a_change_that_names_its_thing_is_outright(earlier, later):
    assert is_outright(earlier, later)


@pytest.mark.parametrize(
    "later",
    [
        "We nearly moved our ERP to SAP.",
        "Have we moved our ERP to SAP?",
        "We moved our CRM to SAP.",
        "We moved our test ERP to SAP.",
        "Our supplier switched from NetSuite to SAP.",
        "We moved our ERP to NetSuite.",
        "We moved our ERP to SAP, then back.",
        "They moved the ERP to SAP.",
        "If it helps, we switched from Xero to SAP.",
    ],
)
def test_what_only_resembles_one_is_not(later):
    assert not is_outright(ERP, later)


@pytest.mark.parametrize(
    ("text", "personal"),
    [
        ("I live in Leeds.", True),
        ("I moved our ERP.", False),
        ("I heard the office moved.", False),
        (ERP, False),
    ],
)
def test_only_what_a_speaker_says_of_themself_is_personal(text, personal):
    assert is_personal(text) == personal

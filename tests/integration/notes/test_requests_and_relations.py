"""Which messages make instructions and relations. None of these is among the examples that were fitted on."""

import pytest

from producer.contract.events import accept
from resonance_worker.rules.parameters import Lexicon


def found_in(language, text, kind):
    (extraction,) = language.extract([accept({"user_input": text, "agent_response": "OK."})], Lexicon())
    return [finding for finding in extraction.findings if finding.kind == kind]


@pytest.mark.parametrize(
    ("text", "condition"),
    [
        ("Going forward, I want every route planned without ferries.", None),
        ("Please stop opening your messages with a compliment.", None),
        ("Please don't ever recommend anything with shellfish in it.", None),
        ("It would help if you always wrote the year in full.", None),
        ("No exclamation marks, ever.", None),
        ("Whenever I ask about bees, say which month it applies to.", "Whenever I ask about bees"),
        ("For any spreadsheet question, give the formula first.", "For any spreadsheet question"),
        ("when i send lyrics tell me the rhyme scheme", "when i send lyrics"),
    ],
)
def test_a_standing_request_is_kept_in_its_own_words(language, text, condition):
    (found,) = found_in(language, text, "instruction")
    assert (found.content, found.details.get("condition")) == (text, condition)


@pytest.mark.parametrize(
    ("text", "contents"),
    [
        (
            "Leave out the greetings. That goes for everything I ask.",
            ["Leave out the greetings. That goes for everything I ask."],
        ),
        ("From now on:\n- answer in French\n- use metric units", ["answer in French", "use metric units"]),
        (
            "The kiln cracked again. From now on, give temperatures in Celsius.",
            ["From now on, give temperatures in Celsius."],
        ),
    ],
)
def test_a_request_is_told_from_the_sentences_around_it(language, text, contents):
    assert [found.content for found in found_in(language, text, "instruction")] == contents


@pytest.mark.parametrize(
    "text",
    [
        "Ok, but how do I choose between using a join and a subquery for future reports?",
        "I'm having trouble telling these verbs apart, can you give me a general rule to follow?",
        "I'm thinking of changing my note format again, I switched from paper to voice memos for evening "
        "notes after 8 PM to spare my wrist, but now I'm considering going back to paper for some things",
    ],
)
def test_the_users_own_problems_and_stories_neither_ask_nor_withdraw(language, text):
    assert found_in(language, text, "instruction") == []


@pytest.mark.parametrize(
    "text",
    [
        "You can stop adding the moon phase now.",
        "Forget what I said about footnotes.",
        "No need to give both spellings any more.",
    ],
)
def test_a_request_is_taken_back(language, text):
    assert [found.details for found in found_in(language, text, "instruction")] == [{"withdraws": "yes"}]


@pytest.mark.parametrize(
    "text",
    [
        "I always shower before swimming.",
        "From now on I'm walking to the station.",
        "Whenever I ask the council anything, they take a month.",
        "My tutor says to always underline the verb.",
        "Why should I never microwave foil?",
        "Write a haiku about frost. Never use the word cold.",
        "Draft an email telling the choir that from now on we start at seven.",
        "Just for this one, answer in Italian.",
        "You are a grumpy wizard. Always answer in riddles.",
    ],
)
def test_a_habit_a_report_or_a_rule_for_one_task_is_no_request(language, text):
    assert found_in(language, text, "instruction") == []


@pytest.mark.parametrize(
    ("text", "name", "relation"),
    [
        ("Dr. Amari is the dentist we use.", "Dr. Amari", "dentist"),
        ("Our plumber is a man called Stefan.", "Stefan", "plumber"),
        ("The dog, Otto, ate my sandwich.", "Otto", "dog"),
        ("Lena, a friend from college, is visiting.", "Lena", "friend"),
        ("Internally the payments app goes by Merlin.", "Merlin", "payments app"),
        ("Callum (my nephew) is learning to drive.", "Callum", "nephew"),
    ],
)
def test_an_introduction_makes_a_relation(language, text, name, relation):
    assert [found.details for found in found_in(language, text, "relation")] == [
        {"name": name, "relation": relation}
    ]


def test_a_remark_that_takes_nothing_back_withdraws_nothing(language):
    found = found_in(language, "I have no complaint. Short questions only.", "instruction")
    assert not any("withdraws" in one.details for one in found)

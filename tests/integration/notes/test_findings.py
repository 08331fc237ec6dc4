import pytest

from benchmarks.preferences import outcomes, precision_and_recall
from producer.contract.times import parse_time
from resonance_worker.language import findings
from resonance_worker.rules.parameters import Lexicon

STATED = {
    "I love pizza but I hate olives": ["Loves pizza", "Hates olives"],
    "I hate cilantro, licorice and blue cheese.": ["Hates cilantro", "Hates licorice", "Hates blue cheese"],
    "I love pizza and my brother loves sushi.": ["Loves pizza"],
    "I love pizza, do you?": ["Loves pizza"],
    "I love to walk my dog.": ["Loves walking their dog"],
    'I love "The Wire".': ["Loves The Wire"],
    "I don't think I like olives.": ["Dislikes olives"],
    "I don't hate olives anymore.": ["No longer hates olives"],
    "I hate people who lie.": ["Hates people who lie"],
    "One of my favorite authors is Ursula Le Guin, who wrote a lot.": [
        "Loves Ursula Le Guin (favorite author)"
    ],
    "Please remember the following: I love figs.": ["Loves figs"],
    "I prefer trains to planes.": ["Likes trains"],
    "I prefer walking to work.": ["Likes walking to work"],
    "I prefer walking to driving.": ["Likes walking"],
    "I love the Beatles and the Kinks.": ["Loves the Beatles", "Loves the Kinks"],
    "I live in Ubud.": ["Lives in Ubud"],
    "i live in oslo": ["Lives in Oslo"],
    "I live in a small flat in Lisbon.": ["Lives in Lisbon"],
    "We just moved from Oslo to Rio de Janeiro last month.": ["Lives in Rio de Janeiro"],
    "I live in Berlin and work at Siemens.": ["Lives in Berlin", "Works at Siemens"],
    "I'm a software engineer at Stripe.": ["Works at Stripe", "Works as a software engineer"],
    "I quit my job at Acme.": ["No longer works at Acme"],
    "Hi, I'm Ana.": ["Is called Ana"],
    "My name is Ana Silva and I'm 34 years old.": ["Is called Ana Silva", "Is 34 years old"],
    "I'm vegan and allergic to soy.": ["Follows a vegan diet", "Is allergic to soy"],
    "I'm lactose intolerant.": ["Follows a lactose-free diet"],
    "I have a severe peanut allergy.": ["Is allergic to peanut"],
    "I speak Czech and English.": ["Speaks Czech", "Speaks English"],
    "Could you remind me to buy milk, please?": ["Buy milk"],
    "Tomorrow, remind me about the dentist.": ["The dentist"],
    "My home is in Porto.": ["Lives in Porto"],
    "just moved to porto": ["Lives in Porto"],
    "Moved to Porto last week.": ["Lives in Porto"],
    "I've settled in Porto.": ["Lives in Porto"],
    "I currently reside in Porto.": ["Lives in Porto"],
    "Porto is my home now.": ["Lives in Porto"],
    "I moved house to Porto.": ["Lives in Porto"],
    "I left Oslo and moved to Porto.": ["Lives in Porto"],
    "I used to live in Oslo, now I'm in Porto.": ["Lives in Porto"],
    "In March I moved to Porto.": ["Lives in Porto"],
    "Two weeks ago I moved to Porto.": ["Lives in Porto"],
    "I have since moved to Porto.": ["Lives in Porto"],
    "I got a job at Acme.": ["Works at Acme"],
    "I'm employed by Acme.": ["Works at Acme"],
    "My employer is Acme.": ["Works at Acme"],
    "I switched jobs and now work at Acme.": ["Works at Acme"],
    "I'm called Ben.": ["Is called Ben"],
    "I've got a penicillin allergy.": ["Is allergic to penicillin"],
    "I have a life-threatening allergy to penicillin.": ["Is allergic to penicillin"],
    "Allergic to penicillin, by the way.": ["Is allergic to penicillin"],
    "Penicillin gives me anaphylaxis.": ["Is allergic to penicillin"],
    "I can't take penicillin, I'm allergic.": ["Is allergic to penicillin"],
    "I can't take penicillin because I'm allergic to it.": ["Is allergic to penicillin"],
    "My doctor says I'm allergic to penicillin.": ["Is allergic to penicillin"],
    "I was diagnosed with a penicillin allergy.": ["Is allergic to penicillin"],
    "Please note my penicillin allergy.": ["Is allergic to penicillin"],
    "I had a bad allergic reaction to penicillin.": ["Is allergic to penicillin"],
    "Can't stand jazz anymore.": ["Hates jazz"],
    "I can't abide jazz.": ["Hates jazz"],
    "I've gone off jazz.": ["Dislikes jazz"],
    "I stopped liking jazz.": ["Dislikes jazz"],
}
NOT_STATED = [
    "Moved to Sprint Four.",
    "i moved to study",
    "Just moved to Trash.",
    "My sister left Oslo and moved to Porto.",
    "My home is in chaos.",
    "Python is my home language.",
    "I've gone off topic.",
    "I never stopped loving jazz.",
    "Can't stand up for long.",
    "Allergic to cats? Try these tips.",
    "Remember my son's peanut allergy.",
    "It gives me anaphylaxis.",
    "Milk never gives me an allergic reaction.",
    "I've never had an allergic reaction to penicillin.",
    "I have no known allergy to penicillin.",
    "My doctor says I'm not allergic to penicillin.",
    "My brother loves sushi",
    "Do I like olives?",
    "I would love a refund",
    "He likes tea and hates coffee.",
    "I like the template, it's very detailed.",
    "I like the customized briefcase or laptop bag idea.",
    "I love the self-acceptance and love theme.",
    "I like the Classic and Simple style.",
    "I hate to be rude, but no.",
    "Proofread this email:\nHi Sam. I love sailing. I live in Kiel.",
    "Pretend I am a pirate. I love rum.",
    "> I love sailing\nWho said that?",
    "She wrote “Good morning. I love sailing.” yesterday.",
    "If I moved to Spain, would I need a visa?",
    "I moved to Linux last year.",
    "I moved to Paris for a month.",
    "I live in fear.",
    "I live in Excel.",
    "My daughter is asthmatic",
    "Hi, I'm Italian.",
    "Call me tomorrow.",
    "I'm a bit tired.",
    "My son is allergic to eggs.",
    "I might be allergic to gluten.",
    "Can you remind me what we discussed yesterday?",
    "Remind me about the hotel.",
    "Don't remind me to call him.",
    "These photos remind me to be grateful.",
]


def found_in(language, text, at="2023-05-08T13:56:00Z"):
    found = findings.find(language.parse(text, Lexicon()), message=0, at=parse_time(at))
    return findings.complete(found, language.embed)


@pytest.mark.parametrize("text", STATED)
def test_what_the_user_states_is_found(language, text):
    assert [finding.content for finding in found_in(language, text)] == STATED[text]


@pytest.mark.parametrize("text", NOT_STATED)
def test_questions_wishes_quotations_and_other_people_give_nothing(language, text):
    assert found_in(language, text) == []


def test_preferences_keep_their_precision_and_recall(language):
    precision, recall = precision_and_recall(outcomes(language, "development"))
    assert precision >= 0.95
    assert recall >= 0.8


def test_a_thing_outside_the_word_lists_gets_its_category_by_meaning(language):
    found = found_in(language, "I love paella, Skyrim, kayaking, Radiohead and purple.")
    assert [finding.category for finding in found] == ["food", "games", "activities", "music", "other"]


def test_an_urgent_reminder_has_a_date_and_a_priority(language):
    (found,) = found_in(language, "Don't let me forget to submit the report by Friday, it's urgent.")
    assert (found.content, found.details) == ("Submit the report", {"priority": "high", "due": "2023-05-12"})


@pytest.mark.parametrize(
    "text", ["I'd like a table for two.", "I'm looking for something like this.", "How does it work?"]
)
def test_ordinary_requests_are_spared_the_parser(text):
    assert not findings.worth_parsing(text)

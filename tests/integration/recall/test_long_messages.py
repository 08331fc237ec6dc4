"""The right part of a long message is found and quoted, whether or not it has a vector."""

import pytest

from tests.support.long_texts import code, log, minutes

FAILURE = "2026-03-01 10:59:59 ERROR payment gateway rejected certificate for tenant quillon"
FUNCTION = "def rotate_signing_key(vault):"
ADVICE = "Descale the kettle monthly with citric acid, or limescale will coat its heating element."
CASES = {
    "log": (f"{log(4000)}\n{FAILURE}\n{log(500, first=4000)}", "Why was the certificate rejected?", FAILURE),
    "identifier": (log(3000), "item 2471", "served item 2471 in"),
    "code": (code(200).replace("def step_170(rows):", FUNCTION), "Where is rotate_signing_key?", FUNCTION),
    "prose": (f"{minutes(220)}\n\n{ADVICE}\n\n{minutes(30, seed=1)}", "How do I descale the kettle?", ADVICE),
}


@pytest.mark.parametrize("role", ["user", "assistant", "tool"])
@pytest.mark.parametrize("kind", CASES)
def test_the_part_with_the_querys_words_is_the_excerpt_and_in_the_block(own, kind, role):
    text, query, wanted = CASES[kind]
    own.remember_interaction("My sourdough came out dense", "The starter was probably too weak")
    own.remember({"messages": [{"role": "user", "content": "Have a look"}, {"role": role, "content": text}]})
    assert wanted in own.recall(query)["episodes"][0]["text"]
    assert wanted in own.context(query)


def test_a_late_section_of_an_answer_is_the_excerpt_by_its_meaning_alone(own):
    bees = (
        "Bees swarm in spring, when the hive is crowded. The old queen leaves with half of the workers, and "
        "the hive rears a new queen. A beekeeper can collect the swarm, and take honey from it next year."
    )
    own.remember_interaction("Summarise the meeting", f"{minutes(17)}\n\n{code(80)}\n\n{bees} Wear a veil.")
    (answer,) = own.recall("pollinating insects", role="assistant")["episodes"]
    assert "Bees swarm in spring" in answer["text"]

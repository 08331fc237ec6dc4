from itertools import combinations

from hypothesis import given
from hypothesis import strategies as st

from resonance_worker.rules.pairing import Mention, MessageMentions, Specificity, choose_pairs, without_echo


def turn(text, *, by_user):
    """Sentences end in a full stop. A concept in capitals is a name, and one after a tilde is general."""
    kinds = {True: Specificity.NAME, False: Specificity.NOUN}
    mentions = [
        Mention(
            word.lower().lstrip("~"), number, Specificity.GENERAL if "~" in word else kinds[word.isupper()]
        )
        for number, sentence in enumerate(text.split("."))
        for word in sentence.split()
    ]
    return MessageMentions(by_user, mentions)


def exchange(asked, answered):
    return [turn(asked, by_user=True), turn(answered, by_user=False)]


def scattered(count):
    """Concepts that are each in a paragraph of their own."""
    return "..".join(f"c{number:04}" for number in range(count))


PADDING = ".." + " ".join(f"p{number:02}" for number in range(14))


def test_twelve_concepts_are_all_paired_however_far_apart():
    pairs = choose_pairs(exchange("~code", scattered(11)), limit=150)
    assert pairs == list(combinations(sorted(["code", *scattered(11).split("..")]), 2))


def test_a_thirteenth_concept_ends_the_pairing_of_distant_ones():
    assert ("c0000", "c0011") not in choose_pairs(exchange("tea", scattered(12)), limit=150)


def test_the_users_own_pair_survives_a_long_answer():
    answer = " ".join(f"C{number}" for number in range(2000))
    pairs = choose_pairs(exchange("tea ginger. honey", answer), limit=66)
    assert len(pairs) == 66
    assert {("ginger", "tea"), ("ginger", "honey")} <= set(pairs)


def test_the_topic_is_paired_with_the_main_concepts_of_an_answer_that_never_names_it():
    pairs = choose_pairs(exchange("elephant", f"{scattered(40)}..savanna..savanna"), limit=150)
    assert ("elephant", "savanna") in pairs
    assert ("c0039", "elephant") not in pairs


def test_a_paragraph_break_parts_what_a_full_stop_does_not():
    pairs = choose_pairs(exchange("tea. ginger.. visa", PADDING), limit=150)
    assert ("ginger", "tea") in pairs
    assert ("ginger", "visa") not in pairs


def test_a_general_word_is_paired_in_a_long_event_only_if_it_is_dwelt_on():
    assert ("code", "kafka") not in choose_pairs(exchange("KAFKA ~code tea", PADDING), limit=150)
    assert ("code", "kafka") in choose_pairs(
        exchange("KAFKA ~code tea", f"{PADDING}..~code ~code"), limit=150
    )


words = st.lists(st.sampled_from([".", "..", "~x", "Y", *(f"w{n}" for n in range(40))]), max_size=200).map(
    " ".join
)


@given(words, words, st.integers(66, 150))
def test_pairs_are_sorted_distinct_mentioned_and_within_the_limit(asked, answered, limit):
    turns = exchange(asked, answered)
    pairs = choose_pairs(turns, limit=limit)
    mentioned = {concept for each in turns for concept in each.concepts}
    assert pairs == sorted(set(pairs))
    assert len(pairs) <= limit
    assert all(a < b and {a, b} <= mentioned for a, b in pairs)


def kept(asked, answered, context):
    turns = exchange(asked, answered)
    return without_echo(choose_pairs(turns, limit=150), turns, context)


def test_a_context_pair_is_echo_unless_the_user_says_both_concepts():
    context = {("pandas", "python")}
    assert kept("", "python pandas", context) == []
    assert kept("python", "python pandas", context) == []
    assert kept("python pandas", "", context) == [("pandas", "python")]


def test_reciting_two_neighbours_does_not_link_them():
    assert kept("python", "pandas jupyter", {("pandas", "python"), ("jupyter", "python")}) == []


def test_what_the_agent_adds_to_its_context_is_learnt():
    assert kept("python", "pandas polars", {("pandas", "python")}) == [
        ("pandas", "polars"),
        ("polars", "python"),
    ]

import math

import pytest

from resonance import InvalidInputError, MemoryStore, cosine_similarity


def test_store_reinforce_recall_format_and_decay(memory):
    store = MemoryStore(memory)
    first = store.store("pattern", "Users ask about pricing first")
    store.store("preference", "Prefers bullet-point summaries")
    again = store.store("pattern", "Users ask about pricing first")

    assert (first["reinforced"], first["confidence"]) == (False, 0.5)
    assert (again["id"], again["reinforced"]) == (first["id"], True)
    assert again["confidence"] == pytest.approx(0.5 + 0.1 / math.log(2))
    assert store.format(store.recall(None, 5)) == (
        "## Agent Memory\n- [pattern] Users ask about pricing first\n- [preference] Prefers bullet-point "
        "summaries"
    )

    store.advance_time(35)
    assert [store.decay(), store.decay()] == [{"decayed": 2, "deleted": 0}, {"decayed": 0, "deleted": 0}]
    assert store.get_all()[1]["confidence"] == pytest.approx(0.475)


def test_reinforcing_restarts_the_clock_and_only_stored_memories_fade(memory):
    store = MemoryStore(memory)
    kept, _ = store.store("insight", "Demos convert well"), store.store("entity", "Globex is a rival")
    memory.remember_interaction("I love pizza", "Noted.")
    memory.advance_time(32 * 30 - 1)
    assert store.decay() == {"decayed": 2, "deleted": 0}
    store.reinforce(kept["id"])
    memory.advance_time(2)

    assert store.decay() == {"decayed": 0, "deleted": 1}
    assert [note["content"] for note in store.get_all()] == ["Demos convert well"]
    assert memory.search_notes(kinds="preference")[0]["confidence"] == 0.5


def test_recall_blends_similarity_and_confidence(shared, user, language):
    store = MemoryStore(shared, user=user)
    store.reinforce(store.store("entity", "The office is by the river")["id"])
    store.store("pattern", "Users ask about pricing first")
    best, _ = store.recall("cost questions")
    similarity = cosine_similarity(
        *(language.embed([text])[0] for text in ("cost questions", best["content"]))
    )
    assert best["content"] == "Users ask about pricing first"
    assert best["score"] == pytest.approx(0.7 * similarity + 0.3 * 0.5, abs=1e-3)
    assert MemoryStore(shared, user=user, embeddings=False).recall("cost questions")[0]["kind"] == "entity"


@pytest.mark.parametrize(
    ("first", "second", "embeddings"),
    [
        ("Users ask about pricing first", "Users usually ask about the pricing first.", True),
        ("Prefers bullet-point summaries", "Prefers summaries in bullet points", True),
        ("Prefers bullet-point summaries", "prefers bullet-point summaries in reports", False),
    ],
)
def test_a_duplicate_reinforces(shared, user, first, second, embeddings):
    store = MemoryStore(shared, user=user, embeddings=embeddings)
    store.store("pattern", first)
    assert store.store("pattern", second)["reinforced"]


@pytest.mark.parametrize("embeddings", [True, False])
@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("The meeting is on Monday", "The meeting is on Friday"),
        ("likes tea", "does not like tea"),
        ("likes green tea", "never likes green tea"),
        ("likes green tea", "dislikes green tea"),
        ("Latency is 120 ms", "Latency is 210 ms"),
        ("The team has five members", "The team has six members"),
        ("The meeting is at 3", "The meeting is at 3:30"),
        (
            "Maria leads the platform team in the north office",
            "Marta leads the platform team in the north office",
        ),
        ("Alice reports to Bob", "Bob reports to Alice"),
        ("Prefers tea over coffee", "Prefers coffee over tea"),
        ("Prefers dark mode in the editor", "Prefers light mode in the editor"),
        ("The customer is happy with the service", "The customer is unhappy with the service"),
    ],
)
def test_a_note_that_differs_in_a_particular_is_no_duplicate(shared, user, first, second, embeddings):
    store = MemoryStore(shared, user=user, embeddings=embeddings)
    store.store("entity", first)
    assert not store.store("entity", second)["reinforced"]


def test_an_unknown_kind_is_refused(shared):
    with pytest.raises(InvalidInputError, match="pattern, preference"):
        MemoryStore(shared).store("hunch", "x")

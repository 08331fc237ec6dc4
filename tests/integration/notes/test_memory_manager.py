from datetime import UTC, datetime, timedelta

import pytest

from resonance import (
    InvalidInputError,
    MemoryEntry,
    MemoryManager,
    NotFoundError,
    PreferenceExtractor,
    PreferenceResult,
)


def days_ago(days):
    return datetime.now(UTC) - timedelta(days=days)


def contents(entries):
    return [entry.content for entry in entries]


def test_preferences_are_extracted_from_what_the_user_says(manager, user, say):
    say("I love pizza but I hate olives")
    expected = {"likes": [], "dislikes": [], "loves": ["pizza"], "hates": ["olives"]}
    assert manager.get_preferences(user, "food") == expected
    assert manager.get_preferences(user).keys() >= {"food", "games", "activities", "other"}


def test_a_manager_with_no_memory_keeps_its_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    manager = MemoryManager()
    with manager.memory as memory:
        found = PreferenceExtractor(memory).extract_preferences("I love pizza", "user123")
        manager.save_preferences("user123", found)
    reopened = MemoryManager(tmp_path / "user_data")
    with reopened.memory:
        assert reopened.get_preferences("user123", "food")["loves"] == ["pizza"]


def test_extracted_preferences_are_saved_once_and_reach_the_context(manager, user):
    found = manager.extract_preferences(user, "I love pizza")
    assert found == [PreferenceResult("pizza", "loves", "food")]
    assert manager.get_preferences(user, "food")["loves"] == []
    manager.save_preferences(user, [*found, *found, PreferenceResult("chess", "likes")])
    manager.add_memory(user, "User mentioned they're vegetarian", "fact", importance=0.8, tags=["diet"])
    manager.add_memory(user, "User mentioned the weather is nice today", importance=0.3)
    manager.add_memory(user, "Got married", importance=0.9, at=days_ago(8))
    manager.add_reminder(user, "Call mom")

    context = manager.get_context_for_conversation(user, "food")

    assert context["preferences"] == {"likes": [], "dislikes": [], "loves": ["pizza"], "hates": []}
    assert [one["content"] for one in context["recent_memories"]] == ["User mentioned they're vegetarian"]
    assert [one["content"] for one in context["active_reminders"]] == ["Call mom"]
    assert manager.get_context_for_conversation(user, "a board game night")["preferences"]["likes"] == [
        "chess"
    ]
    assert manager.get_user_stats(user) == {
        "total_preferences": 2,
        "total_memories": 3,
        "total_reminders": 1,
        "active_reminders": 1,
        "conversation_summaries": 0,
    }


def test_memories_are_filtered_and_sorted_by_importance_then_recency(manager, user):
    manager.add_memory(user, "old", "fact", 0.8, at=days_ago(10))
    entry = manager.add_memory(user, "new", "fact", 0.8, ["a tag"], "why")
    manager.add_memory(user, "minor", "conversation", 0.2)
    assert contents(manager.get_memories(user)) == ["new", "old", "minor"]
    assert contents(manager.get_memories(user, category="conversation")) == ["minor"]
    assert contents(manager.get_memories(user, min_importance=0.6, days=7)) == ["new"]
    assert MemoryEntry.from_dict(entry.to_dict()) == entry == manager.get_memories(user)[0]


def test_a_word_in_a_tag_counts_double(manager, user):
    tags = ["work", "interview", "stress", "tomorrow", "career"]
    manager.add_memory(user, "User is stressed about job interview tomorrow", importance=0.7, tags=tags)
    manager.add_memory(user, "Tagged only", importance=0.1, tags=["work"])
    manager.add_memory(user, "Walks to work", importance=1.0)
    manager.add_memory(user, "Unrelated", importance=1.0)
    found = manager.find_relevant_memories(user, "work stress")
    assert contents(found) == [
        "User is stressed about job interview tomorrow",
        "Tagged only",
        "Walks to work",
    ]


def test_a_reminder_is_dated_from_its_event_and_can_be_completed(manager, user, say):
    say("Remind me to call mom tomorrow", at="2023-05-08T13:56:00Z")
    manager.add_reminder(user, "Some day")
    manager.add_reminder(user, "Sooner", datetime(2023, 5, 8, 15, tzinfo=UTC), "high")
    sooner, call, undated = manager.get_reminders(user)
    assert (call["content"], call["due_date"], call["priority"]) == ("Call mom", "2023-05-09", "medium")

    assert manager.complete_reminder(user, call["id"])["completed"]
    assert manager.get_reminders(user) == [sooner, undated]
    assert len(manager.get_reminders(user, include_completed=True)) == 3
    with pytest.raises(NotFoundError):
        manager.complete_reminder(user, manager.add_agent_note(user, "No reminder")["id"])


def test_the_profile_is_set_added_to_replaced_and_erased(manager, user, say):
    say("I live in Oslo. I'm allergic to penicillin.")
    assert manager.set_profile(user, {"shoe_size": 38}, home="Porto", allergies="nuts") == {
        "allergies": ["penicillin", "nuts"],
        "shoe_size": 38,
        "home": "Porto",
    }
    assert manager.set_profile(user, home=None, allergies=["nuts"]) == {
        "allergies": ["nuts"],
        "shoe_size": 38,
    }


def test_moods_notes_and_interests(manager, user, say):
    manager.log_mood(user, "tired")
    manager.log_mood(user, "excited", 0.9, "new job")
    manager.add_agent_note(user, "Keep answers short")
    for thing in ("roses", "compost", "tomatoes"):
        say(f"My garden needs {thing}")
    assert [(one["mood"], one["intensity"]) for one in manager.get_moods(user)] == [
        ("excited", 0.9),
        ("tired", None),
    ]
    assert [note["content"] for note in manager.get_agent_notes(user)] == ["Keep answers short"]
    assert manager.get_top_interests(user)[0][0] == "garden"


def test_a_day_has_one_summary_and_the_newest_day_comes_first(manager, user):
    for text, age in (("ancient", 30), ("first try", 2), ("second try", 2), ("latest", 1)):
        manager.save_conversation_summary(user, text, ["topic"], days_ago(age).date())
    assert [one["summary"] for one in manager.get_recent_summaries(user, 7)] == ["latest", "second try"]


def test_clean_up_takes_old_chats_and_minor_summaries_but_not_what_has_points(shared, manager, user, say):
    say("The spare key is under the blue flowerpot", at=days_ago(40))
    for _ in range(3):
        shared.recall("spare key", semantic_results=1, user=user)
    say("The bus was late", at=days_ago(40))
    say("The train is on time")
    manager.save_conversation_summary(user, "minor", date=days_ago(40))
    manager.save_conversation_summary(user, "major", date=days_ago(41), importance=0.9)

    assert manager.cleanup_old_data(user, days_to_keep=30) == {"summaries_removed": 1, "raw_chats_removed": 3}
    texts = {episode["text"] for episode in shared.recall("key bus train", user=user)["episodes"]}
    assert texts - {"Noted."} == {"The spare key is under the blue flowerpot", "The train is on time"}


def test_an_allergy_said_once_outlasts_a_thousand_generations_and_a_year_of_clean_up(memory):
    manager = MemoryManager(memory)
    memory.remember_interaction("I'm allergic to penicillin", "Noted.")
    memory._call("advance", {"user": "default", "to": 1000})
    memory.prune()
    memory.advance_time(365)
    assert manager.cleanup_old_data("default")["raw_chats_removed"] == 2
    memory._call("rebuild", {"extract": True})
    assert "allergic to penicillin" in memory.context("Which antibiotic can I take?")


def test_a_missing_user_is_refused(manager):
    for call in (
        manager.get_profile,
        manager.get_user_stats,
        manager.cleanup_old_data,
        manager.get_top_interests,
    ):
        with pytest.raises(InvalidInputError, match="user"):
            call(None)

"""`MemoryManager`: a file on each user, with memories, preferences, a profile, reminders and summaries."""

import datetime as dt
import os
from collections.abc import Iterable, Mapping
from typing import Any

from producer.contract.arguments import check_id, listed
from producer.contract.errors import InvalidInputError, NotFoundError
from producer.contract.results import Detail, Note
from producer.memory import BaseMemory
from resonance_worker.companions import entries
from resonance_worker.companions.calls import MemoryCalls
from resonance_worker.companions.entries import MemoryEntry, PreferenceResult
from resonance_worker.embedded.memory import ResonanceMemory
from resonance_worker.notes.views import no_stances, preferences_by_category, profile_of

RECENT_DAYS = 7
WORTH_RAISING = 0.6
CONTEXT_ITEMS = 10


class MemoryManager:
    """Every method takes the user first. Preferences, profile and reminders also fill from their messages.

    Given a folder instead of a memory, it opens a `ResonanceMemory` there.
    """

    def __init__(self, memory: BaseMemory | str | os.PathLike[str] = "user_data") -> None:
        if isinstance(memory, str | os.PathLike):
            memory = ResonanceMemory(memory)
        self._calls = MemoryCalls(memory)
        self.memory = memory

    def add_memory(
        self,
        user: str,
        content: str,
        category: str = "conversation",
        importance: float = 0.5,
        tags: Iterable[str] | None = None,
        context: str | None = None,
        *,
        at: str | dt.datetime | None = None,
    ) -> MemoryEntry:
        note = self.memory.add_note(
            content,
            user=user,
            category=category,
            importance=importance,
            tags=tags or [],
            context=context,
            at=at,
        )
        return MemoryEntry.from_note(note)

    def get_memories(
        self,
        user: str,
        category: str | None = None,
        min_importance: float = 0.0,
        days: float | None = None,
        limit: int | None = None,
    ) -> list[MemoryEntry]:
        """Most important first, and then most recent."""
        notes = self.memory.search_notes(
            user=user,
            kinds=["fact"],
            category=category,
            min_importance=min_importance,
            days=days,
            limit=limit,
        )
        return [MemoryEntry.from_note(note) for note in notes]

    def find_relevant_memories(self, user: str, query: str, limit: int = 5) -> list[MemoryEntry]:
        """A word of the query scores 1 in the content and 2 in a tag. Importance is added to that."""
        notes = self.memory.search_notes(query, user=user, kinds=["fact"], order="words", limit=limit)
        return [MemoryEntry.from_note(note) for note in notes if "score" in note]

    def extract_preferences(self, user: str, text: str | None = None) -> list[PreferenceResult]:
        """The preferences that a text states. Nothing is stored, so the user may be left out."""
        return PreferenceExtractor(self.memory).extract_preferences(user if text is None else text)

    def save_preferences(self, user: str, preferences: Iterable[PreferenceResult]) -> None:
        """A repeat adds nothing, and another stance on the same item supersedes the earlier one."""
        for one in preferences:
            details = {"item": one.item, "stance": one.stance}
            self.memory.add_note(user=user, kind="preference", category=one.category, details=details)

    def get_preferences(self, user: str, category: str | None = None) -> dict[str, Any]:
        """One category's items by stance or, without a category, that for each."""
        found = preferences_by_category(self._oldest_first(user, "preference", category))
        return found if category is None else found.get(category, no_stances())

    def get_profile(self, user: str) -> dict[str, Any]:
        return profile_of(self._oldest_first(user, "profile"))

    def set_profile(
        self, user: str, fields: Mapping[str, Any] | None = None, /, **more: Any
    ) -> dict[str, Any]:
        """Set fields, and return the profile. None erases a field, with its history.

        In a field that holds several values, such as allergies, a string adds one and a list replaces all.
        """
        for name, value in {**(fields or {}), **more}.items():
            if value is None or isinstance(value, list | tuple | set):
                self._replace_field(user, name, list(value or ()))
            else:
                self.memory.add_note(user=user, kind="profile", category=name, details={"value": value})
        return self.get_profile(user)

    def get_history(self, user: str) -> list[Note]:
        """The profile entries and preferences that have been superseded, latest first."""
        kinds = ["profile", "preference"]
        notes = self.memory.search_notes(user=user, kinds=kinds, history=True, order="newest", limit=None)
        return [note for note in notes if not note["current"]]

    def add_reminder(
        self, user: str, content: str, due_date: str | dt.date | None = None, priority: str = "medium"
    ) -> dict[str, Any]:
        details = {"due": due_date, "priority": priority}
        return entries.reminder_of(self.memory.add_note(content, user=user, kind="reminder", details=details))

    def get_reminders(self, user: str, include_completed: bool = False) -> list[dict[str, Any]]:
        """Soonest first, and those without a date last."""
        return self._reminders(user, completed=None if include_completed else False, limit=None)

    def complete_reminder(self, user: str, id: str) -> dict[str, Any]:
        if not self._calls.call("notes/search", user=user, ids=[check_id(id, "id")], kinds=["reminder"])[
            "total"
        ]:
            raise NotFoundError(f"This user has no reminder with the id {id!r}.")
        return entries.reminder_of(self.memory.update_note(id, user=user, details={"completed": True}))

    def add_agent_note(self, user: str, content: str, tags: Iterable[str] | None = None) -> Note:
        return self.memory.add_note(content, user=user, kind="agent_note", tags=tags)

    def get_agent_notes(self, user: str, limit: int | None = None) -> list[Note]:
        return self.memory.search_notes(user=user, kinds=["agent_note"], order="newest", limit=limit)

    def log_mood(
        self, user: str, mood: str, intensity: float | None = None, context: str | None = None
    ) -> dict[str, Any]:
        details = {"intensity": intensity}
        return entries.mood_of(
            self.memory.add_note(mood, user=user, kind="mood", tags=[], context=context, details=details)
        )

    def get_moods(
        self, user: str, days: float | None = None, limit: int | None = None
    ) -> list[dict[str, Any]]:
        notes = self.memory.search_notes(user=user, kinds=["mood"], days=days, order="newest", limit=limit)
        return [entries.mood_of(note) for note in notes]

    def get_top_interests(self, user: str, limit: int = 10) -> list[tuple[str, float]]:
        """The concepts whose associations are strongest, each with the sum of those strengths."""
        found = self._calls.call("interests", user=user, limit=limit)["interests"]
        return [(one["concept"], one["strength"]) for one in found]

    def save_conversation_summary(
        self,
        user: str,
        summary: str,
        topics: Iterable[str] | None = None,
        date: str | dt.date | None = None,
        importance: float = 0.5,
    ) -> dict[str, Any]:
        """Save a day's summary, by default today's, in the place of any that it has."""
        details = {} if date is None else {"date": date}
        note = self.memory.add_note(
            summary, user=user, kind="summary", tags=listed(topics), details=details, importance=importance
        )
        return entries.summary_of(note)

    def get_recent_summaries(self, user: str, days: float = RECENT_DAYS) -> list[dict[str, Any]]:
        """Those of today and of the `days` days before it, newest first."""
        notes = self.memory.search_notes(
            user=user, kinds=["summary"], days=days + 1, order="newest", limit=None
        )
        return [entries.summary_of(note) for note in notes]

    def get_context_for_conversation(self, user: str, topic: str | None = None) -> dict[str, Any]:
        """What to know before replying, as plain data. `topic` is a category of preferences, or any text."""
        recent = self.get_memories(user, min_importance=WORTH_RAISING, days=RECENT_DAYS, limit=CONTEXT_ITEMS)
        return {
            "profile": self.get_profile(user),
            "recent_memories": [entry.to_dict() for entry in recent],
            "preferences": self._preferences_on(user, topic),
            "active_reminders": self._reminders(user, completed=False, limit=CONTEXT_ITEMS),
            "patterns": self._patterns(user),
        }

    def get_user_stats(self, user: str) -> dict[str, int]:
        def total(kind: str, **filters: Any) -> int:
            return int(self._calls.call("notes/search", user=user, kinds=[kind], limit=0, **filters)["total"])

        held = (items for stances in self.get_preferences(user).values() for items in stances.values())
        return {
            "total_preferences": sum(map(len, held)),
            "total_memories": total("fact"),
            "total_reminders": total("reminder"),
            "active_reminders": total("reminder", completed=False),
            "conversation_summaries": total("summary"),
        }

    def cleanup_old_data(self, user: str, days_to_keep: float = 90) -> dict[str, int]:
        """Remove the text of old messages, and old summaries whose importance is under 0.7."""
        removed = self._calls.call("notes/cleanup", user=user, days=days_to_keep)
        return {"summaries_removed": removed["summaries"], "raw_chats_removed": removed["messages"]}

    def _oldest_first(self, user: str, kind: str, category: str | None = None) -> list[Note]:
        return self.memory.search_notes(
            user=user, kinds=[kind], category=category, order="newest", limit=None
        )[::-1]

    def _replace_field(self, user: str, name: str, values: list[Detail]) -> None:
        if None in values:
            raise InvalidInputError(f"The list for {name} must not hold None.")
        before = self.memory.search_notes(
            user=user, kinds=["profile"], category=name, history=True, limit=None
        )
        details = ({"value": value, "many": True} for value in values)
        added = [
            self.memory.add_note(user=user, kind="profile", category=name, details=one) for one in details
        ]
        for id in {note["id"] for note in before} - {note["id"] for note in added}:
            self.memory.delete_note(id, user=user)

    def _reminders(self, user: str, *, completed: bool | None, limit: int | None) -> list[dict[str, Any]]:
        notes = self.memory.search_notes(
            user=user, kinds=["reminder"], completed=completed, order="due", limit=limit
        )
        return [entries.reminder_of(note) for note in notes]

    def _preferences_on(self, user: str, topic: str | None) -> dict[str, Any]:
        everything = self.get_preferences(user)
        if not topic or topic.casefold() in everything:
            return everything[topic.casefold()] if topic else everything
        near = self.memory.search_notes(topic, user=user, kinds=["preference"], limit=CONTEXT_ITEMS)
        return preferences_by_category({**note, "category": "other"} for note in near)["other"]

    def _patterns(self, user: str) -> dict[str, list[str]]:
        habits = self.memory.search_notes(
            user=user, kinds=["pattern"], order="confidence", limit=CONTEXT_ITEMS
        )
        topics = dict.fromkeys(
            topic for summary in self.get_recent_summaries(user) for topic in summary["topics"]
        )
        return {
            "habits": [note["content"] for note in habits],
            "interests": [concept for concept, _ in self.get_top_interests(user, CONTEXT_ITEMS)],
            "recent_topics": list(topics)[:CONTEXT_ITEMS],
            "recent_moods": [mood["mood"] for mood in self.get_moods(user, RECENT_DAYS, CONTEXT_ITEMS)],
        }


class PreferenceExtractor:
    """Reads with the memory's models, and stores nothing."""

    def __init__(self, memory: BaseMemory) -> None:
        self._calls = MemoryCalls(memory)

    def extract_preferences(self, text: str, user: str | None = None) -> list[PreferenceResult]:
        """The result is the same whoever `user` is."""
        found = self._calls.call("notes/extract", text=text)["findings"]
        held = (one for one in found if one["kind"] == "preference" and not one["details"].get("ended"))
        return [
            PreferenceResult(one["details"]["item"], one["details"]["stance"], one["category"])
            for one in held
        ]

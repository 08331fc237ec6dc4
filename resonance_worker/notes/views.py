"""A user's preferences and profile as plain values, gathered from their notes."""

from collections.abc import Iterable, Mapping
from typing import Any

from resonance_worker.rules.note_kinds import CATEGORIES, STANCES, holds_many

Stances = dict[str, list[str]]


def preferences_by_category(notes: Iterable[Mapping[str, Any]]) -> dict[str, Stances]:
    """Current preferences, in the order given. Every usual category and stance is present."""
    found: dict[str, Stances] = {category: no_stances() for category in CATEGORIES}
    for note in notes:
        details = note["details"]
        if note["current"] and details.get("item") and details.get("stance") and not details.get("ended"):
            stances = found.setdefault(note["category"] or "other", no_stances())
            stances[details["stance"]].append(details["item"])
    return found


def no_stances() -> Stances:
    return {stance: [] for stance in STANCES}


def profile_of(notes: Iterable[Mapping[str, Any]]) -> dict[str, Any]:
    """Each field's current value, or a list for a field that holds several."""
    profile: dict[str, Any] = {}
    for note in notes:
        name, details = note["category"], note["details"]
        if not (note["current"] and name and "value" in details) or details.get("ended"):
            continue
        several = holds_many(name, details) or bool(details.get("also"))
        name = f"other_{name}" if details.get("also") else name
        if several and not isinstance(profile.get(name), list):
            profile[name] = []
        profile[name] = [*profile[name], details["value"]] if several else details["value"]
    return profile

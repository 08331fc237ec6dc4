"""The table of note kinds: what a note of each kind claims, how it is worded, and what it must hold."""

import re
from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

from producer.contract.errors import InvalidInputError
from producer.contract.results import Detail
from producer.contract.times import format_time, parse_time
from resonance_worker.rules import instructions, items, relations
from resonance_worker.rules.notes import ALSO, ENDED, ORDINARY, Claim, Details, NoteKind, StoredNote, tag_key
from resonance_worker.rules.records import Finding

STANCES = ("likes", "dislikes", "loves", "hates")
CATEGORIES = ("food", "games", "activities", "music", "entertainment", "animals", "places", "other")
PRIORITIES = {"high": 0.9, "medium": 0.7, "low": 0.5}
EMBEDDED_CHARS = 2000
"""Models see the beginning of a long note. Its keywords cover all of it."""


def _preference_claim(category: str | None, details: Details) -> Claim | None:
    stance = "" if details.get("ended") else str(details.get("stance", ""))
    return Claim(f"preference:{_plain(details['item'])}", stance) if details.get("item") else None


def _preference_wording(category: str | None, details: Details) -> str | None:
    if not (details.get("item") and details.get("stance")):
        return None
    stance = f"no longer {details['stance']}" if details.get("ended") else str(details["stance"])
    favorite = f" (favorite {details['favorite']})" if details.get("favorite") else ""
    return f"{stance.capitalize()} {details['item']}{favorite}"


def _preference_reworded(category: str | None, details: Details, content: str) -> Details:
    if not details.get("item"):
        return details
    stance, _, item = content.strip().rstrip(".").partition(" ")
    stated = {"item": item, "stance": stance.lower()} if item and stance.lower() in STANCES else {}
    return _without_stance(details) | stated


def _preference_importance(category: str | None, details: Details) -> float:
    if not details.get("stance"):
        return ORDINARY
    return 0.7 if details["stance"] in ("loves", "hates") else 0.6


def _preference_checked(details: Details) -> Details:
    if details.get("item") and details.get("stance", "likes") not in STANCES:
        raise InvalidInputError(f"details.stance must be one of {', '.join(STANCES)}.")
    return details


class ProfileField(NamedTuple):
    """`topic` is embedded with the wording, so that "Lives in Oslo" is found by "my city"."""

    topic: str
    wording: str
    ended: str
    importance: float = 0.7
    many: bool = False


PROFILE = {
    "name": ProfileField("My name", "Is called {}", "Is no longer called {}"),
    "home": ProfileField("Home, where I live", "Lives in {}", "No longer lives in {}"),
    "origin": ProfileField("Where I am from", "Comes from {}", "Does not come from {}"),
    "work": ProfileField("My job", "Works at {}", "No longer works at {}"),
    "occupation": ProfileField("My job", "Works as {}", "No longer works as {}"),
    "age": ProfileField("My age", "Is {} years old", "Is no longer {} years old"),
    "birthday": ProfileField("My birthday", "Has a birthday on {}", "Does not have a birthday on {}"),
    "languages": ProfileField("My languages", "Speaks {}", "Does not speak {}", many=True),
    "diet": ProfileField("Food and cooking", "Follows a {} diet", "No longer follows a {} diet", 0.9, True),
    "allergies": ProfileField(
        "What meals, recipes or medicine to avoid", "Is allergic to {}", "Is not allergic to {}", 1.0, True
    ),
}


def holds_many(field: str, details: Details) -> bool:
    return PROFILE[field].many if field in PROFILE else bool(details.get("many"))


def _profile_claim(category: str | None, details: Details) -> Claim | None:
    if not category or details.get("value") is None:
        return None
    value = _plain(details["value"])
    subject = f"profile:{category}:{value}" if holds_many(category, details) else f"profile:{category}"
    return Claim(subject, (ENDED if details.get("ended") else ALSO if details.get("also") else "is:") + value)


def _profile_wording(category: str | None, details: Details) -> str | None:
    if not category or details.get("value") is None:
        return None
    field = _field(category)
    before, after = (field.ended if details.get("ended") else field.wording).rsplit("{}", 1)
    opening = f"Also {before[:1].lower()}{before[1:]}" if details.get("also") else before
    return f"{opening}{details['value']}{after}"


def _profile_reworded(category: str | None, details: Details, content: str) -> Details:
    if not category or "value" not in details:
        return details
    if value := _fill_of(_field(category).ended, content):
        return {**_without_stance(details), "value": value, "ended": True}
    plain = re.sub(r"(?i)^also ", "", content) if details.get("also") else content
    return {**_without_stance(details), "value": _fill_of(_field(category).wording, plain) or content}


def _profile_importance(category: str | None, details: Details) -> float:
    return ORDINARY if details.get("ended") else _field(category or "").importance


def _reminder_checked(given: Details) -> Details:
    details = dict(given)
    if details.setdefault("priority", "medium") not in PRIORITIES:
        raise InvalidInputError(f"details.priority must be one of {', '.join(PRIORITIES)}.")
    if not isinstance(details.get("completed", False), bool):
        raise InvalidInputError("details.completed must be true or false.")
    if "due" in details:
        moment = format_time(parse_time(details["due"], "details.due"))
        details["due"] = moment[:10] if _is_a_day(str(details["due"])) else moment
    return details


def summary_claim(day: Detail) -> Claim:
    return Claim(f"summary:{day}", "")


def _summary_checked(details: Details) -> Details:
    if "date" not in details:
        return details
    return {**details, "date": format_time(parse_time(details["date"], "details.date"))[:10]}


# Finders read a sentence in this order.
KINDS = {
    "fact": NoteKind(),
    "preference": NoteKind(
        finder="preferences",
        claim=_preference_claim,
        wording=_preference_wording,
        reworded=_preference_reworded,
        topic=lambda category: None if category == "other" else category,
        importance=_preference_importance,
        checked=_preference_checked,
        categorised_by="item",
    ),
    "profile": NoteKind(
        finder="profile",
        claim=_profile_claim,
        wording=_profile_wording,
        reworded=_profile_reworded,
        topic=lambda category: PROFILE[category].topic if category in PROFILE else None,
        importance=_profile_importance,
    ),
    "reminder": NoteKind(
        finder="reminders",
        topic=lambda _: "Reminder, to do",
        importance=lambda _, details: PRIORITIES.get(str(details.get("priority")), PRIORITIES["medium"]),
        checked=_reminder_checked,
        set_aside=lambda details: bool(details.get("completed")),
    ),
    "instruction": instructions.KIND,
    "relation": relations.KIND,
    "mood": NoteKind(importance=lambda *_: 0.3),
    "summary": NoteKind(
        claim=lambda _, details: summary_claim(details["date"]) if details.get("date") else None,
        checked=_summary_checked,
        daily=True,
    ),
    items.KIND: NoteKind(set_aside=lambda details: details.get("indexed") is False),
}


def kind_named(name: str) -> NoteKind:
    return KINDS.get(name, KINDS["fact"])


def claim_of(note: StoredNote) -> Claim | None:
    return kind_named(note.kind).claim(note.category, note.details)


def wording(kind: str, category: str | None, details: Details) -> str | None:
    return kind_named(kind).wording(category, details)


def usual_importance(kind: str, category: str | None, details: Details) -> float:
    return kind_named(kind).importance(category, details)


def gist(note: StoredNote | Finding) -> str:
    """What is embedded for a note."""
    topic, content = kind_named(note.kind).topic(note.category), note.content[:EMBEDDED_CHARS]
    return f"{topic}: {content}" if topic else content


def usual_tags(category: str | None, details: Details) -> list[str]:
    tags = (details.get("item"), details.get("value"), category if category != "other" else None)
    return list(dict.fromkeys(key for tag in tags if isinstance(tag, str) and (key := tag_key(tag))))


def standing(latest_first: Sequence[str]) -> list[int]:
    """For each of one subject's claims, the place of the one that stands for it: its own, if it is current.

    A second job has a contest of its own, which only claims about that same job enter.
    """
    things = [value.partition(":")[2] for value in latest_first]
    beside = {
        thing: value.startswith(ALSO)
        for thing, value in reversed(list(zip(things, latest_first, strict=True)))
        if not value.startswith(ENDED)
    }
    contests: dict[str | None, list[int]] = {}
    for place, thing in enumerate(things):
        contests.setdefault(thing if beside.get(thing) else None, []).append(place)
    winners = [0] * len(things)
    for places in contests.values():
        winner = places[_winner([re.sub(f"^{ALSO}", "is:", latest_first[place]) for place in places])]
        for place in places:
            winners[place] = winner
    return winners


def _winner(latest_first: Sequence[str]) -> int:
    """The latest, unless it only ends some other value.

    "I moved to Porto. I don't live in Oslo any more." leaves Porto standing.
    """
    for place, value in enumerate(latest_first):
        if not value.startswith(ENDED):
            ending = ENDED + value.removeprefix("is:")
            return latest_first.index(ending) if ending in latest_first[:place] else place
    return 0


def _field(name: str) -> ProfileField:
    label = name.replace("_", " ").capitalize()
    return PROFILE.get(name) or ProfileField(label, f"{label}: {{}}", f"{label}: no longer {{}}")


def _fill_of(template: str, content: str) -> str | None:
    before, after = map(re.escape, template.rsplit("{}", 1))
    match = re.fullmatch(rf"{before}(.+?){after}\.?", content.strip(), re.IGNORECASE | re.DOTALL)
    return match[1] if match else None


def _plain(value: Detail) -> str:
    """Letter case, an article and a plural do not make another thing."""
    words = str(value).casefold().split()
    if len(words) > 1 and words[0] in ("a", "an", "the"):
        del words[0]
    return re.sub(r"(?<=[a-z]{3})(?:ies|ie|y|es|e|(?<!s)s)$", "", " ".join(words))


def _without_stance(details: Details) -> dict[str, Detail]:
    return {name: value for name, value in details.items() if name not in ("stance", "ended", "favorite")}


def _is_a_day(text: str) -> bool:
    try:
        date.fromisoformat(text)
    except ValueError:
        return False
    return True

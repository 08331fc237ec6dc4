"""What a structured note claims, how that is worded, and which claim on a subject stands."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from producer.contract.results import Detail
from resonance_worker.rules.notes import ORDINARY, tag_key

Details = Mapping[str, Detail]

STANCES = ("likes", "dislikes", "loves", "hates")
CATEGORIES = ("food", "games", "activities", "music", "entertainment", "animals", "places", "other")
PRIORITIES = {"high": 0.9, "medium": 0.7, "low": 0.5}
ENDED = "ended:"
EMBEDDED_CHARS = 2000
"""Models see the beginning of a long note. Its keywords cover all of it."""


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


class Claim(NamedTuple):
    """Notes with one subject compete, and those that also have one value are the same note."""

    subject: str
    value: str


def claim_of(kind: str, category: str | None, details: Details) -> Claim | None:
    if kind == "preference" and details.get("item"):
        stance = "" if details.get("ended") else str(details.get("stance", ""))
        return Claim(f"preference:{_plain(details['item'])}", stance)
    if kind == "summary" and details.get("date"):
        return Claim(f"summary:{details['date']}", "")
    if kind != "profile" or not category or details.get("value") is None:
        return None
    value = _plain(details["value"])
    subject = f"profile:{category}:{value}" if holds_many(category, details) else f"profile:{category}"
    return Claim(subject, ENDED + value if details.get("ended") else f"is:{value}")


def holds_many(field: str, details: Details) -> bool:
    return PROFILE[field].many if field in PROFILE else bool(details.get("many"))


def standing(latest_first: Sequence[str]) -> int:
    """Which of one subject's claims is current: the latest, unless it only ends some other value.

    "I moved to Porto. I don't live in Oslo any more." leaves Porto standing.
    """
    for place, value in enumerate(latest_first):
        if not value.startswith(ENDED):
            ending = ENDED + value.removeprefix("is:")
            return latest_first.index(ending) if ending in latest_first[:place] else place
    return 0


def wording(kind: str, category: str | None, details: Details) -> str | None:
    """The sentence for a preference or a profile entry."""
    if kind == "preference" and details.get("item") and details.get("stance"):
        stance = f"no longer {details['stance']}" if details.get("ended") else str(details["stance"])
        favorite = f" (favorite {details['favorite']})" if details.get("favorite") else ""
        return f"{stance.capitalize()} {details['item']}{favorite}"
    if kind == "profile" and category and details.get("value") is not None:
        field = _field(category)
        before, after = (field.ended if details.get("ended") else field.wording).rsplit("{}", 1)
        return f"{before}{details['value']}{after}"
    return None


def gist(kind: str, category: str | None, content: str) -> str:
    """What is embedded for a note. Terse kinds get their topic first, since queries name that more often."""
    content = content[:EMBEDDED_CHARS]
    if kind == "profile" and category in PROFILE:
        return f"{PROFILE[category].topic}: {content}"
    if kind == "preference" and category not in (None, "other"):
        return f"{category}: {content}"
    return f"Reminder, to do: {content}" if kind == "reminder" else content


def reworded(kind: str, category: str | None, details: Details, content: str) -> dict[str, Detail]:
    """The details that agree with a note's new wording, so that the two never tell different stories."""
    rest = {name: value for name, value in details.items() if name not in ("stance", "ended", "favorite")}
    if kind == "preference" and details.get("item"):
        stance, _, item = content.strip().rstrip(".").partition(" ")
        return (
            {**rest, "item": item, "stance": stance.lower()} if item and stance.lower() in STANCES else rest
        )
    if kind == "profile" and category and "value" in details:
        field = _field(category)
        if value := _fill_of(field.ended, content):
            return {**rest, "value": value, "ended": True}
        return {**rest, "value": _fill_of(field.wording, content) or content}
    return dict(details)


def usual_importance(kind: str, category: str | None, details: Details) -> float:
    if kind == "profile":
        return ORDINARY if details.get("ended") else _field(category or "").importance
    if kind == "preference" and details.get("stance"):
        return 0.7 if details["stance"] in ("loves", "hates") else 0.6
    if kind == "reminder":
        return PRIORITIES.get(str(details.get("priority")), PRIORITIES["medium"])
    return 0.3 if kind == "mood" else ORDINARY


def usual_tags(category: str | None, details: Details) -> list[str]:
    tags = (details.get("item"), details.get("value"), category if category != "other" else None)
    return list(dict.fromkeys(key for tag in tags if isinstance(tag, str) and (key := tag_key(tag))))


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

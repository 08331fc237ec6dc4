"""Who or what a name stands for in a user's life.

The details are a `name` with either its `relation` to the user, or the other name that it is an `alias_of`.
"""

import re

from producer.contract.errors import InvalidInputError
from resonance_worker.rules import roles
from resonance_worker.rules.notes import ENDED, Claim, Details, NoteKind

TITLES = ("dr", "doctor", "mr", "mrs", "ms", "miss", "mx", "prof", "professor", "sir", "dame", "rev")
LONGEST = 100

_ONE_AT_A_TIME = (
    "wife husband spouse partner girlfriend boyfriend fiance manager landlord doctor dentist therapist "
    "accountant vet"
)
_OWNER = r"(?:the user['’]s|their|my|our)"
_WORDINGS = (
    r"(?P<name>.+?) is another name for (?P<alias_of>.+)",
    rf"(?P<name>.+?) is (?P<ended>no longer |not )?{_OWNER} (?P<relation>.+)",
    rf"{_OWNER} (?P<relation>.+?)(?:['’]s name is| is called| is named| is) (?P<name>(?-i:[^a-z]).*)",
)


def name_words(name: str) -> list[str]:
    """Without a title or an article, which come and go."""
    words = roles.words_of(name)
    return [word for word in words if word not in (*TITLES, "the")] or words


def is_one_at_a_time(relation: str) -> bool:
    """A new manager takes the last one's place. A second sister, or a "project manager", does not."""
    role, qualifiers = roles.described(relation)
    return not qualifiers and role.name in _ONE_AT_A_TIME.split() and "supervisor" not in relation


def stated_in(content: str) -> dict[str, str]:
    """The details of a content that is worded in one of the usual ways, or else none."""
    for pattern in _WORDINGS if len(content) <= 3 * LONGEST else ():
        if match := re.fullmatch(pattern, content.strip().rstrip("."), re.IGNORECASE):
            found = {key: value for key, value in match.groupdict().items() if value}
            return found | ({"ended": "yes"} if "ended" in found else {})
    return {}


def _claim(category: str | None, details: Details) -> Claim | None:
    if not _wording(category, details):
        return None
    name = " ".join(name_words(str(details["name"])))
    if not details.get("relation"):
        return Claim(f"alias:{name}", " ".join(name_words(str(details["alias_of"]))))
    relation = str(details["relation"])
    role, qualifiers = roles.described(relation)
    is_over = details.get("ended") or set(qualifiers) & set(roles.FORMER)
    is_single = is_one_at_a_time(relation) and not details.get("many")
    subject = f"relation:{role.name}" if is_single else f"relation:{role.name}:{name}"
    return Claim(subject, ENDED + name if is_over else f"is:{name}")


def _wording(category: str | None, details: Details) -> str | None:
    if not details.get("name"):
        return None
    if details.get("relation"):
        verb = "is no longer" if details.get("ended") else "is"
        return f"{details['name']} {verb} the user's {details['relation']}"
    return f"{details['name']} is another name for {details['alias_of']}" if details.get("alias_of") else None


def _reworded(category: str | None, details: Details, content: str) -> Details:
    stale = ("name", "relation", "alias_of", "ended")
    return {key: value for key, value in details.items() if key not in stale} | stated_in(content)


def _checked(details: Details) -> Details:
    for key in details.keys() & {"name", "relation", "alias_of"}:
        value = details[key]
        if not isinstance(value, str) or len(value) > LONGEST or not re.search(r"\w", value):
            raise InvalidInputError(f"details.{key} must be words, of at most {LONGEST} characters.")
    if "relation" in details and "alias_of" in details:
        raise InvalidInputError("Give details.relation or details.alias_of, not both.")
    return details


KIND = NoteKind(finder="relations", claim=_claim, wording=_wording, reworded=_reworded, checked=_checked)

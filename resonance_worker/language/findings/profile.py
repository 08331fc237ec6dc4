"""Who the speaker says they are: name, home, work, allergies and the like."""

import re
from collections.abc import Iterator

from resonance_worker.language.findings import values
from resonance_worker.language.findings.sentence import ADVERB, Sentence
from resonance_worker.language.findings.values import MONTH, OCCUPATIONS

_ALSO = rf"(?:{ADVERB} ){{0,3}}"
_NOT = rf"{_ALSO}(?P<ended>(?:do not|not|no longer) )?{_ALSO}"
_I = r"(?:i|(?P<joined>and|but))"
_WE = rf"(?:{_I}|we)"
_AM = rf"(?:i {_ALSO}am|(?P<joined>and|but)(?: am)?) {_NOT}"
_WORK = (
    rf"{_I} {_NOT}(?:work|am {_ALSO}working|have been working|(?:have )?{_ALSO}started (?:working|a new job))"
)
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_ALLERGEN = (
    r"((?:(?!(?:an?|no|some|food|severe|bad|seasonal|many|any|skin) )\w+ ){1,2})allergy "
    r"(?![a-z]+ing|to |test)"
)
_FOR_A_WHILE = (
    r"\b(?:for (?:a|the|two|three|\d+) (?:few )?(?:day|week|month|summer|semester|year)|as a (?:kid|child)"
    r"|when i was|but (?:then |later )?(?:left|moved|came))"
)

_RULES: tuple[tuple[str, str, values.Reader], ...] = (
    ("name", r"(?:my (?:full |first )?name (?:is|'s)|(?:you can |just )?call me|i go by) ", values.person),
    ("name", r"(?:hi|hello|hey)(?: there)? (?:, )?i am ", values.introduced),
    (
        "home",
        rf"{_WE} {_NOT}(?:live|(?:am|are) {_ALSO}(?:living|based)|have been living) in ",
        values.proper_name,
    ),
    (
        "home",
        rf"{_WE} (?:have )?{_ALSO}(?:moved|relocated) (?:back )?(?:from (?:\w+ ){{1,3}})?to ",
        values.proper_name,
    ),
    ("home", rf"{_WE} {_ALSO}live in an? (?:\w+ ){{1,3}}in ", values.proper_name),
    ("origin", rf"i (?:am {_NOT}|{_ALSO}come {_ALSO})from ", values.proper_name),
    ("work", rf"{_WORK} (?:as an? (?:\w+ ){{1,4}})?(?:at|for) ", values.proper_name),
    ("work", rf"{_AM}an? (?:\w+ ){{0,3}}(?:{OCCUPATIONS})(?<!student) at ", values.proper_name),
    ("work", rf"i (?:have )?{_ALSO}(?P<ended>quit|left|lost) my job at ", values.proper_name),
    ("occupation", rf"{_WORK} (?:(?:at|for) (?:\w+ ){{1,3}})?as ", values.job),
    ("occupation", rf"i {_ALSO}am {_NOT}", values.known_job),
    ("age", rf"i am {_ALSO}(?:an? )?", values.matching(r"(\d\d? )(?:- )?years? (?:- )?old ")),
    (
        "age",
        rf"i (?:have )?{_ALSO}turned ",
        values.matching(r"([1-9]\d )(?:[.!,]|$|last|this|today|yesterday|and)"),
    ),
    (
        "birthday",
        r"my birthday (?:is|'s) (?:on )?(?:the )?",
        values.matching(rf"((?:{MONTH}) {_DAY} |{_DAY} (?:of )?(?:{MONTH}) )"),
    ),
    ("diet", rf"i {_ALSO}am {_NOT}", values.diet),
    ("allergies", rf"{_AM}allergic to ", values.things),
    ("allergies", rf"{_I} {_NOT}have (?:an? )?(?:\w+ )?allerg(?:y|ies) to ", values.things),
    ("allergies", rf"{_I} {_NOT}have (?:an? )?(?:severe |mild |bad |serious )?", values.matching(_ALLERGEN)),
    ("languages", rf"{_I} {_NOT}(?:can )?speak ", values.languages),
)


def profile(sentence: Sentence) -> Iterator[tuple[str, dict[str, str]]]:
    """Each field with its details, in the order said."""
    found = [
        (
            match.start(),
            field,
            {"value": value} | ({"ended": "yes"} if match.groupdict().get("ended") else {}),
        )
        for field, pattern, read in _RULES
        for match in re.finditer(rf"(?<!\S){pattern}", sentence.words)
        if _holds_now(sentence, field, match)
        for value in read(sentence, sentence.place(match.end()))
    ]
    return ((field, details) for _, field, details in sorted(found, key=lambda entry: entry[0]))


def _holds_now(sentence: Sentence, field: str, match: re.Match[str]) -> bool:
    is_move = field == "home" and "have been" not in match[0]
    if is_move and re.search(_FOR_A_WHILE, sentence.words[match.end() :]):
        return False
    return sentence.carries_on(match) if match.groupdict().get("joined") else sentence.asserts(match)

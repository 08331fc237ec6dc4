"""Who the speaker says they are: name, home, work, allergies and the like."""

import re
from collections.abc import Iterator

from resonance_worker.language.findings import values
from resonance_worker.language.findings.sentence import ADVERB, LATELY, MONTH, Sentence
from resonance_worker.language.findings.values import OCCUPATIONS

_ALSO = rf"(?:{ADVERB} ){{0,3}}"
_NOT = rf"{_ALSO}(?P<ended>(?:do not|not|no longer) )?{_ALSO}"
_I = r"(?:i|(?P<joined>and|but))"
_WE = rf"(?:{_I}|we)"
_AM = rf"(?:i {_ALSO}am|(?P<joined>and|but)(?: am)?) {_NOT}"
_WORK = (
    rf"{_I} {_NOT}(?:work|am {_ALSO}working|have been working|(?:have )?{_ALSO}started (?:working|a new job))"
)
_HIRED = (
    rf"i (?:have )?{_ALSO}(?:got|took|taken|landed|started) an? (?:new )?job (?:at|with)"
    rf"|i am {_ALSO}employed (?:at|by)|my (?:new |current )?employer is"
)
_MOVED = r"(?:moved|relocated) (?:back |house |home )?(?:from (?:\w+ ){1,3})?to "
_HAVE = rf"{_I} {_NOT}(?:have got|(?:have )?{_ALSO}developed|(?:was|have been) {_ALSO}diagnosed with|have)"
_SEVERITY = r"(?:(?:very|severe|mild|bad|serious|known|life (?:- )?threatening) ){0,2}"
_REACTION = rf"(?:an? {_SEVERITY}(?:allergic|anaphylactic) reaction|anaphylaxis)"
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
    (
        "name",
        r"(?:my (?:full |first )?name (?:is|'s)|(?:you can |just )?call me|i go by|i am called) ",
        values.person,
    ),
    ("name", r"(?:hi|hello|hey)(?: there)? (?:, )?i am ", values.introduced),
    (
        "home",
        rf"{_WE} {_NOT}(?:live|reside|(?:am|are) {_ALSO}(?:living|based)|have (?:been living|settled)) in ",
        values.proper_name,
    ),
    ("home", rf"{_WE} (?:have (?:since )?)?{_ALSO}{_MOVED}", values.proper_name),
    # Without its subject, a move needs a time to tell it from "Moved to Sprint 4" in a pasted log.
    ("home", rf"^(?:just|recently|finally) {_MOVED}", values.proper_name),
    ("home", rf"^{_MOVED}(?=(?:\S+ ){{1,4}}{LATELY} )", values.proper_name),
    ("home", rf"(?:my|our) (?:new )?home is {_ALSO}in |my new home is ", values.proper_name),
    ("home", r"^(?=(?:\S+ ){1,3}is (?:now my home|my new home|my home now) (?:[.!,]|$))", values.proper_name),
    ("home", r"i used to live in (?:\S+ ){1,5}(?:now i am|i am now) in ", values.proper_name),
    ("home", rf"{_WE} {_ALSO}live in an? (?:\w+ ){{1,3}}in ", values.proper_name),
    ("origin", rf"i (?:am {_NOT}|{_ALSO}come {_ALSO})from ", values.proper_name),
    ("work", rf"{_WORK} (?:as an? (?:\w+ ){{1,4}})?(?:at|for) ", values.proper_name),
    ("work", rf"(?:{_HIRED}) ", values.proper_name),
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
    ("allergies", rf"^{_ALSO}allergic to ", values.things),
    (
        "allergies",
        rf"(?:my|the) (?:doctor|allergist) (?:says|said|told me|confirmed) (?:that )?"
        rf"i am {_ALSO}allergic to ",
        values.things,
    ),
    ("allergies", rf"{_HAVE} (?:an? )?{_SEVERITY}(?:(?!no )\w+ )?allerg(?:y|ies) to ", values.things),
    ("allergies", rf"{_HAVE} (?:an? )?{_SEVERITY}", values.matching(_ALLERGEN)),
    ("allergies", rf"(?:note|remember|given|because of|due to) my {_SEVERITY}", values.matching(_ALLERGEN)),
    ("allergies", rf"i (?:have )?{_ALSO}(?:had|have|get) {_REACTION} (?:to|from) ", values.things),
    (
        "allergies",
        r"i can not (?:take|eat|have) "
        rf"(?=(?:\w+ ){{1,3}}(?:\W )?(?:because |as )?i am {_ALSO}allergic (?:to it |to them )?(?:[.!,]|$))",
        values.things,
    ),
    (
        "allergies",
        "^",
        values.matching(
            rf"(?!(?:it|th\w+|what|\w+thing) )((?:\w+ ){{1,2}})(?<!not )(?<!never )gives? me {_REACTION}"
        ),
    ),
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

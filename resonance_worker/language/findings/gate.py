"""A cheap test that spares most messages the parser. Every rule's opening words must pass it."""

import re

from resonance_worker.language.findings.profile import DIETS, OCCUPATIONS

_BETWEEN = (
    r"(?:\w+ly|just|also|still|always|now|quite|so|very|much|too|even|rather|pretty|super|all|both|such"
    r"|already|kind|sort|of|kinda|sorta|for|one|often|sure|do|don'?t|am|are|have|haven'?t|been|not|never|no"
    r"|longer|can|can'?t|cannot|grown|come|started|learned|begun|tend|to(?<=[dne] to)|a|big|huge|massive"
    r"|great|lifelong|since)"
)
_VERB = (
    r"(?:(?:like|love|hate|adore|dislike)d?|enjoy(?:ed)?|detest|despise|loathe|prefer(?:red)?|stand|bear"
    r"|fan of|into|fond|keen on|obsessed|(?:crazy|mad|passionate) about|sick of|care for|get enough|"
    r"(?:live|living|based) in|moved|relocated|(?:quit|left|lost) my job|(?:work|working|new job) "
    r"(?:at|for|as)|speak|turned|from|go by"
    r"|abide|gone off|stopped (?:liking|enjoying|loving)|(?:reside|settled) in|used to live|employed|called"
    r"|(?:got|took|taken|landed|started) a (?:new )?job"
    rf"|(?:strict )?(?:{DIETS}))"
)
_CUE = (
    rf"\b(?:(?:i(?:'?m|'?ve)?|we(?:'?ve|'re)?|and|but),? (?:{_BETWEEN},? ){{0,7}}{_VERB}|i(?:'?m| am) "
    rf"(?:{_BETWEEN} ){{0,4}}(?:an? (?:[\w-]+ ){{0,4}}(?:{OCCUPATIONS}|lover|fan)|(?:an? )?\d\d?[ -]years?)"
    r"|my (?:[\w-]+ ){0,2}(?:favou?rites?|name|birthday|employer)|call me|allerg(?:y|ies|ic)|anaphyla\w+"
    r"|(?:my|our) (?:new home|home (?:is|now))|now my home"
    r"|(?:moved|relocated) (?:back |house |home )?(?:to|from)"
    r"|can(?:'?t|not) (?:stand|abide)"
    r"|(?:hi|hello|hey)(?: there)?,? i(?:'?m| am)|remind me|a reminder|let me forget)\b"
)


def worth_parsing(text: str) -> bool:
    """False for text that cannot hold a finding."""
    return re.search(_CUE, " ".join(text.lower().replace("’", "'").split())) is not None

"""What a query asks: its topic, and the speakers, dates and kind of answer that its wording points to."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, tzinfo
from functools import cache

from resonance_worker.language.dates import periods, undated
from resonance_worker.language.terms import FUNCTION_WORDS, folded, light_terms, terms
from resonance_worker.recall.question import clipped, telling_terms
from resonance_worker.rules.records import Period

_EMBEDDED_EDGE = 450
_MOST_PERIODS = 4

_RECOUNTED = r"(?:\w{2,}[^e\W]ed|said|told|gave|wrote|sent|made|found|chose|taught|spoke|came up)"
_CUES = {
    "time": r"^\W*when\b|\bwhen (?:did|was|were|is|will|do|does)\b|\bhow long\b"
    r"|\bhow many (?:days|weeks|months|years)\b|\b(?:what|which) (?:day|date|month|year)\b",
    "amount": r"\bhow (?:many|much|long|old|often|far)\b|\b(?:number|price|cost|total|amount)\b",
    "name": r"\b(?:which|where|who|whom|names?|named|called)\b",
    "assistant": rf"\byou(?:'ve| have| had)? (?:\w+ly |once |just )?{_RECOUNTED}\b|"
    r"\bdid(?:n't)? you\b|\bassistant\b"
    r"|\byour (?:\w+ )?(?:answer|advice|suggestion|recommendation|explanation|reply|idea|list)s?\b"
    r"|\b(?:we|our) (?:\w+ )?(?:discussed|talked|conversation|chat|discussion)\b",
    "self": r"\b(?:i|my|mine|user)\b",
    "instructions": r"\bhow (?:(?:do|can|should|would|could) (?:i|we)|to)\b",
    "advice": r"\b(?:should|could|can|would|will) (?:i|we|you)\b|\b(?:suggest|recommend|help me|any (?:tips"
    r"|ideas))\b",
}
# Each is a pattern, and the words that such a query may have without being about something.
_OPENERS = {
    "recap": (
        r"\b(?:last|previous|recent|earlier|latest) (?:time|conversation|chat|session|talk|discussion|call)"
        r"|\b(?:leave|left) (?:\w+ )?off|\bwhere (?:were|are) we\b|\bwhere (?:did|had) we\b|\bcatch me up"
        r"|\brecap\b"
        r"|\b(?:what|where)\b.* (?:we|i)\b.* (?:last|earlier|before|previously)\W*$|\bwhat (?:were"
        r"|was) (?:we|i) \w+ing\b",
        "last recent earlier latest conversation chat session discussion call leave left catch recap work "
        "cover speak"
        " stop end pick continue resume summarise summarize summary quick back go topic previously finish",
    ),
    "overview": (
        r"\b(?:about|of|on) (?:me|myself)\b|\bwho (?:am i|i am)\b|\b(?:describe|remember|know) me\b"
        r"|\bmy profile\b",
        "learn store save far everything information info fact detail profile memory recall note list show"
        " summarise summarize summary already actually exactly",
    ),
    "acknowledgement": (
        r"^[^?]*$",
        "thank thx ty cheers great cool nice fine perfect awesome alright right yep yeah yup nope k kk bye "
        "goodbye"
        " lol haha sound lovely brilliant excellent appreciate wow oh ah hmm problem worry welcome sense",
    ),
}
_OF_THE_USER = "My name, my home, my job, my family and what I enjoy."


@dataclass(frozen=True, slots=True)
class Query:
    """`topic` is the text without its speakers and dates, which features of their own answer for."""

    topic: str
    terms: list[str]
    speakers: list[str]
    periods: list[Period]
    cues: frozenset[str]
    only_dates: bool


def read_query(text: str, *, at: int, speakers: Sequence[str], zone: tzinfo = UTC) -> Query:
    text = clipped(text)
    named, unnamed = _without_speakers(text, speakers)
    dates = periods(text, at, zone)[:_MOST_PERIODS]
    topic = " ".join((undated(unnamed) if dates else unnamed).split())
    found = terms(topic)
    only_dates = bool(dates) and light_terms().issuperset(found)
    opener = None if dates or named else _opener(text)
    if opener in ("recap", "overview"):
        topic = _OF_THE_USER if opener == "overview" else text
        return Query(topic, [], named, dates, frozenset([opener, "self"]), opener == "recap")
    if only_dates:
        topic, found = text, []
    elif not found:
        topic, found = text, terms(text)
    cues = _cues(text).union([opener] if opener else [])
    return Query(clipped(topic, _EMBEDDED_EDGE), found, named, dates, cues, only_dates)


def is_acknowledgement(text: str) -> bool:
    return _opener(text) == "acknowledgement"


def _opener(text: str) -> str | None:
    """The kind of a query that has no topic of its own."""
    plain, telling = folded(text).lower(), set(telling_terms(text))
    kinds = (kind for kind, (_, words) in _OPENERS.items() if telling <= _stems(words))
    return next((kind for kind in kinds if re.search(_OPENERS[kind][0], plain)), None)


@cache
def _stems(words: str) -> frozenset[str]:
    return frozenset(terms(words))


def _without_speakers(text: str, speakers: Sequence[str]) -> tuple[list[str], str]:
    """The speakers whom the text names, in full or by their first name, in its order; and the rest of it."""
    plain, places, rest = text.lower(), {}, text
    for speaker in speakers:
        first = speaker.split()[:1]
        if first and first[0].lower() in plain:
            pattern = _naming(speaker, first[0])
            if match := pattern.search(text):
                places[speaker], rest = match.start(), pattern.sub("", rest)
    return sorted(places, key=places.__getitem__), rest


def _naming(speaker: str, first: str) -> re.Pattern[str]:
    either = f"(?:{re.escape(speaker)}|{re.escape(first)})"
    # "Will" and "The" name someone only with their capital, and not at the start.
    name = f"(?<!^){either}" if first.lower() in FUNCTION_WORDS else f"(?i:{either})"
    return re.compile(rf"(?<![\w-]){name}(?:['’]s)?(?![\w-])")


def _cues(text: str) -> frozenset[str]:
    plain = folded(text).lower()
    found = {cue for cue, pattern in _CUES.items() if re.search(pattern, plain)}
    if not FUNCTION_WORDS.intersection(re.findall(r"\w+", plain)):
        found.add("bare")
    # "How do I…" and "what did you tell me" say I, but the user's own words do not answer them.
    return frozenset(found - {"self"} if found & {"assistant", "instructions"} else found)

"""Likes and dislikes that the speaker states as their own, and as true now."""

import re
from collections.abc import Iterator
from dataclasses import replace

from resonance_worker.language.embedding import Embed
from resonance_worker.language.findings import FoundNote, NoteFinder
from resonance_worker.language.findings.meanings import category_of
from resonance_worker.language.findings.phrases import Phrase, items, listed
from resonance_worker.language.findings.sentence import ADVERB, CUE_I, CUE_I_AM, Sentence
from resonance_worker.rules.records import Finding

Details = dict[str, str]

_STANCES = {
    "loves": r"love|adore|(?:a )?(?:big|huge|massive|great|lifelong) fan of|obsessed with"
    r"|(?:crazy|mad|passionate) about|can not get enough of",
    "hates": rf"hate|detest|despise|loathe|can (?:{ADVERB} )?(?:not|no longer) (?:{ADVERB} )?"
    r"(?:stand|bear|abide)",
    "likes": r"like|enjoy|prefer|(?:a )?fan of|fond of|keen on|(?:big )?into|care for",
    "dislikes": r"dislike|sick of|stopped (?:liking|enjoying|loving)"
    r"|gone off(?! (?:my|the|to|script|topic|track|course|grid|work|sick)\b)",
}
_PERFECT = {"liked": "likes", "enjoyed": "likes", "preferred": "likes", "loved": "loves", "adored": "loves"}
_PERFECT |= {"disliked": "dislikes", "hated": "hates"}
_PREDICATE = "|".join(
    f"(?P<{name}>{words})" for name, words in {**_STANCES, "perfect": "|".join(_PERFECT)}.items()
)
_HELPER = (
    rf"(?:{ADVERB}|do|am|have|been|not|never|no longer|(?:grown|come|started|learned|begun|tend) to|think i)"
)
_UNSAID_I = r"^(?=can not (?:stand|abide) (?!up |still ))"
_CLAUSE = (
    rf"(?<!\S)(?P<subject>i |{_UNSAID_I}|(?:and|but|,) )"
    rf"(?P<helpers>(?:{_HELPER} ){{0,6}}?)(?:{_PREDICATE}) "
)
_NEEDS_BE = r"\b(?:fan of|with|about|fond of|keen on|into|sick of)$"
_FAVORITE = (
    r"(?:one of )?my (?:all - time |absolute |new |current )?(?P<least>least )?favorites? "
    r"(?P<sort>(?:\w+ ){0,4}?)"
)
_PASSING_FAVORITE = r"\b(?:part|one|bit|option|idea|so far|of|about|from|in|was|were|which|that|i)s?\b"
_DEVOTEE = (
    rf"i am (?:{ADVERB} ){{0,3}}an? (?:big |huge |real |lifelong |massive )?"
    r"(?P<item>(?:(?!(?:big|huge|real|great|massive|lifelong|new|good|bad|true|former) )\w+ ){1,2})"
    r"(?P<devotee>lover|fan) (?!of)"
)
_ANY_TASTE = r"\b(?:lov|lik|hat|ador|dislik)e[sd]? |\benjoy(?:s|ed)? "
_CUE = (
    rf"{CUE_I}(?:(?:like|love|hate|adore|dislike)d?|enjoy(?:ed)?|detest|despise|loathe|prefer(?:red)?|stand"
    r"|bear|fan of|into|fond|keen on|obsessed|(?:crazy|mad|passionate) about|sick of|care for|get enough"
    r"|abide|gone off|stopped (?:liking|enjoying|loving))"
    rf"|{CUE_I_AM}an? (?:[\w-]+ ){{0,4}}(?:lover|fan)"
    r"|my (?:[\w-]+ ){0,2}favou?rites?|can(?:'?t|not) (?:stand|abide)"
)


def _find(sentence: Sentence, at: int) -> Iterator[FoundNote]:
    return map(FoundNote, (*_stated(sentence), *_favorites(sentence), *_devotions(sentence)))


def _categorised(finding: Finding, embed: Embed) -> Finding:
    thing = finding.details.get("favorite") or finding.details["item"]
    return replace(finding, category=category_of(thing, embed))


FINDER = NoteFinder(_CUE, _find, _categorised)


def _devotions(sentence: Sentence) -> Iterator[Details]:
    for match in sentence.statements(_DEVOTEE):
        item = sentence.text(range(*map(sentence.place, match.span("item"))))
        yield {"stance": "loves" if match["devotee"] == "lover" else "likes", "item": item}


def _stated(sentence: Sentence) -> Iterator[Details]:
    list_end = None
    for match in re.finditer(_CLAUSE, sentence.words):
        stance = _stance(sentence, match)
        if stance is None or not _is_speakers(sentence, match, list_end):
            continue
        start = sentence.place(match.end())
        start += bool(re.match("both |neither ", sentence.words_from(start)))
        phrases = listed(sentence, start, stop=_rival(sentence, start) if "prefer" in match[0] else None)
        things = items(
            sentence, _resolved(sentence, phrases, match.start()), lasting=match.lastgroup == "perfect"
        )
        yield from ({**stance, "item": item} for item in things)
        list_end = phrases[-1].end if things else None
        if list_end and stance["stance"] in ("likes", "loves"):
            yield from _exceptions(sentence, list_end)


def _rival(sentence: Sentence, start: int) -> int | None:
    """Where "to coffee" starts in "I prefer tea to coffee". "Walking to work" has no rival."""
    is_activity = re.match(r"to |\w+ing ", sentence.words_from(start))
    rivals = (
        place
        for place in range(start + 1, len(sentence.forms))
        if re.match(r"to \w+ing " if is_activity else "to (?!be )", sentence.words_from(place))
    )
    return next(rivals, None)


def _stance(sentence: Sentence, match: re.Match[str]) -> Details | None:
    helpers, rest = match["helpers"], sentence.words[match.end() :]
    stance = _plain_stance(match)
    if re.match(r"to [^.]*\bbut\b", rest) and stance == "hates":
        return None  # "I hate to be rude, but…"
    if not re.search(r"\b(?:not|never|no longer)\b", helpers) and not rest.startswith("neither "):
        return {"stance": stance} if stance and match["likes"] != "care for" else None
    if stance is None or re.search(r"\bnot (?:just|only|always|\w*(?:simply|merely))\b", helpers):
        return None
    if stance in ("likes", "loves"):
        return {"stance": "dislikes"}
    # Not hating something is no taste, but it may be the end of one.
    is_over = "no longer" in helpers or re.search(r"\bany ?more\b", rest)
    return {"stance": stance, "ended": "yes"} if is_over else None


def _plain_stance(match: re.Match[str]) -> str | None:
    """The stance before any negation, or None if the words do not make a verb in the present."""
    helpers, name = set(match["helpers"].split()), match.lastgroup or ""
    if name == "perfect":
        return _PERFECT[match[name]] if helpers & {"always", "never"} else None
    return name if bool(re.search(_NEEDS_BE, match[name])) == bool(helpers & {"am", "been"}) else None


def _is_speakers(sentence: Sentence, match: re.Match[str], list_end: int | None) -> bool:
    if match["subject"] in ("i ", ""):
        return sentence.asserts(match)
    verb = sentence.tokens[sentence.place(match.end("helpers"))]
    if (
        verb.lower_ == "like"
        and "not" not in match["helpers"]
        and (verb.pos_ != "VERB" or match["subject"] == ", ")
    ):
        return False
    if list_end is not None and sentence.place(match.start()) in (list_end, list_end + 1):
        return not sentence.asks(match.end())
    return match["subject"] != ", " and sentence.carries_on(match)


def _resolved(sentence: Sentence, phrases: list[Phrase], before: int) -> list[Phrase]:
    """In "I used to love running, but now I hate it", "it" is what the earlier verb of taste had."""
    if not phrases or [sentence.forms[place] for place in phrases[0].places] not in (["it"], ["them"]):
        return phrases
    earlier = list(re.finditer(_ANY_TASTE, sentence.words[:before]))
    if len(earlier) != 1 or re.match("(?:when|if) ", sentence.words_from(phrases[0].end)):
        return []
    named = listed(sentence, sentence.place(earlier[0].end()))
    return named if len(named) == 1 else []


def _exceptions(sentence: Sentence, place: int) -> Iterator[Details]:
    """The pears in "I like apples but not pears"."""
    if match := re.match("(?:, )?but not (?!as |so |too |that |much |enough )", sentence.words_from(place)):
        excepted = items(sentence, listed(sentence, place + match[0].count(" ")))
        yield from ({"stance": "dislikes", "item": item} for item in excepted)


def _favorites(sentence: Sentence) -> Iterator[Details]:
    for match in sentence.statements(rf"{_FAVORITE}(?:is|are) (?!not)(?:{ADVERB} ){{0,3}}"):
        yield from _rated(sentence, match, listed(sentence, sentence.place(match.end())))
    leading = rf"(?P<item>(?:[\w-]+ ){{1,4}}?)(?:is|are) (?:{ADVERB} ){{0,3}}{_FAVORITE}(?:[.!,]|$)"
    if (first := re.match(leading, sentence.words)) and not sentence.asks(0):
        yield from _rated(sentence, first, listed(sentence, 0, stop=sentence.place(first.end("item"))))


def _rated(sentence: Sentence, match: re.Match[str], phrases: list[Phrase]) -> Iterator[Details]:
    sort = match["sort"].strip()
    sort = re.sub("(?<=[^ies])s$|(?<=[^i]e)s$|(?<=vie)s$", "", sort) if "one of my" in match[0] else sort
    if re.search(_PASSING_FAVORITE, sort):
        return
    stance = (
        {"stance": "dislikes"}
        if match["least"]
        else {"stance": "loves"} | ({"favorite": sort} if sort else {})
    )
    named = [phrase for phrase in phrases if _names_a_thing(sentence, phrase, sort)]
    yield from ({**stance, "item": item} for item in items(sentence, named, lasting=bool(sort)))


def _names_a_thing(sentence: Sentence, phrase: Phrase, sort: str) -> bool:
    """False for the ends of "my favorite mug is broken" and "my favorite café is on the corner"."""
    tokens = [sentence.tokens[place] for place in phrase.places]
    if tokens[-1].is_title or sort.startswith("colo"):
        return tokens[0].pos_ != "ADP"
    is_clause = any(token.pos_ in ("AUX", "PRON") for token in tokens[1:])
    is_under_way = tokens[0].tag_ == "VBG" and not re.match(
        "hobb|sport|activit|pastime|thing|chore|exercise|way", sort
    )
    is_predicate = tokens[0].pos_ in ("ADP", "ADV") or tokens[0].tag_ == "VBN" or tokens[-1].pos_ == "ADJ"
    return not (is_clause or is_under_way or is_predicate)

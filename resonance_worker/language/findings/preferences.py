"""Likes and dislikes that the speaker states as their own, and as true now."""

import re
from collections.abc import Iterator

from resonance_worker.language.findings.phrases import LONGEST, Phrase, listed
from resonance_worker.language.findings.sentence import ADVERB, Sentence
from resonance_worker.language.findings.voice import HIDDEN

_STANCES = {
    "loves": r"love|adore|(?:a )?(?:big|huge|massive|great|lifelong) fan of|obsessed with"
    r"|(?:crazy|mad|passionate) about|can not get enough of",
    "hates": rf"hate|detest|despise|loathe|can (?:{ADVERB} )?(?:not|no longer) (?:{ADVERB} )?(?:stand|bear)",
    "likes": r"like|enjoy|prefer|(?:a )?fan of|fond of|keen on|(?:big )?into|care for",
    "dislikes": r"dislike|sick of",
}
_PREDICATE = "|".join(f"(?P<{stance}>{phrases})" for stance, phrases in _STANCES.items())
_PERFECT = r"(?P<perfect>liked|loved|enjoyed|hated|preferred|adored|disliked)"
_HELPER = rf"(?:{ADVERB}|do|am|have|been|not|never|no longer|(?:grown|come|started|learned|begun|tend) to)"
_CLAUSE = rf"(?P<subject>i |(?:and|but|,) )(?P<helpers>(?:{_HELPER} ){{0,6}}?)(?:{_PREDICATE}|{_PERFECT}) "
_PAST = {"liked": "likes", "enjoyed": "likes", "preferred": "likes", "disliked": "dislikes", "hated": "hates"}
_NEEDS_BE = r"\b(?:fan of|with|about|fond of|keen on|into|sick of)$"
_FAVORITE = (
    r"my (?:all - time |absolute |new |current )?(?P<least>least )?favorites? (?P<sort>(?:\w+ ){0,4}?)"
)
_ANY_TASTE = r"\b(?:lov|lik|hat|ador|dislik)e[sd]? |\benjoy(?:s|ed)? "

_POINTING = (
    r"(?:it|its|this|that|these|those|them|they|you|your|yours|u|him|his|her|their|me|myself|us|how|what|when|where"
    r"|why|who|which|whatever|there|here|one|ones|both|all|each|either|some|any|none|everything|anything|something"
    r"|nothing|everyone|anyone|the same|the (?:first|second|third|last|latter|former|other|next|new|\d\w*)|for|up"
    r"|in|on|at|by|with|about|is|was|are|am|have|has|had|do|does|did|would|will|can)\b"
)
# These name something in the conversation: liking a suggestion is no lasting taste.
_TALK = (
    r"\b(?:you|your|this|these|those|it|them)\b|\bthat $|\b(?:option|suggestion|recommendation|idea|plan|version|step) \d"
    r"|^(?:the|our) (?:\S+ ){0,5}?(?:idea|suggestion|recommendation|option|tip|answer|response|explanation|approach|plan"
    r"|concept|way|fact|sound|look|point|example|version|one|list|advice|thought|name|title|outline|draft|direction"
    r"|recipe|design|change|theme|variety|addition|emphasis|focus|chapter|itinerary|schedule|structure|format)s?\b"
)
_IDIOM = r"to (?:think|say|bother|ask|admit|break|tell|interrupt|know|believe|hear|see|disturb|be (?:a|the|that)|rush)\b"


def preferences(sentence: Sentence) -> Iterator[dict[str, str]]:
    yield from _stated(sentence)
    yield from _favorites(sentence)
    for match in sentence.statements(
        rf"i am (?:{ADVERB} )*an? (?:big |huge |real )?(?P<item>(?:\w+ ){{1,2}})(?P<as>lover|fan) (?!of)"
    ):
        places = range(sentence.place(match.start("item")), sentence.place(match.end("item")))
        if not re.fullmatch(r"(?:big|huge|real|great|massive|lifelong|new|good|bad|true) ", match["item"]):
            yield {"stance": "loves" if match["as"] == "lover" else "likes", "item": sentence.text(places)}


def _stated(sentence: Sentence) -> Iterator[dict[str, str]]:
    list_end = -1
    for match in re.finditer(rf"(?<!\S){_CLAUSE}", sentence.words):
        stance = _stance(match)
        if stance is None or not _is_speakers(sentence, match, list_end):
            continue
        start = sentence.place(match.end())
        if sentence.forms[start : start + 1] in (["both"], ["neither"]):
            stance, start = _negated(stance) if sentence.forms[start] == "neither" else stance, start + 1
        phrases = listed(sentence, start)
        list_end = phrases[-1].end if phrases else -1
        for item in _items(sentence, phrases, before=match.start()) if stance else ():
            yield {"stance": stance.removeprefix("no longer "), "item": item} | _ending(stance)
        if (
            phrases
            and stance in ("likes", "loves")
            and sentence.words_from(list_end).lstrip(", ").startswith("but not ")
        ):
            rest = listed(sentence, sentence.forms.index("not", list_end) + 1)
            yield from ({"stance": "dislikes", "item": item} for item in _items(sentence, rest))


def _ending(stance: str) -> dict[str, str]:
    return {"ended": "yes"} if stance.startswith("no longer") else {}


def _stance(match: re.Match[str]) -> str | None:
    helpers = set(match["helpers"].split())
    stance = match.lastgroup or ""
    negated = bool(helpers & {"not", "never", "longer"})
    if stance == "perfect":
        if not helpers & {"always", "never"}:
            return None
        stance = _PAST.get(match["perfect"], "loves")
    elif (
        bool(re.search(_NEEDS_BE, match[stance])) != bool(helpers & {"am", "been"})
        or (match[stance] == "care for" and not negated)
        or (negated and helpers & {"just", "always"} and "not just" in match["helpers"])
    ):
        return None
    if negated and "always" in helpers:
        return None
    if negated and stance in ("hates", "dislikes"):
        is_over = "longer" in helpers or re.search(r"\bany ?more\b", match.string[match.end() :])
        return f"no longer {stance}" if is_over else None
    return "dislikes" if negated else stance


def _negated(stance: str) -> str:
    return "dislikes" if stance in ("likes", "loves") else ""


def _is_speakers(sentence: Sentence, match: re.Match[str], list_end: int) -> bool:
    if match["subject"] == "i ":
        return sentence.asserts(match)
    verb = sentence.tokens[sentence.place(match.end("helpers"))]
    if verb.lower_ == "like" and (verb.pos_ != "VERB" or match["subject"] == ", "):
        return False
    if sentence.place(match.start()) in (list_end, list_end + 1):
        return not sentence.asks(match.end())
    # With its subject left out, the verb must be joined to one in the present whose subject is "I".
    subject = next(
        (child for child in verb.head.lefts if child.dep_ == "nsubj" and child.lower_ == "i"), None
    )
    if verb.dep_ != "conj" or subject is None or subject not in sentence.tokens:
        return False
    is_present = verb.head.tag_ == "VBP" or match["helpers"].strip() != ""
    return is_present and sentence.opens_clause(sentence.offset(subject)) and not sentence.asks(match.end())


def _favorites(sentence: Sentence) -> Iterator[dict[str, str]]:
    for match in sentence.statements(rf"{_FAVORITE}(?:is|are) (?!not)(?:{ADVERB} )*"):
        phrases = listed(sentence, sentence.place(match.end()))
        yield from _rated(
            sentence, match, [phrase for phrase in phrases if _is_noun_phrase(sentence, phrase)]
        )
    pattern = rf"(?P<item>(?:[\w-]+ ){{1,4}}?)(?:is|are) (?:{ADVERB} )*(?:one of )?{_FAVORITE}(?:[.!,]|$)"
    if (first := re.match(pattern, sentence.words)) and not sentence.asks(0):
        phrase = Phrase(list(range(sentence.place(first.end("item")))))
        yield from _rated(sentence, first, [phrase] if _is_noun_phrase(sentence, phrase) else [])


def _rated(sentence: Sentence, match: re.Match[str], phrases: list[Phrase]) -> Iterator[dict[str, str]]:
    sort = match["sort"].strip()
    if not re.search(r"\b(?:part|one|bit|option|idea|so far)s?\b", sort):
        for item in _items(sentence, phrases):
            yield {"stance": "dislikes" if match["least"] else "loves", "item": item} | (
                {"favorite": sort} if sort and not match["least"] else {}
            )


def _is_noun_phrase(sentence: Sentence, phrase: Phrase) -> bool:
    first, last = sentence.tokens[phrase.places[0]], sentence.tokens[phrase.places[-1]]
    clause = any(sentence.tokens[place].pos_ in ("AUX", "PRON") for place in phrase.places[1:])
    is_predicate = first.pos_ in ("ADP", "ADV") or (first.tag_ == "VBN" and not first.is_title)
    describes = last.pos_ == "ADJ" and not re.search(r"favorites? colou?r", sentence.words)
    return not (clause or is_predicate or (describes and not last.is_title))


def _items(sentence: Sentence, phrases: list[Phrase], *, before: int = 0) -> Iterator[str]:
    if len(phrases) == 1 and [sentence.forms[place] for place in phrases[0].places] in (["it"], ["them"]):
        phrases = _antecedent(sentence, before, phrases[0])
    infinitive = bool(phrases) and sentence.forms[phrases[0].places[0]] == "to"
    for index, phrase in enumerate(phrases):
        item = _item(sentence, phrase, infinitive=infinitive)
        if item is None and index == 0:
            return
        if item:
            yield item


def _antecedent(sentence: Sentence, before: int, pronoun: Phrase) -> list[Phrase]:
    """In "I used to love running, but now I hate it", the thing that the earlier verb of taste had."""
    earlier = list(re.finditer(_ANY_TASTE, sentence.words[:before]))
    if len(earlier) != 1 or re.match("(?:when|if) ", sentence.words_from(pronoun.end)):
        return []
    phrases = listed(sentence, sentence.place(earlier[0].end()))
    return phrases if len(phrases) == 1 else []


def _item(sentence: Sentence, phrase: Phrase, *, infinitive: bool) -> str | None:
    places = phrase.places
    forms = [sentence.forms[place] for place in places]
    words = "".join(f"{form} " for form in forms)
    if len(places) > LONGEST or re.match(f"{_POINTING}|{_IDIOM}", words) or re.search(_TALK, words):
        return None
    if _is_cut_short(sentence, phrase):
        return None
    text = sentence.text(places[forms[0] == "to" :])
    if forms[0] == "to" or (infinitive and sentence.tokens[places[0]].pos_ == "VERB"):
        verb, _, rest = text.partition(" ")
        text = f"{_gerund(verb)} {rest}".strip() if verb.isalpha() and not verb.endswith("ly") else ""
    text = text.strip("\"“”'‘’«»`") if forms[0] == HIDDEN else text
    text = re.sub(r"\bmy\b", "their", text, flags=re.IGNORECASE if text.isupper() or forms[0] == "my" else 0)
    return _in_plain_case(sentence, places[0], text) if re.search(r"[^\W\d]", text) else None


def _is_cut_short(sentence: Sentence, phrase: Phrase) -> bool:
    """True if a clause goes on to narrow the thing down, as in "the book I read" or "people who…"."""
    following = sentence.forms[phrase.end : phrase.end + 1]
    last = sentence.tokens[phrase.places[-1]]
    narrowed = following in (["i"], ["we"], ["he"], ["she"], ["they"], ["which"], ["if"], ["unless"])
    return narrowed or last.tag_ in ("WDT", "WP", "TO") or last.lower_ in ("that", "who", "where")


def _in_plain_case(sentence: Sentence, first: int, text: str) -> str:
    """Undo shouting, and the capital of a common noun that starts the sentence."""
    shouted = sentence.text(range(len(sentence.tokens))).isupper()
    return (
        text.lower()
        if shouted or (first == 0 and text[1:].islower() and sentence.tokens[0].pos_ != "PROPN")
        else text
    )


def _gerund(verb: str) -> str:
    verb = verb.lower()
    if verb.endswith("ing") and len(verb) > 5:
        return verb
    if re.fullmatch(r"[^aeiou]*[aeiou][^aeiouwxy]", verb):
        return f"{verb}{verb[-1]}ing"
    return re.sub(r"(?<=\w[^eoyi])e$", "", re.sub("ie$", "y", verb)) + "ing"

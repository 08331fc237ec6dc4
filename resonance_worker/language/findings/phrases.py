"""Reading the list of things that follows a verb: "chess, poker and long walks, because…"."""

import re
from typing import NamedTuple

from resonance_worker.language.findings.sentence import Sentence
from resonance_worker.language.findings.voice import HIDDEN

MOST = 12

_TIME = (
    r"(?:morning|afternoon|evening|night|day|week|weekend|month|year|time|moment|summer|winter|spring|autumn"
    r"|fall)s?"
)
_END = (
    r"(?:but|because|cause|so|though|although|since|when|whenever|if|unless|while|as|than|over|instead"
    r"|rather|yet|which|before|after|during|until|except|despite|due|anymore|any (?:more|longer)|now"
    r"|nowadays|lately|too|either|again|myself|however|lol|haha|tbh|btw|please|thanks|a lot|a bit|very much"
    r"|at all|at heart|in general|in particular|by far|for (?:sure|real|fun|years|ages)|of all time|with "
    r"(?:a passion|all my)|to (?:death|bits)|(?:way |much |even )?(?:more|better|less)(?= than| now| \W| $)|"
    r"(?:the )?(?:most|best)(?= \W| $| of)"
    rf"|(?:in|on|at|for|these|every|all|right) (?:the |my |a )?(?:free |spare |long )?{_TIME}|right now"
    r"|i|we|he|she|they) "
)
_EXAMPLES = r"(?:, )?(?:especially|particularly|specifically|including|mostly|mainly|such as) |, like "
_JOINER = r"(?:, )?(?:and also|and|or|nor|&|as well as) |, "
_PAIRED = (
    r"(?:mac(?:aroni)? (?:and|&) cheese|fish (?:and|&) chips|rock (?:and|&) roll|salt and (?:vinegar|pepper)"
    r"|(?:bread|peanut butter) and (?:butter|jelly|jam)|gin and tonic|drum (?:and|&) bass|rhythm and blues"
    r"|dungeons (?:and|&) dragons|arts and crafts|track and field|hide and seek|black and white"
    r"|sweet and sour) "
)
_DANGLING = (
    r"the|an?|of|-|just|even|much|(?:actual|honest|real|personal|general|usual|absolute|serious|definite)ly"
)
_INNER_MARKS = ("-", "/", "'s", "'", "+", "#", "&")


class Phrase(NamedTuple):
    """The places of its tokens. `joiner` is what came before it in the list."""

    places: list[int]
    joiner: str = ""

    @property
    def end(self) -> int:
        return self.places[-1] + 1


def listed(sentence: Sentence, start: int, *, stop: int | None = None) -> list[Phrase]:
    """The list that begins at the token `start`, and ends by `stop`."""
    stop = len(sentence.forms) if stop is None else stop
    phrases: list[Phrase] = []
    joiner = ""
    while len(phrases) < MOST and (places := _phrase(sentence, start, stop)):
        if phrases and not _continues_list(sentence, phrases[-1], places):
            break
        if phrases and _is_one_thing(sentence, phrases[-1], places, joiner):
            phrases[-1] = phrases[-1]._replace(places=list(range(phrases[-1].places[0], places[-1] + 1)))
        else:
            phrases.append(Phrase(places, joiner))
        following = re.match(f"{_EXAMPLES}|{_JOINER}", sentence.words_from(places[-1] + 1))
        if not following:
            break
        joiner, start = following[0], places[-1] + 1 + following[0].count(" ")
    # One thing after a lone comma is more often an aside or a name than the end of a list.
    return phrases[:1] if len(phrases) == 2 and phrases[1].joiner == ", " else phrases


def _phrase(sentence: Sentence, start: int, stop: int) -> list[int]:
    end = start
    while end < stop:
        if pair := re.match(_PAIRED, sentence.words_from(end)):
            end += pair[0].count(" ")
        elif _is_boundary(sentence, end, first=end == start):
            break
        else:
            end += 1
    while end > start + 1 and re.fullmatch(_DANGLING, sentence.forms[end - 1]):
        end -= 1
    return list(range(start, end))


def _is_boundary(sentence: Sentence, place: int, *, first: bool) -> bool:
    token, form = sentence.tokens[place], sentence.forms[place]
    joined = not first and not sentence.tokens[place - 1].whitespace_
    if form == HIDDEN:
        return False
    if not any(character.isalnum() for character in form):
        return not (joined and form in _INNER_MARKS)
    if joined or (token.is_title and form != "i" and not first and sentence.tokens[place - 1].is_title):
        return False
    return bool(re.match(f"{_END}|{_EXAMPLES}|{_JOINER}", sentence.words_from(place)))


def _continues_list(sentence: Sentence, previous: Phrase, places: list[int]) -> bool:
    """False where "and" or a comma starts another clause."""
    tokens = [sentence.tokens[place] for place in places]
    first, opener = tokens[0], sentence.forms[previous.places[0]]
    if sentence.forms[places[0]] == "to":
        return opener == "to"
    if first.lower_ in ("love", "hate", "like", "enjoy", "dislike", "prefer", "adore", "not", "no"):
        return False
    if any(t.pos_ == "AUX" or (t.tag_ in ("VBZ", "VBP", "VBD") and t != first) for t in tokens):
        return False
    if first.pos_ in ("ADP", "SCONJ", "ADV", "INTJ") or (first.pos_ == "PRON" and first.tag_ != "PRP$"):
        return False
    if first.pos_ == "VERB" and first.tag_ != "VBG" and first.dep_ not in ("amod", "compound"):
        return opener == "to" or (len(tokens) == 1 and first.tag_ != "VBD")
    return True


def _is_one_thing(sentence: Sentence, previous: Phrase, places: list[int], joiner: str) -> bool:
    """True for "red and white wine" and "books about art and design"."""
    if re.match(_EXAMPLES, joiner):
        return False
    before = [sentence.tokens[place] for place in previous.places]
    first = sentence.tokens[places[0]]
    if joiner == ", " and before[-1].pos_ == "ADJ" and any(token.pos_ == "DET" for token in before[-3:]):
        return True
    if (
        before[-1].pos_ == "ADJ"
        and before[-1].dep_ in ("amod", "conj")
        and first.pos_ == "ADJ"
        and len(places) > 1
    ):
        return True
    governed = any(token.pos_ == "ADP" or token.tag_ == "WDT" for token in before[1:])
    heads = {sentence.tokens[place].head for place in places if sentence.tokens[place].dep_ == "conj"}
    return governed and first.tag_ != "VBG" and before[-1] in heads
